"""What a text says about each object, by its looks, by its own words and by its keywords."""

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.collection.spaces import Space, SparseSpace
from warmer.collection.tree import Tree
from warmer.errors import WarmerError
from warmer.search import keywords
from warmer.search.leads import Lead, hand_on
from warmer.search.order import highest
from warmer.search.sharing import Vector

# The mark expected of the object that fits best, and how fast that falls towards the worst.
_BEST, _POWER = 0.8, 3
_CAPTIONED = 200  # So many of the texts that fit best have their pictures' captions read.


def lead(collection: Collection, text: str) -> Lead:
    """An object fits as well as it does in the best of the ways that the collection has."""
    if not (isinstance(text, str) and text.strip() and " ".join(text.split()).isprintable()):
        raise WarmerError(f"Cannot search for {text!r}. Give some words as text.")
    tree, spaces, leads = collection.generation.tree, collection.generation.spaces, []
    if (looks := spaces.get("siglip")) and looks.recipe.model:
        leads.append(_by_looks(tree, looks, looks.recipe.model, text))
    if isinstance(words := spaces.get("text"), SparseSpace):
        leads.append(_by_words(tree, words, text))
    if collection.keyword_rows:
        if (fitting := keywords.fits(collection, text)) is not None:
            leads.append(Lead(_BEST * fitting))
        elif not leads:
            keywords.checked(collection, [text])  # It refuses, and names the closest keywords.
    if not leads:
        raise WarmerError(
            f"{collection.path} has no texts or keywords, so searching by words needs the feature "
            "'siglip'. Add it with: warmer index FOLDER --features +siglip"
        )
    return Lead(np.max([lead.hints for lead in leads], axis=0), leads[0].hint)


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


def _by_words(tree: Tree, space: SparseSpace, text: str) -> Lead:
    """Mostly the share of the query's n-grams that a text holds, and then how they stand out."""
    from warmer.features.text import counts

    query = counts([text])
    columns = query.indices
    weights = query.data * (1 if space.rarities is None else space.rarities[columns])
    weights /= weights.sum() or 1
    held = space.terms[:, columns]
    shares, cosines = held.astype(bool) @ weights, held @ weights
    # The best text keeps its share, so that a misspelt word still leads well ahead of the rest.
    best = shares.max() or 1
    fits = best * (shares / best) ** _POWER * (0.8 + 0.2 * cosines / (cosines.max() or 1))
    hints = hand_on(tree, space.members, _BEST * fits)

    # Among the pictures of one page or message, those whose own captions fit come first.
    leading = highest(fits, _CAPTIONED)
    rows, owners = tree.children(tree.parents[space.members[leading[fits[leading] > 0]]])
    is_picture = np.isin(rows, tree.of_kind("image"))
    rows, owners = rows[is_picture], owners[is_picture]
    captions = counts([tree.details(row).title or "" for row in rows.tolist()])
    own = captions[:, columns].astype(bool) @ weights
    most = np.zeros(len(leading))
    np.maximum.at(most, owners, own)
    hints[rows] *= 1 - (most[owners] - own) / 2
    return Lead(hints)
