"""Measures noise from the data alone.

Small blocks are taken to the cosine basis. Their low frequencies say which blocks are flat, and
their high frequencies measure the noise there. White noise makes the two independent, so choosing
the flattest blocks does not bias the measurement.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.noise import LEAST_VARIANCE, Noise, clipping, correlation
from warmer.analysis.noise.blocks import Blocks
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame
from warmer.diffusion.spectrum import Spectrum

_FLATTEST = 0.15  # The share of blocks that always counts as flat.
_BINS = 12
_TEXTURE = 2.0  # Flat blocks with this much more power at low frequencies are not just noise.

# Compression erases hue noise where we measure. In cameras' JPEG files it is about as strong
# at low frequencies as the brightness noise, and has about this spectrum.
_PROCESSED_HUE = Spectrum(1.2, 0.004)
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]).T / np.sqrt([3, 2, 6])


def estimate_noise(frames: Sequence[Frame], deviation: float | None = None) -> Noise:
    """The noise that all ``frames`` share. It is zero where none can be measured.

    A known ``deviation`` is taken as white noise, in every colour that varies.
    """
    colours = len(frames[0].values)
    blind = deviation is None
    if not (blind or (deviation and colours > 1)) or (blocks := Blocks.of(frames, 8)) is None:
        return Noise.apart([deviation or 0] * colours)
    if deviation is not None:
        signal = _covariances(_bands(blocks)[0]).mean(axis=0)
        return Noise(_mixing(deviation**2 * np.diag(signal.diagonal() > 0), signal))

    noise, tilt = _measure(blocks, *_bands(blocks))
    # Correlation is sought in the plane of the last two axes, if that is where the blocks lie.
    lateral = min(frames[0].values.shape[-2:]) >= correlation.SIDE and frames[0].values.ndim > 2
    wide = Blocks.of(frames, correlation.SIDE) if tilt > 1.15 and lateral else None
    if wide is not None and (found := correlation.find_correlation(wide)):
        return _processed(wide, found) if found.processed else _correlated(wide, found.spectrum)
    if tilt > _TEXTURE:  # What seems to grow with intensity is then texture, too.
        noise, _ = _measure(blocks, *_bands(blocks), grows=False)
    return _clipped(frames, blocks, noise) or noise


def _measure(
    blocks: Blocks, low: Floats, high: Floats, *, grows: bool = True
) -> tuple[Noise, float]:
    """The noise in coefficients ``high``, and the power of ``low`` over it in flat blocks."""
    covariances, brightness = _covariances(high), blocks.brightness
    low_power = np.square(low).mean(axis=(1, 2))
    high_power = np.einsum("bii", covariances) / high.shape[1]
    line = _variance_line(brightness, low_power, high_power, high.shape[-1]) if grows else None
    growth = 0.0 if line is None else line[1] / line[0]
    relative = np.maximum(1 + growth * brightness, LEAST_VARIANCE)
    power, flat = _flat_power(low_power / relative, high_power / relative)
    covariance = (covariances / relative[:, None, None])[flat].mean(axis=0)
    if line is not None and power:
        covariance *= line[0] / power
    mixing = abs(blocks.unit) * np.array(_mixing(covariance, _covariances(low).mean(axis=0)))
    tilt = float((low_power / relative)[flat].mean()) / power if power else 0.0
    return Noise(_rows(mixing), blocks.level, growth and growth / blocks.unit), tilt


def _correlated(blocks: Blocks, spectrum: Spectrum) -> Noise:
    """Measure as for white noise, on whitened frequencies where this noise is strong."""
    power = spectrum.power(blocks.shape)
    strong = correlation.MEASURING & (power >= 0.1 * power.max()) & (correlation.RADIUS > 4)
    white = replace(blocks, waves=blocks.waves / np.sqrt(power))
    noise, _ = _measure(
        white, white.band(correlation.CHOOSING), white.band(strong | (correlation.RADIUS == 5))
    )
    return replace(noise, spectra=(spectrum,) * len(noise.mixing))


def _processed(blocks: Blocks, found: correlation.Correlation) -> Noise:
    colours = blocks.waves.shape[1]
    plateau = found.plateau * blocks.unit**2
    parts = [(plateau / colours, found.spectrum)] * colours
    basis: Floats = np.eye(colours)
    if colours == 3:
        hue = (plateau, _PROCESSED_HUE)
        parts, basis = [(plateau, found.spectrum), hue, hue], _OPPONENT
    deviations = [math.sqrt(power / shape.power((64, 64)).max()) for power, shape in parts]
    # What does not vary has no noise: alpha, an empty channel, or the hue of a grey picture.
    signal = _covariances(blocks.band(correlation.CHOOSING)).mean(axis=0)
    varies = np.diag(basis.T @ signal @ basis) > 1e-10 * signal.trace()
    mixing = basis * deviations * varies * (signal.diagonal() > 0)[:, None]
    return Noise(_rows(mixing), blocks.level, spectra=tuple(shape for _, shape in parts))


def _clipped(frames: Sequence[Frame], blocks: Blocks, noise: Noise) -> Noise | None:
    """The noise as it was before it was cut off at an end of the range, if it was.

    Photon counts pile up at their least value too. They are told apart by their coarse steps, and
    by having little noise there.
    """
    step = max(sum(frame.values.size for frame in frames) // 2**14, 1) | 1
    values = np.concatenate([frame.values.flat[::step] for frame in frames]).astype(np.float64)
    values = values[~np.isnan(values)]
    if len(values) < 1000:
        return None
    limits: list[float | None] = []
    for limit in float(values.min()), float(values.max()):
        others = np.abs(values[values != limit] - limit)
        if (
            0 < len(others) < 0.997 * len(values)
            and others.min() < 0.35 * noise.std
            and noise.relative_variance(np.array(limit)) > 0.3
        ):
            limits.append(limit)
        else:
            limits.append(None)
    if limits == [None, None]:
        return None
    means, ends = blocks.level + blocks.unit * blocks.means, (limits[0], limits[1])
    for _ in range(3):  # How much variance the limits take depends on how much there is.
        kept = clipping.variance_kept(means, replace(noise, growth=0.0, limits=ends))[:, 0]
        if (usable := kept > 0.3).sum() < 32:
            break
        whole = blocks.subset(usable)
        low, high = (band / np.sqrt(kept[usable, None, None]) for band in _bands(whole))
        noise, _ = _measure(whole, low, high, grows=bool(noise.growth))
    return replace(noise, limits=ends)


def _rows(matrix: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.tolist()))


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
    return _rows(np.pad(root, [(0, 0), (0, len(root) - root.shape[1])]))


def _covariances(coefficients: Floats) -> Floats:
    """Each block's covariance between colours."""
    products = np.einsum("bik,bjk->bij", coefficients, coefficients, dtype=np.float64)
    covariances: Floats = products / coefficients.shape[-1]
    return covariances


def _bands(blocks: Blocks) -> tuple[Floats, Floats]:
    """The low and the high cosine coefficients."""
    frequency = (np.indices(blocks.shape).reshape(len(blocks.shape), -1).T / blocks.shape).mean(
        axis=1
    )
    is_high = frequency >= (0.35 if len(blocks.shape) == 1 else 0.48)
    is_low = ~is_high & (frequency > 0)
    return blocks.band(is_low if is_low.any() else is_high), blocks.band(is_high)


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
    # Bins go by their share of the noise, because a few bright blocks may hold most of it.
    order = np.argsort(brightness, kind="stable")
    shares = np.sin(np.linspace(0, np.pi / 2, _BINS + 1)[1:-1]) ** 2
    mass = np.cumsum(high[order] + 0.2 * high.mean())
    cuts = np.searchsorted(mass, shares * mass[-1]).clip(
        8 * np.arange(1, _BINS), len(order) - 8 * np.arange(_BINS - 1, 0, -1)
    )
    bins = np.split(order, cuts)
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
