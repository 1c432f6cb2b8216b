"""Finding the items worth scoring through the maps' cells, at a cost that ignores the rest.

A guide gives every cell of every map a rough score. The items of each map's best cells form a pool,
an item's rough score is the sum over its cells in all maps, and the best of the pool go on.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.maps.cells import FEWEST_ITEMS, Cells

type Rows = NDArray[np.int64]
type Guide = Sequence[NDArray[np.floating]]
"""For each map, a rough score of each cell."""

_KEPT = 500
_KEPT_PER_HIT = 10
_POOL_PER_KEPT = 10
# The pool also holds at least this share of all items, as a rare class spreads over many cells.
_POOL_SHARE = 0.02
# Cells less sharp than this guide poorly, so more items go on, up to this many times more.
_SHARP, _MOST_WIDENING = 0.5, 20


def is_worthwhile(eligible: int, count: int) -> bool:
    """Whether looking up ``count`` hits beats scoring all ``eligible`` items."""
    return eligible > max(FEWEST_ITEMS, 4 * _KEPT_PER_HIT * count)


def size_for(count: int) -> int:
    """How many items to score exactly for ``count`` hits, where the rough scores are good."""
    return max(_KEPT, _KEPT_PER_HIT * count)


def shortlist(
    maps: Sequence[Cells], guides: Iterable[Guide], eligible: NDArray[np.bool_], count: int
) -> Rows:
    """Eligible items, in order, among which the best ``count`` very likely are."""
    found: list[NDArray[np.integer]] = [np.empty(0, np.int64)]
    for guide in guides if eligible.any() else ():
        pairs = list(zip(maps, guide, strict=True))
        # A map whose scores hardly vary says little, so it gets a small share of the pool.
        reliefs = np.array([scores.max() - scores.mean() for scores in guide], np.float64).clip(
            1e-12
        )
        sharpness = np.average([cells.sharpness for cells in maps], weights=reliefs)
        widening = min(max(_SHARP / sharpness, 1) ** 4, _MOST_WIDENING)
        kept = max(round(_KEPT * widening), size_for(count))
        size = max(_POOL_PER_KEPT * kept, _POOL_SHARE * len(eligible))
        shares = np.ceil(size * reliefs / reliefs.sum())
        pool = distinct(
            _best(*pair, eligible, share) for pair, share in zip(pairs, shares, strict=True)
        )
        rough = sum(
            (scores.take(cells.of_item.take(pool)) for cells, scores in pairs), np.zeros(len(pool))
        )
        found.append(pool[np.argpartition(-rough, min(kept, len(pool) - 1))[:kept]])
    return distinct(found)


def distinct(groups: Iterable[NDArray[np.integer]]) -> Rows:
    """The rows in any of the groups, in order. It takes a tenth of the time of ``np.unique``."""
    rows = np.sort(np.concatenate(list(groups)))
    return rows[np.diff(rows, prepend=-1) > 0].astype(np.int64)


def _best(
    cells: Cells, scores: NDArray[np.floating], eligible: NDArray[np.bool_], count: float
) -> NDArray[np.int32]:
    """The eligible items of as many of the best cells as it takes to have ``count``."""
    taken = int(1.1 * count * len(scores) / len(cells.members)) + 1
    while taken < len(scores):
        items = cells.items(np.argpartition(scores, -taken)[-taken:])
        items = items[eligible[items]]
        if len(items) >= count:
            return items
        taken = int(taken * min(max(1.2 * count / (len(items) + 1), 1.5), 8)) + 1
    return cells.members[eligible[cells.members]]
