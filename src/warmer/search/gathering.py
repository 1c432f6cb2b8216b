"""From the scores that objects have on their own to the scores of whole trees."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from warmer.collection.tree import KINDS, Rows, Tree
from warmer.search.sharing import Vector, closeness, typical

_MANY = 4096
# The expected largest of n standard normal numbers, by Blom's formula.
_LUCK = np.array([0] + [NormalDist().inv_cdf((n - 0.375) / (n + 0.25)) for n in range(1, _MANY)])


class Gathering:
    """PicSOM's rule: an object's score is its own plus those of all its parts.

    A part that is ranked itself also gets those of its parent and of its siblings of other kinds.
    """

    def __init__(self, tree: Tree, own: Callable[[Rows], Vector]) -> None:
        self._tree, self._own = tree, own

    def scores(self, rows: Rows) -> Vector:
        """Of the objects, in their surroundings."""
        tree, scores = self._tree, self.within(rows)
        parts = np.flatnonzero(tree.parents[rows] >= 0)
        for kind in set(tree.kinds[rows[parts]].tolist()):
            some = parts[tree.kinds[rows[parts]] == kind]
            parents, inverse = np.unique(tree.parents[rows[some]], return_inverse=True)
            scores[some] += (
                self._closeness(rows[some]) * self.within(parents, without=kind)[inverse]
            )
        return scores

    def within(self, rows: Rows, *, without: int | None = None) -> Vector:
        """Of the objects and their parts, leaving out the parts of one kind."""
        scores = self._own(rows)
        children, owners = self._tree.children(rows)
        if without is not None:
            kept = self._tree.kinds[children] != without
            children, owners = children[kept], owners[kept]
        if len(children):
            kinds = self._tree.kinds.take(children)
            starts = np.flatnonzero(
                np.r_[True, (owners[1:] != owners[:-1]) | (kinds[1:] != kinds[:-1])]
            )
            # Regions are the most numerous parts, and have none of their own to look for.
            are_leaves = (kinds[starts] == KINDS.index("region")).all()
            theirs = self._own(children) if are_leaves else self.within(children)
            pooled = self._pool(theirs, starts, children[starts])
            scores += np.bincount(owners[starts], pooled, len(rows))
        return scores

    def _pool(self, scores: Vector, starts: Rows, firsts: Rows) -> Vector:
        """One score for each run of parts of one parent and kind, which begin with ``firsts``."""
        return np.add.reduceat(scores, starts)

    def _closeness(self, rows: Rows) -> Vector:
        return np.ones(len(rows))


class FairGathering(Gathering):
    """Many parts alone are no advantage, provided that an average object scores 0 on its own.

    Of its parts of one kind, an object gets the mean score, or the best less what the best of so
    many would score by luck. ``focus`` goes from the first, at 0, to the second, at 1.
    """

    def __init__(self, tree: Tree, own: Callable[[Rows], Vector], focus: float) -> None:
        super().__init__(tree, own)
        self._focus = focus
        self._spreads: dict[str, float] = {}

    def _pool(self, scores: Vector, starts: Rows, firsts: Rows) -> Vector:
        sizes = np.diff(starts, append=len(scores))
        means, spreads = np.add.reduceat(scores, starts) / sizes, np.zeros(len(starts))
        kinds = self._tree.kinds[firsts]
        for kind in set(kinds[sizes > 1].tolist()):
            spreads[kinds == kind] = self._spread(self._tree.kind(firsts[kinds == kind][0]))
        best = np.maximum.reduceat(scores, starts) - spreads * _LUCK.take(sizes, mode="clip")
        return np.asarray(means + self._focus * (best - means))

    def _closeness(self, rows: Rows) -> Vector:
        return closeness(self._tree, rows)

    def _spread(self, kind: str) -> float:
        """The standard deviation of the scores of a kind, which a few good matches do not raise."""
        if kind not in self._spreads:
            rows = self._tree.of_kind(kind)
            some = np.sort(self.within(rows[typical(len(rows), 128)]))
            low, high = np.interp([0.16, 0.84], np.linspace(0, 1, len(some)), some)
            self._spreads[kind] = float(high - low) / 2
        return self._spreads[kind]
