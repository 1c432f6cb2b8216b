"""What one feature says about how alike the marks are, to each other and to its members."""

from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.spaces import Floats, Space, Sparse
from warmer.collection.tree import Rows
from warmer.maps.rows import chunks
from warmer.search.feedback import Feedback
from warmer.search.sharing import Mixture, Vector, typical

_BLOCK = 2**16  # Covariances computed at a time, so that they stay in the processor's cache.
_SCANNED = 2**21  # Reading so many coordinates repays waking a thread.


def kernel[Float: (np.float32, np.float64)](
    first: NDArray[Float], second: NDArray[Float]
) -> NDArray[Float]:
    """``exp(−‖x − x′‖) + x·x′`` between points of unit length, ``(n, m)``.

    The first term follows local clusters, and the second a trend through the whole space.
    """
    dots: NDArray[Float] = first @ second.T
    local = 1 - dots  # Half the squared distance, which rounding can take below 0.
    np.sqrt(np.abs(local, out=local), out=local)
    np.exp(np.multiply(local, -(2**0.5), out=local), out=local)
    dots += local
    return dots


class Field(Protocol):
    """A weighted sum of covariances with the marks, as a function of a space's members."""

    def at(self, places: Rows) -> Floats: ...

    def about(self, places: Rows) -> Floats:
        """Nearly the same, by a short cut where the members are regions."""

    def average(self) -> float:
        """Its value for an object that the space says nothing of."""

    def roughly(self) -> Floats:
        """For all members, something that ranks them in about the same order, and is quick."""


class Marks(Protocol):
    """``m`` marks in one space."""

    def __getitem__(self, marks: Rows) -> Self: ...

    def among(self, *, precise: bool) -> NDArray[np.floating]:
        """Their covariances, ``(m, m)``."""

    def against(self, others: Self) -> Floats:
        """Their covariances with other marks, ``(m, m′)``."""

    def field(self, weights: Vector) -> Field: ...


def marks_in(space: Space, feedback: Feedback) -> Marks:
    """All marks, as ``space`` sees them."""
    if space.terms is None:
        return PointMarks(space, feedback.mixture(space))
    from scipy.sparse import csr_array

    marks, places, weights = feedback.shares(space)
    shape = len(feedback.targets), len(places)
    mixing = csr_array((weights.astype(np.float32), (marks, np.arange(len(places)))), shape)
    return TermMarks(space.terms, mixing @ space.terms[places])


class PointMarks:
    """Marks among points, which :func:`kernel` compares."""

    def __init__(self, space: Space, mixture: Mixture) -> None:
        self.space, self.mixture = space, mixture

    def __getitem__(self, marks: Rows) -> Self:
        return type(self)(self.space, self.mixture[marks])

    def among(self, *, precise: bool) -> NDArray[np.floating]:
        if not (precise and self.mixture.weights is None):
            return self.against(self)
        points = self.mixture.points.astype(np.float64)
        return kernel(points, points)

    def against(self, others: Self) -> Floats:
        own, theirs = self.mixture.points, others.mixture.points
        covariances = np.empty((len(own), len(theirs)), np.float32)
        for block in chunks(len(own), block_size(len(theirs))):
            covariances[block] = kernel(own[block], theirs)
        mixed = others.mixture.mix(self.mixture.mix(covariances).T).T
        return np.ascontiguousarray(mixed, np.float32)

    def field(self, weights: Vector) -> PointField:
        field = RegionField if self.space.recipe.kind == "region" else PointField
        return field(self.space.points, self.mixture.points, self.mixture.spread(weights))


class PointField:
    def __init__(self, members: Floats, basis: Floats, weights: Floats) -> None:
        self._members, self._basis, self._weights = members, basis, weights

    def at(self, places: Rows) -> Floats:
        values = np.empty(len(places), np.float32)
        for block in chunks(len(places), block_size(len(self._basis))):
            values[block] = (
                kernel(self._members.take(places[block], 0), self._basis) @ self._weights
            )
        return values

    about = at

    def average(self) -> float:
        return float(self.at(typical(len(self._members))).mean())

    def roughly(self) -> Floats:
        values, trend = np.empty(len(self._members), np.float32), self.trend()

        def scan(start: int, stop: int) -> None:
            np.matmul(self._members[start:stop], trend, out=values[start:stop])

        parallel.split(scan, len(values), grain=_SCANNED // len(trend))
        return values

    def trend(self) -> Floats:
        """The direction in which the linear term grows."""
        return np.asarray(self._weights @ self._basis)


class RegionField(PointField):
    """Regions are many, so each is scored exactly at most once, and most only along the trend."""

    def __init__(self, members: Floats, basis: Floats, weights: Floats) -> None:
        super().__init__(members, basis, weights)
        self._known = np.full(len(members), np.nan, np.float32)
        self._scanned: Floats | None = None

    def at(self, places: Rows) -> Floats:
        new = places[np.isnan(self._known[places])]
        self._known[new] = super().at(new)
        return self._known[places]

    def about(self, places: Rows) -> Floats:
        slope, offset = self._line
        if self._scanned is None:
            return np.asarray(self._members.take(places, 0) @ (slope * self.trend()) + offset)
        return np.asarray(slope * self._scanned.take(places) + offset)

    def roughly(self) -> Floats:
        self._scanned = super().roughly()
        return self._scanned

    @cached_property
    def _line(self) -> tuple[float, float]:
        """The local term mostly rises along the trend too, by a factor that a sample tells."""
        some, trend = typical(len(self._members)), self.trend()
        exact, linear = self.at(some), self._members[some] @ trend
        centred = linear - linear.mean()
        slope = max(float(centred @ exact / (centred @ centred + 1e-12)), 1)
        return slope, float(exact.mean() - slope * linear.mean())


class TermMarks:
    """Marks among rows of terms, which the cosine compares. One with none is like no other."""

    def __init__(self, members: Sparse, terms: Sparse) -> None:
        self._members, self._terms = members, terms

    def __getitem__(self, marks: Rows) -> Self:
        return type(self)(self._members, self._terms[marks])

    def among(self, *, precise: bool) -> NDArray[np.floating]:
        covariances = self.against(self)
        np.fill_diagonal(covariances, 1)
        return covariances

    def against(self, others: Self) -> Floats:
        from scipy.sparse import csr_array

        # A product's cost grows with the number of columns, and few of a million are in use.
        first, second = self._terms, others._terms
        used, columns = np.unique(np.append(first.indices, second.indices), return_inverse=True)
        first, second = (
            csr_array((terms.data, own, terms.indptr), (terms.shape[0], len(used) + 1))
            for terms, own in zip((first, second), np.split(columns, [first.nnz]), strict=True)
        )
        return np.asarray((first @ second.T).toarray(), np.float32)

    def field(self, weights: Vector) -> TermField:
        return TermField(self._members, self._terms.T @ weights.astype(np.float32))


class TermField:
    def __init__(self, members: Sparse, direction: Floats) -> None:
        self._members, self._direction = members, direction

    def at(self, places: Rows) -> Floats:
        if 4 * len(places) > self._members.shape[0]:  # Copying the rows would take longer.
            return self.roughly()[places]
        return np.asarray(self._members[places] @ self._direction)

    about = at

    def average(self) -> float:
        return 0

    def roughly(self) -> Floats:
        return np.asarray(self._members @ self._direction)


def block_size(marks: int) -> int:
    """How many objects to compare with so many marks at a time."""
    return max(128, _BLOCK // (marks + 1))
