"""What a user has told a search: as it is kept, and as rankers take it."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Generation, Space
from warmer.errors import WarmerError
from warmer.features.picture import Picture, Pixels
from warmer.features.registry import VERSIONS, feature
from warmer.maps.matching import descend

Mark = Literal["relevant", "partial", "irrelevant"]


@dataclass(frozen=True, eq=False)
class Outsider:
    """An example from outside the collection. Its pixels are kept, so it outlives its file."""

    pixels: Pixels
    _points: dict[Space, NDArray[np.float32]] = field(default_factory=dict, repr=False)

    def point(self, space: Space) -> NDArray[np.float32]:
        """Where it lies in a feature's space, ``(k,)``."""
        if space not in self._points:
            name = space.recipe.name
            if VERSIONS.get(name) != space.recipe.version:
                raise WarmerError(
                    f"Another version of warmer computed {name!r}. Index the folder again."
                )
            vector = feature(name).vector(Picture.of(self.pixels)).astype(np.float32)
            self._points[space] = space.projection(vector[None])[0]
        return self._points[space]


@dataclass
class Transcript:
    """The whole state of a search. Items go by object number, so that it survives indexing."""

    ranker: str
    scope: NDArray[np.int64] | None = None
    """The objects to choose from, or ``None`` for all."""
    seen: dict[int, Mark | None] = field(default_factory=dict)
    """All that was shown or marked, oldest first."""
    outsiders: dict[Outsider, Mark] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Feedback:
    """The ``m`` marks that bear on one generation: first the outsiders', then the items'."""

    outsiders: list[Outsider]
    rows: NDArray[np.int64]
    targets: NDArray[np.float64]
    """How relevant each is, from 0 to 1, ``(m,)``."""

    @classmethod
    def of(cls, transcript: Transcript, generation: Generation) -> Self:
        """Leave out items that are gone, and turn marks into numbers."""
        pairs = zip(generation.rows_of(transcript.seen), transcript.seen.values(), strict=True)
        marked = {row: mark for row, mark in pairs if mark and row >= 0}
        marks = [*transcript.outsiders.values(), *marked.values()]
        # Until a true hit turns up, near misses are the best there is to follow.
        worth = {"relevant": 1, "partial": 0.5 if "relevant" in marks else 1, "irrelevant": 0}
        targets = np.array([worth[mark] for mark in marks], np.float64)
        return cls(list(transcript.outsiders), np.fromiter(marked, np.int64), targets)

    def points(self, space: Space) -> NDArray[np.float32]:
        """``(m, k)``."""
        outside = [outsider.point(space) for outsider in self.outsiders]
        return np.vstack([*outside, space.points[self.rows]])

    def units(self, space: Space) -> NDArray[np.int32]:
        """The best-matching units, ``(levels, m)``."""
        inside = np.stack([level.units[self.rows] for level in space.levels])
        if not self.outsiders:
            return inside
        codebooks = [level.codebook for level in space.levels]
        return np.hstack([descend(codebooks, self.points(space)[: len(self.outsiders)]), inside])
