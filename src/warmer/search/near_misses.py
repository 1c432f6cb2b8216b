"""Pages for a search that has only near misses so far.

Whatever was shown is not it, and so neither is anything much like that. The best scores alone would
fill page after page with more pictures of the same wrong person.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space
from warmer.collection.tree import Rows, Tree
from warmer.search.browsing import MOST_REMEMBERED, portraits
from warmer.search.order import highest

type Scores = NDArray[np.floating]

CANDIDATES = 400
"""So many objects beyond the length of a page compete for it."""

_LEAST_FIT = 0.02  # Among objects that fit no better than this, novelty alone decides.
_MOST_VARIED = 200


def vary(
    spaces: Sequence[Space], tree: Tree, seen: Rows, rows: Rows, scores: Scores, count: int
) -> tuple[Rows, Scores]:
    """``count`` of ``rows``, each the best by its score less its likeness to all shown before it.

    The likeness is taken off as a share: an exact copy keeps nothing of its score.
    """
    spaces = [space for space in spaces if space.terms is None] or spaces
    points, past = (portraits(spaces, tree, some) for some in (rows, seen[-MOST_REMEMBERED:]))
    # The maps' votes have no scale of their own, and all may be negative.
    lifted = scores if scores.max(initial=0) > 0 else scores - scores.min(initial=0)
    fits = np.maximum(lifted / (lifted.max(initial=0) or 1), _LEAST_FIT)
    worths = fits * (1 - (points @ past.T).max(1, initial=0))
    left = np.ones(len(rows), bool)
    for _ in range(min(count, _MOST_VARIED)):
        pick = np.argmax(np.where(left, worths, -np.inf))
        left[pick] = False
        np.minimum(worths, fits * (1 - points @ points[pick]), out=worths, where=left)
    best = highest(worths, count)
    return rows[best], worths[best]
