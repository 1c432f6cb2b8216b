"""Ordinary Gaussian-process regression of a signal, with maximum-likelihood settings."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize

from warmer.diffusion import Floats
from warmer.diffusion.geometry import as_numbers, as_positions, has_missing
from warmer.errors import WarmerError, check_choice
from warmer.gp.kernels import KERNELS, Dense
from warmer.gp.uncertain import Uncertain

DENSE_LIMIT = 4000


@dataclass(frozen=True, eq=False)
class Regression(Uncertain):
    """A fitted Gaussian process. ``np.asarray`` gives its values.

    Attributes:
        kernel: The name of its covariance function.
        data: The observations as given.
        x: Their positions.
        amplitude: The root of the factor on the kernel, in the data's units.
        noise: The standard deviation of the noise.
        shape: The kernel's other settings, for positions scaled to run from 0 to 1.
        log_evidence: The log-probability of the data less their mean (Eq. 11).
        values: The posterior mean at each position, also where an observation is missing.
    """

    kernel: str
    data: NDArray[np.float64] = field(repr=False)
    x: NDArray[np.float64] = field(repr=False)
    amplitude: float
    noise: float
    shape: dict[str, float]
    log_evidence: float
    values: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", self.predict(self.x))

    def predict(self, x: ArrayLike) -> Floats:
        """The posterior mean at any positions."""
        return self._posterior(x)[0]

    def std(self, x: ArrayLike | None = None) -> Floats:
        """The posterior standard deviation of the noiseless signal, by default at the data."""
        return self._posterior(self.x if x is None else x)[1]

    def _posterior(self, x: ArrayLike) -> tuple[Floats, Floats]:
        at = as_positions(np.ravel(x), np.size(x))
        problem = _Problem.of(self.data, self.x)
        if not self.amplitude:
            return np.full(np.shape(x), problem.level), np.zeros(np.shape(x))
        mean, variance = KERNELS[self.kernel].posterior(
            problem.x,
            problem.y,
            np.array(list(self.shape.values())),
            (self.noise / self.amplitude) ** 2,
            (at - problem.origin) / problem.span,
        )
        std = self.amplitude * np.sqrt(variance.clip(0))
        return (problem.level + mean).reshape(np.shape(x)), std.reshape(np.shape(x))


@dataclass(frozen=True, eq=False)
class _Problem:
    """The known observations, sorted and centred, at positions from 0 to 1."""

    x: Floats
    y: Floats
    level: float
    origin: float
    span: float

    @classmethod
    def of(cls, y: Floats, x: Floats) -> _Problem:
        known = np.flatnonzero(~np.isnan(y))
        known = known[np.argsort(x[known], kind="stable")]
        x, y = x[known], y[known]
        level, span = float(y.mean() if np.ptp(y) else y[0]), float(x[-1] - x[0]) or 1.0
        return cls((x - x[0]) / span, y - level, level, float(x[0]), span)


def regress(y: ArrayLike, x: ArrayLike | None = None, *, kernel: str = "laplacian") -> Regression:
    """Fit a Gaussian process to a signal, choosing its settings and the noise by the evidence.

    Args:
        y: The observations. NaN is missing.
        x: Their positions, in any order. By default 0, 1, 2 and so on.
        kernel: ``laplacian``, ``brownian`` or ``step``, which take linear time; or ``gaussian`` or
            ``neural``, which take cubic time and at most 4,000 observations.

    Example:
        >>> x = np.linspace(0, 6, 400)
        >>> fit = regress(np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 400), x)
        >>> round(fit.noise, 1), fit.predict([np.pi / 2]).round(1)
        (0.1, array([1.]))
    """
    check_choice("kernel", kernel, KERNELS)
    data = as_numbers(y).astype(np.float64)
    if data.ndim != 1:
        raise WarmerError(f"regress() takes one signal, and these data have shape {data.shape}.")
    positions = as_positions(np.arange(len(data)) if x is None else x, len(data))
    count = len(data) - (int(np.isnan(data).sum()) if has_missing(data) else 0)
    if count < 3:
        raise WarmerError(f"regress() needs at least 3 observations, and there are {count}.")
    model = KERNELS[kernel]
    if isinstance(model, Dense) and count > DENSE_LIMIT:
        raise WarmerError(
            f"The {kernel} kernel takes cubic time, and at most {DENSE_LIMIT:,} observations, not "
            f"{count:,}. Use kernel='laplacian', 'brownian' or 'step', or warmer.denoise()."
        )
    problem = _Problem.of(data, positions)
    if not (spread := float(problem.y.std())):
        return Regression(kernel, data, positions, 0.0, 0.0, {}, math.inf)
    standard = problem.y / spread

    def fit(logs: Floats) -> tuple[float, float]:
        """The negative log-evidence per observation, at the best scale, and that scale."""
        try:
            misfit, log_determinant = model.misfit(
                problem.x, standard, np.exp(logs[1:]), math.exp(logs[0])
            )
        except np.linalg.LinAlgError:
            return math.inf, math.nan
        scale = max(misfit / count, 1e-300)
        return (math.log(2 * math.pi * scale) + 1 + log_determinant / count) / 2, scale

    def cost(logs: NDArray[np.float64]) -> float:
        return fit(logs)[0]

    # The evidence can have several peaks, so a coarse grid picks the one to climb.
    rates = np.linspace(0, math.log(count), 4)
    starts = [
        [noise, *[rate] * len(model.names)] for noise, rate in itertools.product([-5, -1, 2], rates)
    ]
    start = min(map(np.array, starts), key=cost)
    best = optimize.minimize(
        cost,
        start,
        method="Nelder-Mead",
        bounds=[(-20.0, 20.0)] + [(-8.0, math.log(count) + 8)] * len(model.names),
        options={
            "xatol": 0.05,
            "fatol": 1e-3 / count,
            "initial_simplex": start + np.eye(len(start) + 1, len(start)),
        },
    ).x
    least, scale = fit(best)
    amplitude = spread * math.sqrt(scale)
    shape = dict(zip(model.names, np.exp(best[1:]).tolist(), strict=True))
    noise, log_evidence = amplitude * math.exp(best[0] / 2), -count * (least + math.log(spread))
    return Regression(kernel, data, positions, amplitude, noise, shape, log_evidence)
