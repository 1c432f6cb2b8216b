"""The five covariance functions of the paper's Table I, and regression with each at fixed settings.

Positions run from 0 to 1. A kernel's overall scale is left out, since its best value has a closed
form, so the data's covariance is ``k(x, x′) + noise·I``.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

from warmer.diffusion import Floats
from warmer.jit import kernel as compiled


class Kernel(Protocol):
    """``x`` is sorted, and ``shape`` holds the settings that ``names`` lists."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def misfit(self, x: Floats, y: Floats, shape: Floats, noise: float) -> tuple[float, float]:
        """``yᵀC⁻¹y`` and ``ln det C``."""

    def posterior(
        self, x: Floats, y: Floats, shape: Floats, noise: float, at: Floats
    ) -> tuple[Floats, Floats]:
        """The mean and variance at the positions ``at``."""


@dataclass(frozen=True)
class Dense:
    """Any covariance function, in cubic time."""

    names: tuple[str, ...]
    covariance: Callable[[Floats, Floats, Floats], Floats]

    def misfit(self, x: Floats, y: Floats, shape: Floats, noise: float) -> tuple[float, float]:
        root = self._root(x, shape, noise)
        white = linalg.solve_triangular(root, y, lower=True, check_finite=False)
        return float(white @ white), 2 * float(np.log(root.diagonal()).sum())

    def posterior(
        self, x: Floats, y: Floats, shape: Floats, noise: float, at: Floats
    ) -> tuple[Floats, Floats]:
        root = self._root(x, shape, noise)
        white = linalg.solve_triangular(root, y, lower=True)
        means, variances = [], []
        for part in np.array_split(at, 1 + len(at) // 2048):
            cross = linalg.solve_triangular(
                root, self.covariance(x[:, None], part, shape), lower=True
            )
            means.append(white @ cross)
            variances.append(self.covariance(part, part, shape) - np.square(cross).sum(axis=0))
        return np.concatenate(means), np.concatenate(variances)

    def _root(self, x: Floats, shape: Floats, noise: float) -> Floats:
        matrix = self.covariance(x[:, None], x, shape)
        matrix.flat[:: len(x) + 1] += noise
        root: Floats = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        return root


@dataclass(frozen=True)
class Markov:
    """A first-order Markov process plus a random straight line, in linear time.

    Attributes:
        transition: From the gaps between positions, how much of the state each keeps, how much
            variance it adds, and the variance at the start.
        line: The covariance of the line's intercept and slope, which need not be definite.
    """

    names: tuple[str, ...]
    transition: Callable[[Floats, Floats], tuple[Floats, Floats, float]]
    line: Callable[[Floats], list[list[float]]] | None = None

    def misfit(self, x: Floats, y: Floats, shape: Floats, noise: float) -> tuple[float, float]:
        products, log_determinant, _, _ = self._filter(x, y, shape, noise, smooth=False)
        if self.line is None:
            return float(products[0, 0]), log_determinant
        spread, log_ratio = self._line_posterior(products, shape)
        explained = products[0, 1:] @ spread @ products[0, 1:]
        return float(products[0, 0] - explained), log_determinant + log_ratio

    def posterior(
        self, x: Floats, y: Floats, shape: Floats, noise: float, at: Floats
    ) -> tuple[Floats, Floats]:
        # The line's kernels hold only between the ends. Past them the motion just wanders on.
        inside = at if self.line is None else at.clip(0, 1)
        order = np.argsort(np.r_[x, inside], kind="stable")
        merged, values = np.r_[x, inside][order], np.r_[y, np.full(len(at), np.nan)][order]
        products, _, means, variances = self._filter(merged, values, shape, noise, smooth=True)
        wanted = np.argsort(order)[len(x) :]
        mean, variance = means[0, wanted], variances[wanted]
        if self.line is not None:
            spread, _ = self._line_posterior(products, shape)
            rest = np.stack([np.ones(len(at)), inside]) - means[1:, wanted]
            mean += products[0, 1:] @ spread @ rest
            variance += (rest * (spread @ rest)).sum(axis=0)
            variance += self.transition(np.abs(at - inside), shape)[1]
        return mean, variance

    def _filter(
        self, x: Floats, y: Floats, shape: Floats, noise: float, *, smooth: bool
    ) -> tuple[Floats, float, Floats, Floats]:
        columns = y[None] if self.line is None else np.stack([y, np.ones(len(x)), x])
        return _kalman(columns, *self.transition(np.diff(x, append=x[-1]), shape), noise, smooth)

    def _line_posterior(self, products: Floats, shape: Floats) -> tuple[Floats, float]:
        assert self.line is not None
        prior = np.array(self.line(shape))
        ratio = np.eye(2) + prior @ products[1:, 1:]
        return np.linalg.solve(ratio, prior), float(np.linalg.slogdet(ratio)[1])


@compiled
def _kalman(
    columns: Floats, kept: Floats, added: Floats, variance: float, noise: float, smooth: bool
) -> tuple[Floats, float, Floats, Floats]:
    """Filter each row of ``columns``, skipping samples at which the first is NaN.

    Returns their products under ``C⁻¹``, ``ln det C`` and, if asked, smoothed means and variances.
    """
    count, length = columns.shape
    stored = length if smooth else 0
    means, variances = np.empty((count, stored)), np.empty(stored)
    products, state, innovation = np.zeros((count, count)), np.zeros(count), np.zeros(count)
    log, product = 0.0, 1.0
    for i in range(length):
        if not math.isnan(columns[0, i]):
            inverse = 1 / (variance + noise)
            product *= variance + noise
            if not 1e-200 < product < 1e200:
                log, product = log + math.log(product), 1.0
            for a in range(count):
                innovation[a] = columns[a, i] - state[a]
                state[a] += variance * inverse * innovation[a]
            for a in range(count):
                for b in range(count):
                    products[a, b] += innovation[a] * innovation[b] * inverse
            variance *= noise * inverse
        for a in range(count):
            if smooth:
                means[a, i], variances[i] = state[a], variance
            state[a] *= kept[i]
        variance = kept[i] ** 2 * variance + added[i]
    for i in range(stored - 2, -1, -1):
        ahead = kept[i] ** 2 * variances[i] + added[i]
        gain = kept[i] * variances[i] / ahead if ahead > 0 else 0.0
        for a in range(count):
            means[a, i] += gain * (means[a, i + 1] - kept[i] * means[a, i])
        variances[i] += gain**2 * (variances[i + 1] - ahead)
    return products, log + math.log(product), means, variances


def _gaussian(a: Floats, b: Floats, shape: Floats) -> Floats:
    # Cut off well short of subnormal numbers, which make the factorisation crawl.
    exponent = -0.5 * np.square(shape[0] * (a - b))
    return np.where(exponent > -40, np.exp(exponent.clip(-40)), 0.0)


def _neural(a: Floats, b: Floats, shape: Floats) -> Floats:
    """Williams' limit of a wide network of error functions."""

    def product(p: Floats, q: Floats) -> Floats:
        value: Floats = 2 * (shape[1] ** 2 + shape[0] ** 2 * (p - 0.5) * (q - 0.5))
        return value

    cosine = product(a, b) / np.sqrt((1 + product(a, a)) * (1 + product(b, b)))
    covariance: Floats = 2 / np.pi * np.arcsin(cosine.clip(-1, 1))
    return covariance


def _decay(gaps: Floats, shape: Floats) -> tuple[Floats, Floats, float]:
    lost = -np.expm1(-shape[0] * gaps)
    return 1 - lost, lost * (2 - lost), 1.0


def _wander(rate: float) -> Callable[[Floats, Floats], tuple[Floats, Floats, float]]:
    return lambda gaps, shape: (np.ones_like(gaps), rate * shape[0] * gaps, 0.0)


KERNELS: dict[str, Kernel] = {
    # exp(−(θ₁·d)²/2) and exp(−θ₁·d), for d = |x − x′|
    "gaussian": Dense(("rate",), _gaussian),
    "laplacian": Markov(("rate",), _decay),
    # 1 + θ₁·min(x, x′)
    "brownian": Markov(("rate",), _wander(1), lambda _: [[1, 0], [0, 0]]),
    # 1 + θ₁ − 2θ₁·d, which is 4θ₁·min(x, x′) + 1 + θ₁ − 2θ₁(x + x′)
    "step": Markov(("rate",), _wander(4), lambda s: [[1 + s[0], -2 * s[0]], [-2 * s[0], 0]]),
    "neural": Dense(("rate", "bias"), _neural),
}
