"""What a user has told a search: as it is kept, and as rankers take it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Generation
from warmer.collection.spaces import Floats, Space
from warmer.collection.tree import KINDS, Rows, Tree
from warmer.maps.matching import descend
from warmer.search.examples import Outsider
from warmer.search.leads import Lead
from warmer.search.sharing import Mixture, Shares, Vector, share, thin, typical

type Mark = Literal["relevant", "partial", "irrelevant"]


@dataclass
class Transcript:
    """The whole state of a search. Objects go by number, so that it survives indexing."""

    ranker: str
    scope: NDArray[np.int64] | None = None
    """The objects to choose from, with their parts, or ``None`` for all."""
    seen: dict[int, Mark | None] = field(default_factory=dict)
    """All that was shown or marked, oldest first."""
    outsiders: dict[Outsider, Mark] = field(default_factory=dict)
    text: str | None = None
    kind: str | None = None
    features: list[str] | None = None
    keywords: list[str] = field(default_factory=list)
    concepts: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Feedback:
    """The ``m`` marks that bear on one generation: first the outsiders', then the objects'."""

    tree: Tree
    outsiders: list[Outsider]
    rows: Rows
    targets: Vector
    """How relevant each is, from 0 to 1, ``(m,)``."""
    lead: Lead | None = None
    has_only_near_misses: bool = False
    _shares: dict[int, Shares] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, transcript: Transcript, generation: Generation, lead: Lead | None) -> Self:
        """Leave out objects that are gone, and turn marks into numbers."""
        rows = generation.rows_of(transcript.seen).tolist()
        pairs = zip(rows, transcript.seen.values(), strict=True)
        marked = {row: mark for row, mark in pairs if mark and row >= 0}
        marks = [*transcript.outsiders.values(), *marked.values()]
        # Until a true hit turns up, near misses are the best there is to follow.
        worth = {"relevant": 1, "partial": 0.5 if "relevant" in marks else 1, "irrelevant": 0}
        targets = np.array([worth[mark] for mark in marks], np.float64)
        examples = list(transcript.outsiders), np.fromiter(marked, np.int64)
        only_near = "partial" in marks and "relevant" not in marks
        return cls(generation.tree, *examples, targets, lead, only_near)

    @property
    def has_lead(self) -> bool:
        """Whether anything is known to be wanted."""
        return (self.lead is not None and self.lead.is_wanted) or bool(self.targets.any())

    @property
    def inwardness(self) -> float:
        """The share of the wanted marks that are on something within a picture."""
        regions = self.tree.kinds[self.rows] == KINDS.index("region")
        inside = np.append([outsider.is_cut_out for outsider in self.outsiders], regions)
        return float(inside @ self.targets / (self.targets.sum() or 1))

    def hints(self) -> Vector:
        """What the lead alone would expect each mark to be, ``(m,)``."""
        if self.lead is None:
            return np.zeros(len(self.targets))
        return np.append(list(map(self.lead.hint, self.outsiders)), self.lead.hints[self.rows])

    def shares(self, space: Space) -> Shares:
        """The members of a space that the marks on objects speak about."""
        if (key := id(space.members)) not in self._shares:
            first = len(self.outsiders)
            found = thin(share(self.tree, space.members, self.rows), self.targets[first:] > 0)
            self._shares[key] = found._replace(marks=found.marks + first)
        return self._shares[key]

    def mixture(self, space: Space) -> Mixture:
        """The marks as points. What a mark does not say, it leaves to the average member."""
        points, marks, weights = self._points(space)
        count = len(self.targets)
        if np.array_equal(marks, np.arange(count)) and weights.min(initial=1) == 1:
            return Mixture(points)
        matrix = np.zeros((count, len(marks)), np.float32)
        matrix[marks, np.arange(len(marks))] = weights
        if (unsaid := 1 - matrix.sum(1, keepdims=True)).max() < 1e-3:
            return Mixture(points, matrix)
        average = space.points[typical(len(space.members))]
        rest = np.repeat(unsaid / len(average), len(average), axis=1)
        return Mixture(np.vstack([points, average]), np.hstack([matrix, rest]))

    @property
    def impulses(self) -> Vector:
        """PicSOM's weights: the wanted examples share +1, and the unwanted ones −1."""
        wanted, unwanted = self.targets, self.targets == 0
        shares = wanted / (wanted.sum() or 1) - unwanted / (unwanted.sum() or 1)
        return np.asarray(shares, np.float64)

    def on_map(self, space: Space) -> list[Vector]:
        """For each level of a space's map, the impulses of marks and concepts at each unit."""
        points, marks, weights = self._points(space)
        inside = self.shares(space).places
        units = np.stack([level.units[inside] for level in space.levels])
        if outside := len(points) - len(inside):
            codebooks = [level.codebook for level in space.levels]
            units = np.hstack([descend(codebooks, points[:outside]), units])
        impulses = self.impulses[marks] * weights
        pairs = zip(space.levels, units, strict=True)
        own = [np.bincount(at, impulses, level.side**2) for level, at in pairs]
        taught = [concept(space) for concept in (self.lead.impulses if self.lead else ())]
        return [np.sum(fields, 0, np.float64) for fields in zip(own, *taught, strict=True)]

    @cached_property
    def parents(self) -> Rows:
        """The parent of each marked object, or -1, ``(m,)``."""
        return np.append(np.full(len(self.outsiders), -1), self.tree.parents[self.rows])

    def kinship(self, rows: Rows) -> NDArray[np.bool_]:
        """``(n, m)``: whether each object has the same parent as each marked one."""
        return np.asarray((self.tree.parents[rows, None] == self.parents) & (self.parents >= 0))

    def _points(self, space: Space) -> tuple[Floats, Rows, Vector]:
        """The points that marks speak about, the outsiders' first, with their marks and shares."""
        inside = self.shares(space)
        points, marks, weights = [], [], []
        for mark, outsider in enumerate(self.outsiders):
            if len(vectors := outsider.vectors(space)):
                points.append(space.projection(vectors))
                marks += [mark] * len(vectors)
                weights += [outsider.closeness(space, self.tree) / len(vectors)] * len(vectors)
        return (
            np.vstack([*points, space.points[inside.places]]),
            np.append(np.array(marks, np.int64), inside.marks),
            np.append(weights, inside.weights),
        )
