"""Measures noise from the data alone.

Small blocks are taken to the cosine basis. Their low frequencies say which blocks are flat, and
their high frequencies measure the noise there. White noise makes the two independent, so choosing
the flattest blocks does not bias the measurement.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from warmer.analysis.noise import LEAST_VARIANCE, Noise, colour_basis, intensity, mix
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame

_SIDE = 8
_MOST_BLOCKS = 4096
_FLATTEST = 0.15  # The share of blocks that always counts as flat.
_BINS = 12


def estimate_noise(frames: Sequence[Frame]) -> Noise:
    """The noise that all ``frames`` share. It is zero where none can be measured."""
    blocks, touching = _blocks(frames)
    colours = blocks.shape[1]
    if touching.sum() >= 0.95 * touching.size:
        return Noise((0.0,) * colours)
    blocks = blocks[~touching] if touching.any() else blocks
    means = blocks.mean(axis=tuple(range(2, blocks.ndim)), keepdims=True)
    blocks -= means
    brightness = intensity(means).ravel()
    level = float(brightness.mean())
    spread = math.copysign(np.abs(blocks).max(), brightness[0] - level)
    if not spread:
        return Noise((0.0,) * colours)

    # In standard units and rounded, data in any units become the same numbers, ties included.
    brightness = ((brightness - level) / spread).astype(np.float32).astype(np.float64)
    low, high, freedom = _band_powers(
        mix(colour_basis(colours) / spread, blocks).astype(np.float32)
    )
    line = _variance_line(brightness, low[:, 0], high[:, 0], freedom)
    growth = 0.0 if line is None else line[1] / line[0]
    relative = np.maximum(1 + growth * brightness, LEAST_VARIANCE)[:, None]
    powers = zip((low / relative).T, (high / relative).T, strict=True)
    variances = np.array([_flat_power(*pair)[0] for pair in powers])
    if line is not None:
        variances *= line[0] / variances[0]
    variances[variances < 1e-22] = 0  # All that is left of a noiseless component is rounding.
    return Noise(tuple((abs(spread) * np.sqrt(variances)).tolist()), level, growth / spread)


def _blocks(frames: Sequence[Frame]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Evenly spread ``(count, colours, *block)`` blocks, and which of them touch a constant one.

    Constant areas are padding, saturation or drawing. They and their rims say nothing about noise.
    """
    frames = frames[:: -(-len(frames) // 32)]
    shape = np.min([frame.values.shape[1:] for frame in frames], axis=0)
    block = np.ones_like(shape)
    longest = np.argsort(np.minimum(shape, _SIDE), kind="stable")[-2:]
    block[longest] = np.minimum(shape[longest], _SIDE)
    places = shape - block + 1
    crowding = max(places.prod() * len(frames) / _MOST_BLOCKS, 1)
    stride = max(round(crowding ** (1 / len(shape))), 1 if len(shape) == 1 else 5)
    lattice = (slice(None), *(slice(0, count, stride) for count in places))
    reach = np.where(block > 1, 2 * -(-block // stride) + 1, 1)

    blocks, touching = [], []
    for frame in frames:
        windows = sliding_window_view(frame.values, (len(frame.values), *block))[lattice][0]
        rows = windows.astype(np.float64).reshape(*windows.shape[: len(shape) + 1], -1)
        constant = (rows == rows[..., :1]).all(axis=(-2, -1))
        if constant.any():
            constant = ndimage.maximum_filter(constant, tuple(reach))
        blocks.append(rows.reshape(-1, len(frame.values), *block[block > 1]))
        touching.append(constant.ravel())
    return _without_holes(np.concatenate(blocks), np.concatenate(touching))


def _without_holes(
    blocks: NDArray[np.float64], touching: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Drop blocks with a missing sample. If few are left, line up each one's known samples."""
    rows = blocks.reshape(*blocks.shape[:2], -1)
    missing = np.isnan(rows).any(axis=1)
    whole = ~missing.any(axis=1)
    enough = (~missing).sum(axis=1) >= _SIDE
    if whole.sum() >= 0.1 * enough.sum():
        return blocks[whole], touching[whole]
    first = np.argsort(missing, axis=1, kind="stable")[:, None, :_SIDE]
    return np.take_along_axis(rows, first, axis=2)[enough], touching[enough]


def _band_powers(blocks: Floats) -> tuple[Floats, Floats, int]:
    """Each block's and colour's mean power at low and high frequencies, and how many are high."""
    power = fft.dctn(blocks, axes=range(2, blocks.ndim), norm="ortho") ** 2
    frequency = np.mean(
        [i / n for i, n in zip(np.indices(power.shape[2:]), power.shape[2:], strict=True)], axis=0
    )
    is_high = frequency >= (0.35 if blocks.ndim == 3 else 0.48)
    is_low = ~is_high & (frequency > 0)
    is_low = is_low if is_low.any() else is_high
    rows = power.reshape(*power.shape[:2], -1)
    low, high = (
        np.einsum("bck,k", rows, band.ravel().astype(rows.dtype)) / band.sum()
        for band in (is_low, is_high)
    )
    return low.astype(np.float64), high.astype(np.float64), int(is_high.sum())


def _flat_power(low: Floats, high: Floats) -> tuple[float, NDArray[np.bool_]]:
    """The mean high power of the flattest blocks and all that look like pure noise, and which."""
    rank = int(_FLATTEST * len(low))
    flat = low <= np.partition(low, rank)[rank]
    for _ in range(2):
        flat |= low <= 1.2 * high[flat].mean()
    return float(high[flat].mean()), flat


def _variance_line(
    brightness: Floats, low: Floats, high: Floats, freedom: int
) -> tuple[float, float] | None:
    """The intercept and slope of variance against brightness, if a constant fits clearly worse."""
    if len(brightness) < 20 * _BINS:
        return None
    # Bins narrow towards both ends, because the few bright samples may hold most of the noise.
    order = np.argsort(brightness, kind="stable")
    shares = np.sin(np.linspace(0, np.pi / 2, _BINS + 1)[1:-1]) ** 2
    bins = np.split(order, (shares * len(order)).astype(int))
    levels, variances, counts = np.empty((3, _BINS))
    for i, members in enumerate(bins):
        variances[i], flat = _flat_power(low[members], high[members])
        levels[i], counts[i] = brightness[members][flat].mean(), flat.sum()
    if not np.median(variances) > 0 or not np.ptp(levels):
        return None

    # Overlapping blocks share samples, and no line is exact.
    error = np.sqrt(8 / (freedom * counts) + 0.05**2)
    # Errors are relative, except in bins too dark to matter, where counts are a few photons.
    pedestal = 0.2 * variances.mean()
    design = np.stack([np.ones(_BINS), levels], axis=1)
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
