"""The default ranker: Gaussian-process regression of the marks.

The covariance of two items whose points in feature ``f`` are ``x`` and ``x′`` is

    c + Σ_f w_f · (exp(−‖x − x′‖) + x·x′)

The first term follows local clusters and the second a trend through the whole space. The constant
stands for the unknown share of relevant items, and the evidence chooses the weights.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.generation import Space
from warmer.maps.rows import chunks
from warmer.search.calibration import probabilities
from warmer.search.evidence import fit_weights
from warmer.search.feedback import Feedback

Float = TypeVar("Float", np.float32, np.float64)

_NOISE = 0.02
_CONSTANT = 0.1
# So many marks settle the weights; more would only cost cubic time. All marks are regressed.
_MARKS_FOR_WEIGHTS = 160
_BLOCK = 2**17  # Covariances computed at a time, so that they stay in the processor's cache.


class GaussianProcess:
    """The posterior mean of relevance."""

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None:
        self._spaces, self._targets = spaces, feedback.targets
        self._marked = [feedback.points(space) for space in spaces]
        exact = [points.astype(np.float64) for points in self._marked]
        rest = _NOISE * np.eye(len(self._targets)) + _CONSTANT

        few = _balanced(self._targets)
        kernels = np.stack([kernel(points[few], points[few]) for points in exact])
        priors = np.array([space.recipe.prior for space in spaces], np.float64)
        self.weights = fit_weights(kernels, rest[np.ix_(few, few)], self._targets[few], priors)

        terms = (w * kernel(points, points) for w, points in zip(self.weights, exact, strict=True))
        precision = np.linalg.inv(sum(terms, rest))
        self._alpha = precision @ self._targets
        self._left_out = self._targets - self._alpha / precision.diagonal()

    def scores(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """The expected mark of each item: near 1 for a relevant one, near 0 for another."""
        blocks = chunks(len(rows), max(256, _BLOCK // (len(self._alpha) + 1)))
        return np.concatenate([[], *parallel.each(self._posterior, (rows[b] for b in blocks))])

    def probabilities(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """The chance that each item is relevant, from how well each mark follows from the rest."""
        return probabilities(self.scores(rows), self._left_out, self._targets)

    def _posterior(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        mean = np.full(len(rows), _CONSTANT * self._alpha.sum())
        alpha = self._alpha.astype(np.float32)
        for space, marked, weight in zip(self._spaces, self._marked, self.weights, strict=True):
            mean += weight * (kernel(space.points.take(rows, 0), marked) @ alpha)
        return mean


def kernel(first: NDArray[Float], second: NDArray[Float]) -> NDArray[Float]:
    """One feature's covariances ``(n, m)`` between points of unit length."""
    dots: NDArray[Float] = first @ second.T
    local = np.abs(2 - 2 * dots)  # The squared distance, which rounding can take below 0.
    np.exp(np.negative(np.sqrt(local, out=local), out=local), out=local)
    dots += local
    return dots


def _balanced(targets: NDArray[np.float64]) -> NDArray[np.intp]:
    """The latest marks, as evenly split between wanted and unwanted as they allow."""
    wanted = targets[::-1] > 0
    age_among_like = np.where(wanted, np.cumsum(wanted), np.cumsum(~wanted))[::-1]
    return np.argsort(age_among_like, kind="stable")[:_MARKS_FOR_WEIGHTS]
