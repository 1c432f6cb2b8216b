"""What there is to see on one level of a feature's map: its items, its borders, and the marks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.blas import serial_blas
from warmer.collection.collection import Collection
from warmer.collection.spaces import Space
from warmer.errors import WarmerError, check_choice
from warmer.maps.level import Level
from warmer.maps.spreading import diffuse, low_pass
from warmer.search.search import Search

type Square = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Relevance:
    """A search's marks on a level. Both arrays are ``(side, side)``.

    Attributes:
        impulses: Wanted examples share +1 and unwanted ones −1, each at its own unit.
        field: The impulses spread over the level, scaled so that the largest is ±1.
    """

    impulses: Square
    field: Square


@dataclass(frozen=True, eq=False)
class MapView:
    """One level of one feature's map. Units are numbered row by row."""

    collection: Collection
    space: Space
    depth: int
    """0 is the coarsest level."""

    @classmethod
    def of(cls, collection: Collection, feature: str, depth: int | None = None) -> Self:
        """A level of a feature's map; by default the finest that has 16 units a side at most."""
        check_choice("feature", feature, collection.features)
        space = collection.spaces[feature]
        if depth is None:
            depth = sum(side <= 16 for side in space.recipe.sides) - 1
        if depth not in range(len(space.levels)):
            last = len(space.levels) - 1
            raise WarmerError(f"The map of {feature} has no level {depth}. Choose 0 to {last}.")
        return cls(collection, space, depth)

    @property
    def level(self) -> Level:
        return self.space.levels[self.depth]

    def counts(self) -> NDArray[np.intp]:
        """How many items each unit holds, ``(side, side)``."""
        side = self.level.side
        return np.bincount(self.level.units, minlength=side**2).reshape(side, side)

    def rows(self, unit: int) -> NDArray[np.intp]:
        """The rows of a unit's items, the most typical first."""
        level = self.level
        if unit not in range(level.side**2):
            raise WarmerError(f"This level has no unit {unit}. Choose 0 to {level.side**2 - 1}.")
        rows = np.flatnonzero(level.units == unit)
        gaps = self.space.points[rows] - level.codebook[divmod(unit, level.side)]
        order = np.argsort(np.linalg.norm(gaps, axis=1), kind="stable")
        return np.asarray(self.space.members[rows[order]])

    def typical(self) -> NDArray[np.int64]:
        """The row of each unit's most typical object, or -1 if it is empty, ``(side, side)``."""
        return np.where(self.counts() > 0, self.space.members[self.level.labels], -1)

    def majority(self, classes: NDArray[np.int64]) -> tuple[NDArray[np.int64], Square]:
        """Each unit's commonest class, or -1, and that class's share of those that have one.

        ``classes`` has a number from 0 for each row of the tree, or -1 where there is no class.
        """
        own, side = classes[self.space.members], self.level.side
        known = np.column_stack([self.level.units, own])[own >= 0]
        pairs, votes = np.unique(known, axis=0, return_counts=True)
        commonest, shares = np.full(side**2, -1), np.zeros(side**2)
        rising = np.argsort(votes, kind="stable")  # The last one that is written to a unit stays.
        units, candidates = pairs[rising].T
        commonest[units] = candidates
        shares[units] = votes[rising] / np.bincount(known[:, 0], minlength=side**2)[units]
        return commonest.reshape(side, side), shares.reshape(side, side)

    def borders(self) -> tuple[Square, Square]:
        """:meth:`Level.gaps` from 0 to 1, where a few outliers do not set the scale."""
        down, right = (gaps.astype(np.float64) for gaps in self.level.gaps())
        low, high = np.percentile(np.concatenate([down, right], axis=None), [5, 98])
        span = (high - low) or 1
        return ((down - low) / span).clip(0, 1), ((right - low) / span).clip(0, 1)

    @serial_blas()
    def relevance(self, search: Search, *, heed_borders: bool = True) -> Relevance:
        """Spread the marks as the ``som-distance`` ranker does, or without borders as ``som``."""
        impulses, side = search.feedback.on_map(self.space)[self.depth], self.level.side
        field = (diffuse if heed_borders else low_pass)(self.level, impulses)
        field = field / (np.abs(field).max() or 1)
        return Relevance(impulses.reshape(side, side), field.reshape(side, side))
