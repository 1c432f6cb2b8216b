"""The default ranker: Gaussian-process regression of the marks.

The covariance of two items whose points in feature ``f`` are ``x`` and ``x′`` is

    c + Σ_f w_f · (exp(−‖x − x′‖) + x·x′)

The first term follows local clusters and the second a trend through the whole space. The constant
stands for the unknown share of relevant items, and the evidence chooses the weights. A text gives
the prior mean, times a factor that the marks can lower.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.generation import Space
from warmer.maps.cells import Cells
from warmer.search.calibration import TrackRecord
from warmer.search.evidence import fit_weights
from warmer.search.feedback import Feedback
from warmer.search.order import highest
from warmer.search.shortlist import Guide

Float = TypeVar("Float", np.float32, np.float64)
Vector = NDArray[np.float64]
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_NOISE = 0.02
_CONSTANT = 0.1
_DOUBT_OF_WORDS = 0.25  # The variance of the factor on a text's hints.
_LEAST_PRIOR = 1 / 200  # Of the greatest. From there, a few pages of marks can raise any feature.
# So many marks settle the weights; more would only cost cubic time.
_MARKS_FOR_WEIGHTS = 160
# Of more marks than this, those are left out that follow most clearly from the rest.
_BASIS = 1000
_GUIDING_MARKS = 14
_BLOCK = 2**16  # Covariances computed at a time, so that they stay in the processor's cache.


class GaussianProcess:
    """The posterior mean of relevance."""

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None:
        self._spaces, self._words, self._targets = spaces, feedback.words, feedback.targets
        self._points = [feedback.points(space) for space in spaces]
        self._hints = feedback.hints()
        surprises = self._targets - self._hints
        few = _balanced(self._targets, _MARKS_FOR_WEIGHTS)
        precise = (points[few].astype(np.float64) for points in self._points)
        kernels = np.stack([kernel(points, points) for points in precise])
        priors = np.array([space.recipe.prior for space in spaces], np.float64)
        priors = np.maximum(priors, _LEAST_PRIOR * priors.max())
        rest = self._rest(few)
        self.weights = fit_weights(kernels, rest, surprises[few], priors)

        self._basis = few
        precision = np.linalg.inv(np.tensordot(self.weights, kernels, 1) + rest)
        self._alpha = precision @ surprises[few]
        # Each mark's score when the others predict it.
        held_out = np.empty(len(surprises))
        held_out[few] = self._targets[few] - self._alpha / precision.diagonal()
        if len(few) < len(surprises):
            others = np.delete(np.arange(len(surprises)), few)
            held_out[others] = self._posterior(self._points, others, self._hints[others])
            shortfalls = (held_out - self._targets) * np.where(self._targets > 0, -1, 1)
            shortfalls[few] = np.inf
            self._basis = np.sort(highest(shortfalls, _BASIS))
            self._alpha, diagonal = _solve(self._covariances(), surprises[self._basis])
            held_out[self._basis] = self._targets[self._basis] - self._alpha / diagonal
        self.record = TrackRecord(held_out, self._targets, feedback.has_lead)
        """How well each mark follows from the others."""

    def scores(self, rows: NDArray[np.int64]) -> Vector:
        """The expected mark of each item: near 1 for a relevant one, near 0 for another."""
        hints = np.zeros(len(rows)) if self._words is None else self._words.hints[rows]
        return self._posterior([space.points for space in self._spaces], rows, hints)

    def guides(self, maps: Sequence[Cells]) -> list[Guide]:
        """The trend at each cell, and its nearness to the relevant marks: to their mean and to one.

        The second finds a class that is too rare to have cells of its own. Its items lie in the
        cells nearest to it, among many that are rejected.
        """
        wanted = np.flatnonzero(self._targets > 0)
        some = _evenly(wanted, _GUIDING_MARKS)
        trends, likenesses = [], []
        for cells, points, weight in zip(maps, self._points, self.weights, strict=True):
            trend = self._alpha.astype(np.float32) @ points[self._basis]
            centre = points[wanted].sum(0) / max(len(wanted), 1)
            dots = np.vstack([trend, centre, points[some]]) @ cells.centres.T
            nearness = dots[1:] - cells.half_squares
            trends.append(weight * dots[0])
            likenesses.append(weight * (2 * nearness[0] + nearness.max(0)))
        return [trends, likenesses]

    def _rest(self, marks: Indices) -> Vector:
        """The covariance of these marks that comes from no feature."""
        rest = _CONSTANT + np.outer(_DOUBT_OF_WORDS * self._hints[marks], self._hints[marks])
        rest[np.diag_indices_from(rest)] += _NOISE
        return rest

    def _covariances(self) -> Vector:
        total = self._rest(self._basis)

        def add(block: slice, position: int, covariances: Floats) -> None:
            total[block] += np.float32(self.weights[position]) * covariances

        self._sweep(self._points, self._basis, add)
        return total

    def _posterior(self, points: Sequence[Floats], rows: Indices, hints: Vector) -> Vector:
        trust = 1 + _DOUBT_OF_WORDS * self._hints[self._basis] @ self._alpha
        mean = np.asarray(_CONSTANT * self._alpha.sum() + trust * hints)
        alphas = np.outer(self.weights, self._alpha).astype(np.float32)

        def add(block: slice, position: int, covariances: Floats) -> None:
            mean[block] += covariances @ alphas[position]

        self._sweep(points, rows, add)
        return mean

    def _sweep(
        self,
        points: Sequence[Floats],
        rows: Indices,
        take: Callable[[slice, int, Floats], None],
    ) -> None:
        """Hand ``take`` each feature's covariances with the basis, for each block of ``rows``."""
        marked = [marks[self._basis] for marks in self._points]
        step = max(128, _BLOCK // (len(self._basis) + 1))

        def run(start: int, stop: int) -> None:
            for first in range(start, stop, step):
                block = slice(first, min(first + step, stop))
                for position, (items, marks) in enumerate(zip(points, marked, strict=True)):
                    take(block, position, kernel(items.take(rows[block], 0), marks))

        parallel.split(run, len(rows), grain=step)


def kernel(first: NDArray[Float], second: NDArray[Float]) -> NDArray[Float]:
    """One feature's covariances ``(n, m)`` between points of unit length."""
    dots: NDArray[Float] = first @ second.T
    local = np.abs(2 - 2 * dots)  # The squared distance, which rounding can take below 0.
    np.exp(np.negative(np.sqrt(local, out=local), out=local), out=local)
    dots += local
    return dots


def _solve(covariances: Vector, targets: Vector) -> tuple[Vector, Vector]:
    """The inverse's product with ``targets``, and its diagonal, at a third of its cost."""
    from scipy.linalg.lapack import dpotrf, dtrtri  # Too slow to import for the first few pages.

    factor = dpotrf(covariances.T, lower=True, overwrite_a=True)[0]
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]
    return root @ targets @ root, np.einsum("ij,ij->j", root, root)


def _balanced(targets: Vector, count: int) -> Indices:
    """At most ``count`` marks in order, as evenly split between wanted and unwanted as can be."""
    wanted, unwanted = np.flatnonzero(targets > 0), np.flatnonzero(targets == 0)
    wanted = _evenly(wanted, max(count // 2, count - len(unwanted)))
    return np.sort(np.append(wanted, _evenly(unwanted, count - len(wanted))))


def _evenly(marks: Indices, count: int) -> Indices:
    """At most ``count`` of them, from all stages of the search."""
    count = min(count, len(marks))
    return marks[np.arange(count) * len(marks) // max(count, 1)]
