"""The noise's power, from each block's power at low and at high orders."""

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats

_FLATTEST = 0.15  # The share of blocks that always counts as flat.
_BINS = 12


def spikes(brightness: Floats, high: Floats) -> NDArray[np.bool_]:
    """The blocks that hold a hot pixel, a bead or a star, which would pass for photon noise.

    They are far rougher than most. Photons that rough would also make a block that much brighter.
    """
    rough: NDArray[np.bool_] = high > 6 * np.median(high)
    return rough & (high > np.square(brightness - np.median(brightness)))


def flat_power(low: Floats, high: Floats) -> tuple[float, NDArray[np.bool_]]:
    """The mean high power of the flattest blocks and all that look like pure noise, and which."""
    rank = int(_FLATTEST * len(low))
    flat = low <= np.partition(low, rank)[rank]
    for _ in range(2):
        flat |= low <= 1.2 * high[flat].mean()
    return float(high[flat].mean()), flat


def variance_line(
    brightness: Floats, low: Floats, high: Floats, freedom: int
) -> tuple[float, float] | None:
    """The intercept and slope of variance against brightness, if a constant fits clearly worse."""
    if (count := min(len(brightness) // 20, _BINS)) < 5:
        return None
    # Bins go by their share of the noise, because a few bright blocks may hold most of it.
    order = np.argsort(brightness, kind="stable")
    shares = np.sin(np.linspace(0, np.pi / 2, count + 1)[1:-1]) ** 2
    mass = np.cumsum(high[order] + 0.2 * high.mean())
    cuts = np.searchsorted(mass, shares * mass[-1]).clip(
        8 * np.arange(1, count), len(order) - 8 * np.arange(count - 1, 0, -1)
    )
    spread = np.arange(count - 1) * 8
    bins = np.split(order, np.maximum.accumulate(cuts - spread) + spread)
    levels, variances, counts = np.empty((3, count))
    for i, members in enumerate(bins):
        variances[i], flat = flat_power(low[members], high[members])
        levels[i], counts[i] = brightness[members][flat].mean(), flat.sum()
    if not np.median(variances) > 0 or not np.ptp(levels):
        return None

    # Overlapping blocks share samples, and no line is exact.
    error = np.sqrt(8 / (freedom * counts) + 0.05**2)
    # Errors are relative, except in bins too dark to matter, where counts are a few photons.
    pedestal = 0.2 * variances.mean()
    design = np.stack([np.ones(count), levels], axis=1)
    fitted = variances
    for _ in range(4):
        weights = 1 / (error * (fitted + pedestal))
        line = np.linalg.lstsq(design * weights[:, None], variances * weights)[0]
        fitted = np.maximum(design @ line, 0)
    measured = np.log(variances + pedestal)
    misfit, flat_misfit = (
        np.sum(((measured - model) / error) ** 2)
        for model in (np.log(fitted + pedestal), np.average(measured, weights=error**-2))
    )
    if line[0] <= 0 or flat_misfit < max(4 * misfit, misfit + 25):
        return None
    return float(line[0]), float(line[1])
