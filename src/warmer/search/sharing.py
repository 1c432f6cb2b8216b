"""Relevance sharing: which objects of a space a mark speaks about.

A mark on an object that the space describes is that object's alone. Otherwise it is shared among
the object's parts that the space describes, or else with its parent, or else with its siblings.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Floats
from warmer.collection.tree import Rows, Tree, places

type Vector = NDArray[np.float64]

# Marks together reach about so many objects of a space; each reaches at least a few.
_BUDGET, _FEWEST = 320, 2


class Shares(NamedTuple):
    """Mark ``marks[i]`` gives the share ``weights[i]`` of itself to member ``places[i]``."""

    marks: Rows
    places: Rows
    weights: Vector


def closeness(tree: Tree, rows: Rows) -> Vector:
    """How much each part says about its parent and siblings: less, the more it has of its kind."""
    return np.asarray(tree.peers[rows] ** -0.5, np.float64)


def share(tree: Tree, members: Rows, rows: Rows) -> Shares:
    """The shares of marks on ``rows``, in the marks' order. Those of one add up to 1 at most."""
    own = places(members, rows)
    if tree.is_flat or own.min(initial=0) >= 0:
        marks = np.flatnonzero(own >= 0)
        return Shares(marks, own[marks], np.ones(len(marks)))
    marks, found = _below(tree, members, rows)
    lacking = np.bincount(marks, minlength=len(rows)) == 0
    parts = np.flatnonzero(lacking & (tree.parents[rows] >= 0))
    owners, relatives = _below(tree, members, tree.parents[rows[parts]], depth=1)
    marks, found = np.append(marks, parts[owners]), np.append(found, relatives)
    order = np.argsort(marks, kind="stable")
    marks, found = marks[order], found[order]
    totals = np.where(lacking, closeness(tree, rows), 1)
    return Shares(marks, found, totals[marks] / np.bincount(marks)[marks])


def thin(shares: Shares, wanted: NDArray[np.bool_]) -> Shares:
    """Even samples of the shares of marks that have many. Wanted marks get most of the room."""
    sizes = np.bincount(shares.marks, minlength=len(wanted))
    if sizes.sum() <= max(_BUDGET, _FEWEST * len(sizes)):
        return shares
    claims = np.where(wanted, 8, 1)
    kept = np.minimum(sizes, np.maximum(_BUDGET * claims // claims.sum(), _FEWEST))
    marks = np.repeat(np.arange(len(sizes)), kept)
    # Each mark starts elsewhere, as parts in the same position tend to be of the same sort.
    steps = np.arange(len(marks)) - (np.cumsum(kept) - kept)[marks] + marks * 0.618 % 1
    chosen = (np.cumsum(sizes) - sizes)[marks] + (steps * sizes[marks] / kept[marks]).astype(int)
    return Shares(marks, shares.places[chosen], shares.weights[chosen] * sizes[marks] / kept[marks])


@lru_cache(64)
def typical(count: int, size: int = 48) -> Rows:
    """A fixed sample of ``count`` objects, which stands for the average one. Do not change it."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, size), replace=False))


@dataclass(frozen=True, eq=False)
class Mixture:
    """``m`` marks as weighted sums of ``b`` points of a space."""

    points: Floats
    """``(b, k)``."""
    weights: Floats | None = None
    """``(m, b)``, or ``None`` where each mark is one point."""

    def __getitem__(self, marks: Rows) -> Self:
        if self.weights is None:
            return type(self)(self.points[marks])
        weights = self.weights[marks]
        if (used := weights.any(0)).all():
            return type(self)(self.points, weights)
        return type(self)(self.points[used], weights[:, used])

    def spread(self, values: NDArray[np.floating]) -> Floats:
        """Hand a value for each mark, ``(m,)``, on to the points, ``(b,)``."""
        single = values.astype(np.float32)
        return single if self.weights is None else single @ self.weights

    def mix(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """From rows for the points, ``(b, ...)``, to rows for the marks."""
        return values if self.weights is None else self.weights @ values


def _below(tree: Tree, members: Rows, rows: Rows, depth: int = 9) -> tuple[Rows, Rows]:
    """The topmost members at or under each of ``rows``: whose each is, and its place."""
    owners, found = [], []
    whose = np.arange(len(rows))
    for _ in range(depth + 1):
        own = places(members, rows)
        owners.append(whose[own >= 0])
        found.append(own[own >= 0])
        rows, parents = tree.children(rows[own < 0])
        if not len(whose := whose[own < 0][parents]):
            break
    return np.concatenate(owners), np.concatenate(found)
