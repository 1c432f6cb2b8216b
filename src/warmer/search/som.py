"""PicSOM's rankers: marks become impulses on the maps, spread there, and are summed over maps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Space
from warmer.maps.cells import Cells
from warmer.maps.level import Level
from warmer.maps.spreading import Field, diffuse, low_pass
from warmer.search.feedback import Feedback
from warmer.search.shortlist import Guide


class MapVotes:
    """Impulses of +1/N₊ and −1/N₋, low-pass filtered on every level of every map.

    No weights are fitted: on a map that mixes wanted with unwanted items, the impulses cancel.
    ``weights`` reports how far each map sets the two apart.
    """

    spread = staticmethod(low_pass)

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None:
        impulses = feedback.impulses
        self._fields: list[list[tuple[Level, Field]]] = [[] for _ in spaces]
        self.weights = np.zeros(len(spaces))
        for position, space in enumerate(spaces):
            for level, units in zip(space.levels, feedback.units(space), strict=True):
                field = self.spread(
                    level, np.bincount(units, impulses, level.side**2).astype(float)
                )
                self._fields[position].append((level, field))
                self.weights[position] += max(impulses @ field[units], 0)

    def scores(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """The sum of the fields at each item's units."""
        return sum((_votes(fields, rows) for fields in self._fields), np.zeros(len(rows)))

    def guides(self, maps: Sequence[Cells]) -> list[Guide]:
        """The votes for one item of each cell, whose others lie under the same coarser units."""
        firsts = (cells.members.take(cells.starts[:-1], mode="clip") for cells in maps)
        return [list(map(_votes, self._fields, firsts))]


def _votes(fields: list[tuple[Level, Field]], rows: NDArray[np.integer]) -> NDArray[np.float64]:
    return sum((field[level.units[rows]] for level, field in fields), np.zeros(len(rows)))


class DiffusedVotes(MapVotes):
    """The same impulses, spread by diffusion that slows at the borders between clusters."""

    spread = staticmethod(diffuse)
