"""Finds the pieces and the noise together, since each can be measured only given the other."""

from dataclasses import dataclass

import numpy as np

from warmer.analysis.changes import Indices, Reals
from warmer.analysis.changes.cleaning import spread
from warmer.analysis.changes.partition import cheapest_cuts, contrasts, moments

_GRID = 512  # Evenly spaced candidates, for changes of slope. In a shorter series, every sample.
_MOST_ROUNDS = 12
_SHORTEST_END = 3  # Fewer samples at either end are outliers, not a level.


@dataclass(frozen=True, eq=False)
class Noise:
    """First-order autoregressive noise.

    Attributes:
        variance: ``(columns,)``, of the innovations.
        memory: ``(columns,)``, φ, the correlation of neighbouring samples.
        overlap: How many columns tell the same story, from 1 if their noise is independent.
        floor: The least long-run variance to believe.
    """

    variance: Reals
    memory: Reals
    overlap: float = 1.0
    floor: Reals | float = 0.0

    def weights(self, n: int) -> Reals:
        """One over the long-run variance, which says how far the mean of many samples strays."""
        # Memory that lasts for much of the series cannot be told from its changes.
        memory = np.minimum(self.memory, max(1 - 4 / np.sqrt(n), 0))
        long_run = np.maximum(self.variance / (1 - memory) ** 2, self.floor)
        return np.asarray(1 / (long_run * self.overlap))

    def slope_gain(self, n: int) -> Reals:
        """The squared error that a piece's slope must save."""
        return np.asarray(np.log(n) / self.weights(n))


@dataclass(frozen=True, eq=False)
class Pieces:
    """A partition, with the noise that it leaves and its information criterion."""

    bounds: Indices
    noise: Noise
    criterion: float


@dataclass(frozen=True, eq=False)
class _Series:
    """The data, and what is known about each column whatever the partition."""

    x: Reals
    values: Reals
    contrasts: Reals
    least_variance: Reals
    variance: Reals
    least_memory: Reals


def search(x: Reals, values: Reals, least_variance: Reals) -> Pieces:
    """The partition whose penalty agrees with the noise that it leaves.

    Steps pass for correlated noise and the other way round, so there may be two such partitions.
    The search starts from either view, and keeps the end that explains the data better.
    """
    n = len(x)
    lag1, lag2 = np.array([_lag_variances(column) for column in values]).T
    lag1 = np.maximum(lag1, least_variance)
    memory = np.clip(lag2 / lag1 - 1, 0, 1)
    white, correlated = Noise(lag1, 0 * memory), Noise(lag1 * (1 + memory), memory)
    steps = np.array([contrasts(column) for column in values])
    totals = moments(x, values, np.array([0, n]))[0]
    series = _Series(
        x, values, steps, least_variance, totals[:, 5] / totals[:, 0], memory - 2 / np.sqrt(n)
    )
    # In a long series the first estimate of the memory is good enough to go by.
    starts = [correlated] if n > 20_000 else [correlated, white]
    return min((_settle(series, noise) for noise in starts), key=lambda pieces: pieces.criterion)


def slopes(summed: Reals, least_gain: Reals) -> Reals:
    """``(columns, pieces)`` from moments: 0 unless it saves its column's ``least_gain``."""
    xx, xy = summed.T[3:5]
    found: Reals = np.divide(xy, xx, np.zeros_like(xy), where=xy**2 > least_gain[:, None] * xx)
    return found


def lines(x: Reals, values: Reals, bounds: Indices, least_gain: Reals) -> tuple[Reals, Indices]:
    """The pieces' fitted values, ``(columns, n)``, and how many of each column's pieces slope."""
    summed, lengths = moments(x, values, bounds), np.diff(bounds)
    rates = slopes(summed, least_gain)
    fitted = np.repeat(summed.T[2] - rates * summed.T[1], lengths, axis=1)
    if rates.any():
        fitted += np.repeat(rates, lengths, axis=1) * x
    return fitted, np.count_nonzero(rates, axis=1)


def _lag_variances(column: Reals) -> list[float]:
    """Half the variance of differences one and two apart, which few steps do not disturb."""
    known = column[~np.isnan(column)]
    return [spread(known[lag:] - known[:-lag]) ** 2 / 2 for lag in (1, 2)]


def _settle(series: _Series, noise: Noise) -> Pieces:
    x, values = series.x, series.values
    columns, n = values.shape
    bounds = np.array([0, n])
    for _ in range(_MOST_ROUNDS):
        # Where changes are many, one more is less of a surprise.
        rarity = max(np.log(n / (len(bounds) - 1)), min(np.log(n), 5))
        change_cost, weights = (2.5 + columns / 2) * rarity, noise.weights(n)
        proposed = weights @ series.contrasts > 1.5 * rarity
        proposed[:: n // _GRID + 1] = True
        proposed[1:_SHORTEST_END] = proposed[1 - _SHORTEST_END :] = False
        candidates = np.append(np.flatnonzero(proposed), n)
        previous = cheapest_cuts(moments(x, values, candidates), weights, change_cost, np.log(n))
        cuts = [len(candidates) - 1]
        while cuts[-1]:
            cuts.append(previous[cuts[-1]])
        found = candidates[cuts[::-1]]
        fitted, sloping = lines(x, values, found, noise.slope_gain(n))
        parameters = len(found) - 1 + sloping
        noise = _noise_of(values - fitted, parameters + len(found) - 2, series)
        # The penalty depends on the logarithm of the count, so a few more or less do not matter.
        settled = abs(len(found) - len(bounds)) <= 0.1 * len(found)
        bounds = found
        if settled and np.allclose(noise.weights(n), weights, rtol=0.05, atol=0):
            break
    misfit = np.count_nonzero(~np.isnan(values), axis=1) @ np.log(noise.variance)
    return Pieces(bounds, noise, misfit + np.log(n) * (parameters.sum() + len(bounds)))


def _noise_of(residuals: Reals, parameters: Indices, series: _Series) -> Noise:
    least_variance = series.least_variance
    missing = np.isnan(residuals)
    counts = residuals.shape[1] - np.count_nonzero(missing, axis=1)
    residuals[missing] = 0
    products = np.einsum("an,bn->ab", residuals, residuals)
    power = np.maximum(np.diag(products), counts * least_variance)
    packed = [r[~gone] if gone.any() else r for r, gone in zip(residuals, missing, strict=True)]
    memory = np.maximum([np.einsum("n,n", r[1:], r[:-1]) for r in packed] / power, 0)
    variance = power * (1 - memory**2) / np.maximum(counts - parameters, 1)
    # Every fitted parameter takes some of the noise's memory with it.
    memory = np.minimum(memory + (1 + 3 * memory) * parameters / counts, 1)
    overlap = np.linalg.eigvalsh(products / np.sqrt(np.outer(power, power)))[-1]
    # Enough pieces will fit a wandering series closely. Unless its noise is white, a change must
    # therefore also stand out against the range of the whole.
    wandering = np.clip((np.maximum(memory, series.least_memory) - 0.2) / 0.3, 0, 1) ** 2
    floor = wandering * 10 * series.variance / counts
    return Noise(np.maximum(variance, least_variance), memory, max(float(overlap), 1.0), floor)
