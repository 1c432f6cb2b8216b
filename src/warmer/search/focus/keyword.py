"""``warmer.focus``."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.blas import serial_blas
from warmer.collection.collection import Collection
from warmer.collection.naming import spelling
from warmer.collection.tree import Rows
from warmer.diffusion.blur import blur
from warmer.errors import WarmerError, check_number
from warmer.features.picture import WORKING_SIDE, ImageSource, Pixels, load_pixels
from warmer.features.segments import describe_segments
from warmer.maps.rows import chunks
from warmer.search.focus.learning import Detectors, Flags, learn
from warmer.search.focus.store import SegmentStore
from warmer.search.keywords import checked, passing

_FEWEST, _MOST_WITH, _MOST_WITHOUT, _OTHER_KEYWORDS = 3, 1200, 2000, 100
_SIGNIFICANT = 0.05
_HALF_HOT = 0.45  # Of the best fit in a typical picture with the keyword.


@dataclass(frozen=True, eq=False)
class Focus:
    """What has been learned of one keyword. Keep it to draw many pictures; threads may share it."""

    collection: Collection
    keyword: str
    ids: list[str] = field(repr=False)
    """The keyword's pictures that were learned from, those that show it most clearly first."""
    _detectors: Detectors = field(repr=False)
    _typical: float = field(repr=False)

    @property
    def chance(self) -> float:
        """How often the keyword would seem as clear if it were dealt out at random: a p-value."""
        return self._detectors.chance

    @property
    def is_found(self) -> bool:
        """Whether the keyword goes with anything in its pictures. If not, all heatmaps are 0."""
        return self.chance <= _SIGNIFICANT

    def heatmap(self, image: ImageSource, *, longest: int | None = None) -> NDArray[np.float32]:
        """How well each pixel fits the keyword, from 0 to 1, ``(H, W)``.

        ``image`` is an id, or an outside picture as a ``Path`` or an array. The map has the
        picture's size, or at most ``longest`` pixels a side. Maps of different pictures compare.
        """
        if longest is not None:
            check_number("longest", longest, least=1)
        load = partial(picture_of, self.collection, image)
        pixels = load(longest=longest and int(longest))
        if not self.is_found:
            return np.zeros(pixels.shape[:2], np.float32)
        is_usual = max(pixels.shape[:2]) < min(longest or WORKING_SIDE, WORKING_SIDE)
        labels, vectors = describe_segments(pixels if is_usual else load(longest=WORKING_SIDE))
        # A pixel is hot if its segments fit at several levels, or at one very well.
        fit = np.square(self._detectors(vectors))[labels].sum(0) / self._typical
        fit = Image.fromarray(blur(fit, [1, 1])).resize(
            pixels.shape[1::-1], Image.Resampling.BILINEAR
        )
        return np.asarray(1 - 1 / (1 + (np.asarray(fit) / _HALF_HOT) ** 4), np.float32)

    def spot(self, image: ImageSource) -> tuple[int, int, float]:
        """The hottest pixel's ``x`` and ``y``, and its heat."""
        heat = self.heatmap(image)
        y, x = np.unravel_index(heat.argmax(), heat.shape)
        return int(x), int(y), float(heat[y, x])


def picture_of(collection: Collection, image: ImageSource, *, longest: int | None) -> Pixels:
    """The pixels of an object, given its id, or of an outside picture."""
    if isinstance(image, str):
        return collection.picture(image, longest=longest)
    return load_pixels(image, longest=longest)


@serial_blas()
def focus(collection: Collection, keyword: str) -> Focus:
    """Learn where in pictures a keyword is, from nothing but which pictures have it.

    The first call in a collection segments its pictures, and keeps that for all keywords. ::

        hats = warmer.focus(collection, "hat")
        heat = hats.heatmap(hats.ids[0])
    """
    if not isinstance(collection, Collection):
        raise WarmerError(f"Cannot focus in {collection!r}. Open it with warmer.Collection first.")
    if collection.source is None:
        raise WarmerError(f"{collection.path} was made from vectors, so it has no pictures.")
    keyword = spelling(str(keyword))
    if keyword not in collection.keyword_rows:
        checked(collection, [keyword])
        raise WarmerError(f"Cannot focus on {keyword!r}. Give one keyword, with no minus sign.")
    rows, has, others = _lessons(collection, keyword)
    ids = list(map(collection.generation.id, rows.tolist()))
    _check_enough(has, keyword, "")
    found = SegmentStore(collection).vectors(ids)
    readable = np.array([id in found for id in ids])
    has, others = has[readable], others[readable]
    _check_enough(has, keyword, f" that can still be read in {collection.source}")
    vectors = np.array(list(found.values()))
    detectors = learn(vectors, has, others)
    own = vectors[has]
    fits = np.vstack([detectors(own[some]) ** 2 for some in chunks(len(own), 64)])
    peaks = np.sort(fits)[:, -3:].sum(1)  # As if the best lay on each other, one at each level.
    ranked = np.array(list(found), object)[has][np.argsort(-peaks, kind="stable")]
    return Focus(collection, keyword, ranked.tolist(), detectors, float(np.median(peaks)))


def _lessons(collection: Collection, keyword: str) -> tuple[Rows, Flags, Flags]:
    """The pictures to learn from, whether each has the keyword, and which others it has."""
    generation, holders = collection.generation, collection.keyword_rows
    # One order for all keywords, which stays as pictures come and go, keeps the store small.
    rows = generation.tree.of_kind("image")
    rows = rows[np.argsort(generation.numbers[rows] * 0.6180339887 % 1, kind="stable")]
    commonest = sorted(holders.keys() - {keyword}, key=lambda word: (-len(holders[word]), word))
    words = [keyword, *commonest[:_OTHER_KEYWORDS]]
    table = np.column_stack([passing(collection, [word])[rows] for word in words])
    has, others = table[:, 0], table[:, 1:]
    # A picture with no keywords may just not have been looked at, so it serves only at need.
    without = ~has & others.any(1)
    without = without if without.sum() >= has.sum() else ~has
    chosen = np.append(np.flatnonzero(has)[:_MOST_WITH], np.flatnonzero(without)[:_MOST_WITHOUT])
    return rows[chosen], has[chosen], others[chosen]


def _check_enough(has: Flags, keyword: str, which: str) -> None:
    if min(has.sum(), (~has).sum()) < _FEWEST:
        raise WarmerError(
            f"Cannot learn where {keyword!r} is: of the pictures{which}, {has.sum():,} have it and "
            f"{(~has).sum():,} do not. It takes at least {_FEWEST} of each, and better dozens."
        )
