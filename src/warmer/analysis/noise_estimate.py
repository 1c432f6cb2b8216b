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

from warmer.analysis.noise import LEAST_VARIANCE, Noise, intensity
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame

_SIDE = 8
_MOST_BLOCKS = 4096
_FLATTEST = 0.15  # The share of blocks that always counts as flat.
_BINS = 12


def estimate_noise(frames: Sequence[Frame], deviation: float | None = None) -> Noise:
    """The noise that all ``frames`` share. It is zero where none can be measured.

    A known ``deviation`` is taken as it is, for every colour that varies.
    """
    colours = len(frames[0].values)
    fallback = Noise.apart([deviation or 0] * colours)
    if deviation is not None and (colours == 1 or not deviation):
        return fallback
    blocks, touching = _blocks(frames)
    if touching.sum() >= 0.95 * touching.size:
        return fallback
    blocks = blocks[~touching] if touching.any() else blocks
    means = blocks.mean(axis=tuple(range(2, blocks.ndim)), keepdims=True)
    brightness = intensity(means).ravel()
    level = float(brightness.mean())
    blocks -= blocks[:, :, *(slice(1),) * (blocks.ndim - 2)].copy()
    spread = math.copysign(np.abs(blocks).max(), brightness[0] - level)
    if not spread:
        return fallback

    # In standard units and rounded, data in any units become the same numbers, ties included.
    brightness = ((brightness - level) / spread).astype(np.float32).astype(np.float64)
    low, high = _bands((blocks / spread).astype(np.float32))
    signal = _covariances(low).mean(axis=0)
    if deviation is not None:
        return Noise(_mixing(deviation**2 * np.diag(signal.diagonal() > 0), signal))

    covariances = _covariances(high)
    low_power, high_power = (
        np.square(low).mean(axis=(1, 2)),
        np.einsum("bii", covariances) / colours,
    )
    line = _variance_line(brightness, low_power, high_power, high.shape[-1])
    growth = 0.0 if line is None else line[1] / line[0]
    relative = np.maximum(1 + growth * brightness, LEAST_VARIANCE)
    power, flat = _flat_power(low_power / relative, high_power / relative)
    covariance = (covariances / relative[:, None, None])[flat].mean(axis=0)
    if line is not None and power:
        covariance *= line[0] / power
    mixing = abs(spread) * np.array(_mixing(covariance, signal))
    return Noise(tuple(map(tuple, mixing.tolist())), level, growth / spread)


def _mixing(noise: Floats, signal: Floats) -> tuple[tuple[float, ...], ...]:
    """The root of the ``noise`` covariance that also parts the ``signal``, strongest first.

    For a photograph that gives brightness and two hues, and for unrelated stains each stain.
    """
    variances, directions = np.linalg.eigh(noise)
    noisy = variances > 1e-10 * max(variances[-1], 1e-300)  # Less is rounding.
    root = directions[:, noisy] * np.sqrt(variances[noisy]) * (noise.diagonal() > 0)[:, None]
    whiten = np.linalg.pinv(root)
    root = root @ np.linalg.eigh(whiten @ signal @ whiten.T)[1][:, ::-1]
    root *= np.where(root[0] < 0, -1, 1)
    return tuple(map(tuple, np.pad(root, [(0, 0), (0, len(root) - root.shape[1])]).tolist()))


def _covariances(coefficients: Floats) -> Floats:
    """Each block's covariance between colours."""
    products: Floats = np.einsum("bik,bjk->bij", coefficients, coefficients, dtype=np.float64)
    return products / coefficients.shape[-1]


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
    missing = np.asarray(np.isnan(rows).any(axis=1))
    whole = ~missing.any(axis=1)
    enough = (~missing).sum(axis=1) >= _SIDE
    if whole.sum() >= 0.1 * enough.sum():
        return blocks[whole], touching[whole]
    first = np.argsort(missing, axis=1, kind="stable")[:, None, :_SIDE]
    return np.take_along_axis(rows, first, axis=2)[enough], touching[enough]


def _bands(blocks: Floats) -> tuple[Floats, Floats]:
    """The low and the high cosine coefficients, each shaped ``(blocks, colours, frequencies)``."""
    block = blocks.shape[2:]
    rows = fft.dctn(blocks, axes=range(2, blocks.ndim), norm="ortho").reshape(*blocks.shape[:2], -1)
    frequency = (np.indices(block).reshape(len(block), -1).T / block).mean(axis=1)
    is_high = frequency >= (0.35 if len(block) == 1 else 0.48)
    is_low = ~is_high & (frequency > 0)
    return rows.compress(is_low if is_low.any() else is_high, -1), rows.compress(is_high, -1)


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
