"""What to show while nothing is known to be wanted: a varied tour of the collection."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Space
from warmer.search.feedback import Feedback
from warmer.search.shortlist import Rows, distinct

_MOST_CANDIDATES = 2000
_MOST_REMEMBERED = 1000


def browse(
    spaces: Sequence[Space], feedback: Feedback, seen: Rows, eligible: NDArray[np.bool_], count: int
) -> Rows:
    """``count`` eligible items: the maps' labels from the top level down, then all others.

    Among equals the next is the one least like anything seen, which leads away from rejected items.
    """
    recent = seen[-_MOST_REMEMBERED:]
    past = np.hstack([np.vstack([feedback.points(s), s.points[recent]]) for s in spaces])
    past = past[-_MOST_REMEMBERED:]
    left, page = eligible.copy(), np.empty(0, np.int64)
    for candidates in _tiers(spaces, left):
        candidates = candidates[:: max(1, len(candidates) // max(_MOST_CANDIDATES, count))]
        points = np.hstack([space.points[candidates] for space in spaces])
        picks = _farthest_first(points, past, min(count - len(page), len(candidates)))
        page, past = np.append(page, candidates[picks]), np.vstack([past, points[picks]])
        if len(page) == count:
            break
        left[page] = False
    return page


def _tiers(spaces: Sequence[Space], left: NDArray[np.bool_]) -> Iterator[Rows]:
    """Each level's labels and then all items, as far as they are ``left`` when their turn comes."""
    for levels in zip(*(space.levels for space in spaces), strict=False):
        labels = distinct(level.labels.ravel() for level in levels)
        yield labels[left[labels]]
    yield np.flatnonzero(left)


def _farthest_first(points: NDArray[np.float32], past: NDArray[np.float32], count: int) -> Rows:
    """Points all have the same length, so the farthest is the one of least dot product."""
    likeness = (points @ past.T).max(1, initial=-np.inf)
    picks = np.empty(count, np.int64)
    for position in range(count):
        picks[position] = pick = likeness.argmin()
        likeness = np.maximum(likeness, points @ points[pick])
        likeness[pick] = np.inf
    return picks
