"""What a text says about each item, before there are marks."""

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.errors import WarmerError
from warmer.search.examples import Outsider
from warmer.search.order import highest

FEATURE = "siglip"
# The mark expected of the item that fits best, and how fast that falls towards the worst.
_BEST, _POWER = 0.8, 3
_LEADING = 4096


class Words:
    """A text's fit to every item, as the mark that it leads one to expect."""

    def __init__(self, collection: Collection, text: str) -> None:
        if not (isinstance(text, str) and text.strip() and " ".join(text.split()).isprintable()):
            raise WarmerError(f"Cannot search for {text!r}. Give some words as text.")
        space = collection.generation.spaces.get(FEATURE)
        if space is None or space.recipe.model is None:
            raise WarmerError(
                f"Searching by words needs the feature {FEATURE!r}, which {collection.path} lacks. "
                f"Add it with: warmer index FOLDER --features +{FEATURE}"
            )
        from warmer.features.siglip import embed_text

        self._space, self._direction = space, embed_text(text, space.recipe.model)
        fits = space.vectors @ self._direction
        self._worst, self._range = fits.min(), np.ptp(fits) or 1
        self.hints = self._expected(fits)
        """``(n,)``."""
        self.leading = highest(self.hints, _LEADING)
        """The items that fit best."""

    def hint(self, outsider: Outsider) -> float:
        """The same for a picture from outside."""
        return float(self._expected(outsider.vector(self._space) @ self._direction))

    def _expected(self, fits: NDArray[np.floating]) -> NDArray[np.float64]:
        shares = np.clip((fits - self._worst) / self._range, 0, 1)
        return np.asarray(_BEST * shares**_POWER, np.float64)
