"""What a user has told a search: as it is kept, and as rankers take it."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Generation, Space
from warmer.maps.matching import descend
from warmer.search.examples import Outsider
from warmer.search.words import Words

Mark = Literal["relevant", "partial", "irrelevant"]


@dataclass
class Transcript:
    """The whole state of a search. Items go by object number, so that it survives indexing."""

    ranker: str
    scope: NDArray[np.int64] | None = None
    """The objects to choose from, or ``None`` for all."""
    seen: dict[int, Mark | None] = field(default_factory=dict)
    """All that was shown or marked, oldest first."""
    outsiders: dict[Outsider, Mark] = field(default_factory=dict)
    text: str | None = None


@dataclass(frozen=True, eq=False)
class Feedback:
    """The ``m`` marks that bear on one generation: first the outsiders', then the items'."""

    outsiders: list[Outsider]
    rows: NDArray[np.int64]
    targets: NDArray[np.float64]
    """How relevant each is, from 0 to 1, ``(m,)``."""
    words: Words | None = None

    @classmethod
    def of(cls, transcript: Transcript, generation: Generation, words: Words | None) -> Self:
        """Leave out items that are gone, and turn marks into numbers."""
        rows = generation.rows_of(transcript.seen).tolist()
        pairs = zip(rows, transcript.seen.values(), strict=True)
        marked = {row: mark for row, mark in pairs if mark and row >= 0}
        marks = [*transcript.outsiders.values(), *marked.values()]
        # Until a true hit turns up, near misses are the best there is to follow.
        worth = {"relevant": 1, "partial": 0.5 if "relevant" in marks else 1, "irrelevant": 0}
        targets = np.array([worth[mark] for mark in marks], np.float64)
        return cls(list(transcript.outsiders), np.fromiter(marked, np.int64), targets, words)

    @property
    def has_lead(self) -> bool:
        """Whether anything is known to be wanted."""
        return self.words is not None or bool(self.targets.any())

    def hints(self) -> NDArray[np.float64]:
        """What the words alone would expect each mark to be, ``(m,)``."""
        if self.words is None:
            return np.zeros(len(self.targets))
        outside = [self.words.hint(outsider) for outsider in self.outsiders]
        return np.append(outside, self.words.hints[self.rows])

    def points(self, space: Space) -> NDArray[np.float32]:
        """``(m, k)``."""
        outside = [outsider.point(space) for outsider in self.outsiders]
        return np.vstack([*outside, space.points[self.rows]])

    @property
    def impulses(self) -> NDArray[np.float64]:
        """PicSOM's weights: the wanted examples share +1, and the unwanted ones −1."""
        wanted, unwanted = self.targets, self.targets == 0
        shares = wanted / (wanted.sum() or 1) - unwanted / (unwanted.sum() or 1)
        return np.asarray(shares, np.float64)

    def units(self, space: Space) -> NDArray[np.int32]:
        """The best-matching units, ``(levels, m)``."""
        inside = np.stack([level.units[self.rows] for level in space.levels])
        if not self.outsiders:
            return inside
        codebooks = [level.codebook for level in space.levels]
        return np.hstack([descend(codebooks, self.points(space)[: len(self.outsiders)]), inside])
