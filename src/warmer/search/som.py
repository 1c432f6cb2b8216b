"""PicSOM's rankers: marks become impulses on the maps, spread there, and are summed over maps."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space
from warmer.collection.tree import Rows, places
from warmer.maps.cells import Cells
from warmer.maps.spreading import diffuse, low_pass
from warmer.search.feedback import Feedback
from warmer.search.gathering import Gathering
from warmer.search.sharing import Vector
from warmer.search.shortlist import Guide


class MapVotes:
    """Impulses of +1/N₊ and −1/N₋, low-pass filtered on every level of every map.

    No weights are fitted: on a map that mixes wanted with unwanted items, the impulses cancel.
    ``weights`` reports how far each map sets the two apart.
    """

    spread = staticmethod(low_pass)

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None:
        self._spaces, self._feedback = spaces, feedback
        self._fields: list[list[Vector]] = [[] for _ in spaces]
        self.weights = np.zeros(len(spaces))
        for position, space in enumerate(spaces):
            for level, impulses in zip(space.levels, feedback.on_map(space), strict=True):
                self._fields[position].append(field := self.spread(level, impulses))
                self.weights[position] += max(impulses @ field, 0)
        self._gathering = Gathering(feedback.tree, self._own)

    def scores(self, rows: Rows) -> Vector:
        """The sum of the fields at the units of each object and of its relatives."""
        scores = self._gathering.scores(rows)
        if rows.max(initial=0) >= self._feedback.tree.items:
            scores += self._feedback.kinship(rows) @ self._feedback.impulses
        return scores

    estimates = scores

    def merits(self, parts: Rows) -> Vector:
        """How much each part speaks for its parent."""
        return self._gathering.within(parts)

    def guides(self, positions: Sequence[int]) -> list[Guide]:
        """The votes for one item of each cell, whose others lie under the same coarser units."""
        maps = (cast(Cells, self._spaces[position].cells) for position in positions)
        firsts = (cells.members.take(cells.starts[:-1], mode="clip") for cells in maps)
        return [list(map(self._votes, positions, firsts, strict=True))]

    def survey(self, position: int) -> Vector:
        """One map's votes for all its members."""
        return self._votes(position, np.arange(len(self._spaces[position].members)))

    def _own(self, rows: Rows) -> Vector:
        scores = np.zeros(len(rows))
        for position, space in enumerate(self._spaces):
            found = places(space.members, rows)
            scores[found >= 0] += self._votes(position, found[found >= 0])
        return scores

    def _votes(self, position: int, members: NDArray[np.integer]) -> Vector:
        pairs = zip(self._spaces[position].levels, self._fields[position], strict=True)
        return sum((field[level.units[members]] for level, field in pairs), np.zeros(len(members)))


class DiffusedVotes(MapVotes):
    """The same impulses, spread by diffusion that slows at the borders between clusters."""

    spread = staticmethod(diffuse)
