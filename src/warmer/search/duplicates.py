"""Copies of an item: the same picture, perhaps resized, compressed or lightened."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.collection import Collection
from warmer.errors import WarmerError
from warmer.features.picture import load_pixels, to_grey
from warmer.search.examples import Example, Image
from warmer.search.search import Search

_PAGE = 100
_SIDE = 32
_LEAST_CORRELATION = 0.8
_LEAST_COSINE = 0.99


def duplicates(collection: Collection, item: Image) -> dict[str, float]:
    """The near-duplicates of an id or an outside picture, best first, with similarities up to 1.

    The features propose items, and a comparison of the pictures' details decides: many defects look
    alike, but only a copy has each speck in the same place. Given vectors must nearly coincide.
    A message, a page or a film goes by the picture that stands for it.
    """
    search = Search(collection)
    if isinstance(item, str) and item in collection and collection.source is not None:
        if (cover := collection.cover(item)) is None:
            raise WarmerError(f"{item!r} has no picture, and only those are compared. Name one.")
        item = cover
    search.mark(relevant=Example(item))
    search.kind = "image"
    compare: Callable[[str], float]
    if collection.source is None:
        compare, least = partial(_cosine, collection, str(item)), _LEAST_COSINE
    else:
        own = _details(
            collection.picture(item, longest=8 * _SIDE) if isinstance(item, str) else item
        )
        compare, least = partial(_correlation, collection, own), _LEAST_CORRELATION
    found: dict[str, float] = {}
    while True:
        ids = [hit.id for hit in search.next(_PAGE)]
        pairs = zip(ids, parallel.each(compare, ids), strict=True)
        if not (copies := {id: min(value, 1.0) for id, value in pairs if value >= least}):
            return dict(sorted(found.items(), key=lambda pair: -pair[1]))
        found |= copies


def _cosine(collection: Collection, first: str, second: str) -> float:
    rows = [collection.row(first), collection.row(second)]
    return min(float(np.dot(*s.points[rows])) for s in collection.generation.spaces.values())


def _correlation(collection: Collection, own: NDArray[np.float32], id: str) -> float:
    try:
        return float(own @ _details(collection.picture(id, longest=8 * _SIDE)))
    except WarmerError:  # The file has gone since it was indexed.
        return 0


def _details(image: Image) -> NDArray[np.float32]:
    """A thumbnail less its smooth part, which unrelated pictures share, at length 1."""
    from PIL.Image import fromarray
    from scipy.ndimage import gaussian_filter

    grey = to_grey(load_pixels(image, longest=8 * _SIDE)).astype(np.float32)
    small = np.asarray(fromarray(grey).resize((_SIDE, _SIDE)))
    # A trace of the brightness stays, so that blank pictures are copies of each other.
    details = np.append(small - gaussian_filter(small, 2), 1 + small.mean() / 255)
    return np.asarray(details / np.linalg.norm(details), np.float32)
