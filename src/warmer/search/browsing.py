"""What to show while nothing is known to be wanted: a varied tour of the collection."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space
from warmer.collection.tree import Tree
from warmer.search.feedback import Feedback
from warmer.search.pool import Pool
from warmer.search.sharing import share
from warmer.search.shortlist import Rows, distinct

_MOST_CANDIDATES = 2000
MOST_REMEMBERED = 1000


def browse(
    spaces: Sequence[Space],
    feedback: Feedback,
    pool: Pool,
    seen: Rows,
    eligible: NDArray[np.bool_],
    count: int,
) -> Rows:
    """``count`` eligible objects: the maps' labels from the top level down, then all others.

    Among equals the next is the one least like anything seen, which leads away from rejected items.
    """
    # What users have taught covers few objects, and a map of terms takes a while to train.
    spaces = [space for space in spaces if space.terms is None] or spaces
    past = portraits(spaces, feedback.tree, seen[-MOST_REMEMBERED:])
    if feedback.outsiders:
        mixtures = [feedback.mixture(space)[np.arange(len(feedback.outsiders))] for space in spaces]
        past = np.vstack([_unit(np.hstack([m.mix(m.points) for m in mixtures])), past])
    left, page = eligible.copy(), np.empty(0, np.int64)
    for candidates in _tiers(spaces, pool, left):
        candidates = candidates[:: max(1, len(candidates) // max(_MOST_CANDIDATES, count))]
        points = portraits(spaces, feedback.tree, candidates)
        picks = _farthest_first(points, past, min(count - len(page), len(candidates)))
        page, past = np.append(page, candidates[picks]), np.vstack([past, points[picks]])
        if len(page) == count:
            break
        left[page] = False
    return page


def portraits(spaces: Sequence[Space], tree: Tree, rows: Rows) -> NDArray[np.float32]:
    """One row of length 1 for each object: in every space its point, or that of a relative."""
    parts = []
    for space in spaces:
        shares = share(tree, space.members, rows)
        parts.append(np.zeros((len(rows), space.points.shape[1]), np.float32))
        first = np.flatnonzero(np.diff(shares.marks, prepend=-1))
        parts[-1][shares.marks[first]] = space.points[shares.places[first]]
    return _unit(np.hstack(parts))


def _unit(points: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9), np.float32)


def _tiers(spaces: Sequence[Space], pool: Pool, left: NDArray[np.bool_]) -> Iterator[Rows]:
    """Each level's labels and then all objects, as far as they are ``left`` when their turn comes.

    Objects that no map has a place for would never be labels, so they join every tier.
    """
    unmapped = pool.undescribed([space.members for space in spaces])
    for levels in zip(*(space.levels for space in spaces), strict=False):
        pairs = zip(spaces, levels, strict=True)
        labels = distinct(space.members[level.labels.ravel()] for space, level in pairs)
        yield distinct([pool.relatives(labels, left), unmapped[left[unmapped]][: len(labels)]])
    yield np.flatnonzero(left)


def _farthest_first(points: NDArray[np.float32], past: NDArray[np.float32], count: int) -> Rows:
    """Points all have the same length, so the farthest is the one of least dot product."""
    likeness = (points @ past.T).max(1, initial=-np.inf)
    blank = ~points.any(1) / np.float32(2)  # Or those that no space describes would always be next.
    picks = np.empty(count, np.int64)
    for position in range(count):
        picks[position] = pick = likeness.argmin()
        likeness = np.maximum(likeness, points @ points[pick] + blank)
        likeness[pick] = np.inf
    return picks
