"""The default ranker: Gaussian-process regression of the marks.

The covariance of two items whose points in feature ``f`` are ``x`` and ``x′`` is

    c + Σ_f w_f · (exp(−‖x − x′‖) + x·x′)

The first term follows local clusters and the second a trend through the whole space. The constant
stands for the unknown share of relevant items, and the evidence chooses the weights. A text gives
the prior mean, times a factor that the marks can lower.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.generation import Space
from warmer.maps.cells import Cells
from warmer.maps.rows import chunks
from warmer.search.calibration import TrackRecord
from warmer.search.evidence import fit_weights
from warmer.search.feedback import Feedback
from warmer.search.order import highest
from warmer.search.shortlist import Guide

Float = TypeVar("Float", np.float32, np.float64)
Vector = NDArray[np.float64]

_NOISE = 0.02
_CONSTANT = 0.1
_DOUBT_OF_WORDS = 0.25  # The variance of the factor on a text's hints.
_LEAST_PRIOR = 1 / 200  # Of the greatest. From there, a few pages of marks can raise any feature.
# So many marks settle the weights; more would only cost cubic time.
_MARKS_FOR_WEIGHTS = 160
# Past the last of these sizes, the marks to regress are gathered in these steps.
_ACTIVE = (280, 400)
_GUIDING_MARKS = 16
_BLOCK = 2**16  # Covariances computed at a time, so that they stay in the processor's cache.


class GaussianProcess:
    """The posterior mean of relevance."""

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None:
        self._spaces, self._words, self._targets = spaces, feedback.words, feedback.targets
        self._points = [feedback.points(space) for space in spaces]
        self._hints = feedback.hints()
        everything = np.arange(len(self._targets))

        few = np.sort(_balanced(self._targets))
        kernels = np.stack(self._kernels(few))
        priors = np.array([space.recipe.prior for space in spaces], np.float64)
        priors = np.maximum(priors, _LEAST_PRIOR * priors.max())
        surprises = (self._targets - self._hints)[few]
        self.weights = fit_weights(kernels, self._rest(few), surprises, priors)

        if len(few) < len(everything) <= _ACTIVE[-1]:
            held_out = self._regress(everything, self._kernels(everything))
        else:
            held_out = self._regress(few, kernels)
        # Of thousands of marks, most follow from the others. Those that do not are taken in.
        for size in _ACTIVE if len(everything) > _ACTIVE[-1] else ():
            errors = np.abs(held_out - self._targets)
            errors[self._active] = np.inf
            active = np.sort(highest(errors, size))
            held_out = self._regress(active, self._kernels(active))
        self.record = TrackRecord(held_out, self._targets, feedback.has_lead)
        """How well each mark follows from the others."""

    def scores(self, rows: NDArray[np.int64]) -> Vector:
        """The expected mark of each item: near 1 for a relevant one, near 0 for another."""
        hints = np.zeros(len(rows)) if self._words is None else self._words.hints[rows]
        return self._posterior([space.points for space in self._spaces], rows, hints)

    def guides(self, maps: Sequence[Cells]) -> list[Guide]:
        """The trend at each cell, and the cell's likeness to the nearest of some relevant marks.

        The second finds a few relevant items in a cell whose others were rejected.
        """
        wanted = np.flatnonzero(self._targets > 0)
        spread = np.linspace(0, len(wanted) - 1, min(len(wanted), _GUIDING_MARKS)).astype(int)
        trends, likenesses = [], []
        for cells, points, weight in zip(maps, self._points, self.weights, strict=True):
            trend = self._alpha.astype(np.float32) @ points[self._active]
            dots = np.vstack([trend, points[wanted[spread]]]) @ cells.centres.T
            trends.append(weight * dots[0])
            likenesses.append(weight * dots[1:].max(0, initial=-1))
        return [trends, likenesses]

    def _kernels(self, marks: NDArray[np.intp]) -> list[Vector]:
        exact = (points[marks].astype(np.float64) for points in self._points)
        return [kernel(points, points) for points in exact]

    def _rest(self, marks: NDArray[np.intp]) -> Vector:
        words = _DOUBT_OF_WORDS * np.outer(self._hints[marks], self._hints[marks])
        return _NOISE * np.eye(len(marks)) + _CONSTANT + words

    def _regress(self, active: NDArray[np.intp], kernels: Sequence[Vector] | Vector) -> Vector:
        """Condition on these marks. Returns the score that every mark gets from the others."""
        precision = np.linalg.inv(np.tensordot(self.weights, kernels, 1) + self._rest(active))
        self._active, self._alpha = active, precision @ (self._targets - self._hints)[active]
        held_out = np.empty(len(self._targets))
        held_out[active] = self._targets[active] - self._alpha / precision.diagonal()
        others = np.delete(np.arange(len(held_out)), active)
        held_out[others] = self._posterior(self._points, others, self._hints[others])
        return held_out

    def _posterior(
        self, points: Sequence[NDArray[np.float32]], rows: NDArray[np.intp], hints: Vector
    ) -> Vector:
        marked = [points[self._active] for points in self._points]
        alphas = np.outer(self.weights, self._alpha).astype(np.float32)
        trust = 1 + _DOUBT_OF_WORDS * self._hints[self._active] @ self._alpha
        mean = _CONSTANT * self._alpha.sum() + trust * hints
        step = max(128, _BLOCK // (len(self._alpha) + 1))

        def add(start: int, stop: int) -> None:
            for block in chunks(stop - start, step):
                for items, marks, alpha in zip(points, marked, alphas, strict=True):
                    chosen = items.take(rows[start:stop][block], 0)
                    mean[start:stop][block] += kernel(chosen, marks) @ alpha

        parallel.split(add, len(rows), grain=step)
        return np.asarray(mean)


def kernel(first: NDArray[Float], second: NDArray[Float]) -> NDArray[Float]:
    """One feature's covariances ``(n, m)`` between points of unit length."""
    dots: NDArray[Float] = first @ second.T
    local = np.abs(2 - 2 * dots)  # The squared distance, which rounding can take below 0.
    np.exp(np.negative(np.sqrt(local, out=local), out=local), out=local)
    dots += local
    return dots


def _balanced(targets: Vector) -> NDArray[np.intp]:
    """The latest marks, as evenly split between wanted and unwanted as they allow."""
    wanted = targets[::-1] > 0
    age_among_like = np.where(wanted, np.cumsum(wanted), np.cumsum(~wanted))[::-1]
    return np.argsort(age_among_like, kind="stable")[:_MARKS_FOR_WEIGHTS]
