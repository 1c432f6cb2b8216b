"""A space: the objects that one feature describes, as vectors, as points, and on a map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from warmer.blas import serial_blas
from warmer.collection.projection import Projection
from warmer.collection.tree import Rows
from warmer.maps.cells import Cells
from warmer.maps.level import Level
from warmer.maps.matching import place
from warmer.maps.rows import chunks
from warmer.maps.sides import side_for, sides_down_to

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Floats = NDArray[np.float32]
type Sparse = csr_array[np.float32, tuple[int, int]]

_SKETCH = 512


@dataclass(frozen=True)
class Recipe:
    """How a feature's arrays were made."""

    name: str
    version: int
    prior: float
    """How much the feature counts before there are marks, relative to the others."""
    sides: list[int]
    """Of the map's levels."""
    slack: int = 0
    """How many more items may come, go or change before projection and map are fitted again."""
    cells: int = 0
    """How many cells its index has. A small collection has none."""
    model: str | None = None
    """The name or folder of the network that made the vectors."""
    kind: str = "image"
    """Of the objects that it describes."""
    sparse: bool = False

    @classmethod
    def of(cls, name: str, members: Rows, prior: float, **rest: str | bool) -> Self:
        """The recipe of a space whose map is trained when it is first needed."""
        return cls(name, 0, prior, sides_down_to(side_for(len(members))), **rest)  # type: ignore[arg-type]


class Space:
    """``n`` objects as one feature sees them. What was not stored is made when first needed."""

    terms: Sparse | None = None
    """``(n, d)`` rows of length 1 or 0. Where a space has them, they say what is alike."""
    cells: Cells | None = None
    vectors: Floats
    """``(n, d)``."""

    def __init__(self, recipe: Recipe, members: Rows) -> None:
        self.recipe = recipe
        self.members = members
        """The objects' rows in the tree, in order."""

    @cached_property
    def projection(self) -> Projection:
        return Projection.fit(self.vectors, whiten=False)

    @cached_property
    def points(self) -> Floats:
        """The projected vectors, ``(n, k)``."""
        return np.vstack([self.projection(self.vectors[r]) for r in chunks(len(self.members))])

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        """The map of the points, from coarse to fine."""
        from warmer.maps.training import train

        with serial_blas():
            return place(train(self.points, self.recipe.sides[-1], seed=0), self.points)


class DerivedSpace(Space):
    """A function of other spaces, which all have the same members."""

    def __init__(
        self, name: str, prior: float, sources: Sequence[Space], derive: Callable[..., Floats]
    ) -> None:
        first = sources[0]
        super().__init__(
            Recipe.of(name, first.members, prior, kind=first.recipe.kind), first.members
        )
        self.sources = sources
        self.derive = derive
        """Takes some objects' vectors, one matrix for each source, and gives theirs here."""

    @cached_property
    def vectors(self) -> Floats:  # type: ignore[override]
        blocks = ([source.vectors[r] for source in self.sources] for r in chunks(len(self.members)))
        return np.vstack([self.derive(*block) for block in blocks], dtype=np.float32)


class SparseSpace(Space):
    """Objects that are alike as far as they share terms: n-grams, keywords or past searches."""

    terms: Sparse

    def __init__(
        self, recipe: Recipe, members: Rows, terms: Sparse, rarities: Floats | None = None
    ) -> None:
        super().__init__(recipe, members)
        self.terms = terms
        self.rarities = rarities
        """What each term's count was multiplied by, ``(d,)``."""

    @classmethod
    def of(
        cls,
        name: str,
        members: Rows,
        counts: Sparse,
        *,
        prior: float,
        kind: str = "",
        by_rarity: bool = False,
    ) -> Self:
        """Bring ``(n, d)`` counts to unit length, after weighing rare terms up if that is asked."""
        terms, rarities = counts.astype(np.float32), None
        if by_rarity:
            holders = np.bincount(terms.indices, minlength=terms.shape[1])
            rarities = np.log((len(members) + 1) / (holders + 0.5)).astype(np.float32)
            terms.data *= rarities[terms.indices]
        lengths = np.sqrt(terms.power(2).sum(1))
        terms.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(terms.indptr))
        recipe = Recipe.of(name, members, prior, kind=kind, sparse=True)
        return cls(recipe, members, terms, rarities)

    @cached_property
    def vectors(self) -> Floats:  # type: ignore[override]
        """The terms. If they are many they share columns, with signs that keep dot products."""
        from scipy.sparse import csr_array

        width = self.terms.shape[1]
        if width <= _SKETCH:
            return self.terms.toarray()
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), width)
        folding = csr_array((signs, np.arange(width) % _SKETCH, np.arange(width + 1)))
        return np.vstack([(self.terms[r] @ folding).toarray() for r in chunks(len(self.members))])
