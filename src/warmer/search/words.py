"""What a text says about each object, by its looks, by its own words and by its keywords."""

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.collection.spaces import Space, SparseSpace
from warmer.collection.tree import Tree
from warmer.errors import WarmerError
from warmer.search import keywords, texts
from warmer.search.leads import Lead, hand_on
from warmer.search.sharing import Vector

# The mark expected of the object that fits best, and how fast that falls towards the worst.
_BEST, _POWER = 0.8, 3


def leads(collection: Collection, text: str | None, *, lenient: bool) -> list[Lead]:
    """The text's lead. An object fits as well as it does in the best way that the collection has.

    If there is no way to look for the text, it is refused, or passed over if ``lenient``.
    """
    if text is None:
        return []
    if not (isinstance(text, str) and text.strip() and " ".join(text.split()).isprintable()):
        raise WarmerError(f"Cannot search for {text!r}. Give some words as text.")
    tree, spaces, ways = collection.generation.tree, collection.generation.spaces, []
    if (looks := spaces.get("siglip")) and looks.recipe.model:
        ways.append(_by_looks(tree, looks, looks.recipe.model, text))
    if isinstance(words := spaces.get("text"), SparseSpace):
        ways.append(Lead(_BEST * texts.hints(tree, words, text)))
    if collection.keyword_rows:
        if (fitting := keywords.fits(collection, text)) is not None:
            ways.append(Lead(_BEST * fitting))
        elif not (ways or lenient):
            keywords.checked(collection, [text])  # It refuses, and names the closest keywords.
    if not (ways or lenient):
        raise WarmerError(
            f"{collection.path} has no texts or keywords, so searching by words needs the feature "
            "'siglip'. Add it with: warmer index FOLDER --features +siglip"
        )
    return [Lead(np.stack([way.hints for way in ways]).max(axis=0), ways[0].hint)] if ways else []


def is_faint(lead: Lead) -> bool:
    """Whether even the object that fits best holds little of the words."""
    return bool(lead.hints.max() < 0.4 * _BEST)


def _by_looks(tree: Tree, space: Space, model: str, text: str) -> Lead:
    from warmer.features.siglip import embed_text

    direction = embed_text(text, model)
    fits = space.vectors @ direction
    worst, extent = fits.min(), np.ptp(fits) or 1

    def expected(fits: NDArray[np.floating]) -> Vector:
        return np.asarray(_BEST * np.clip((fits - worst) / extent, 0, 1) ** _POWER, np.float64)

    return Lead(
        hand_on(tree, space.members, expected(fits)),
        lambda outsider: float(expected(outsider.vectors(space) @ direction)[0]),
    )
