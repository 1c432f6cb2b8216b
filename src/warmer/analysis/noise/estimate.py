"""Measures noise from the data alone.

Small blocks are taken to an orthogonal basis. Their low orders say which blocks are flat, and their
high orders measure the noise there. White noise makes the two independent, so choosing the flattest
blocks does not bias the measurement.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.noise import LEAST_VARIANCE, Noise, clipping, correlation
from warmer.analysis.noise.blocks import Blocks
from warmer.analysis.noise.power import flat_power, spikes, variance_line
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame
from warmer.diffusion.spectrum import Spectrum

_TEXTURE = 1.8  # Flat blocks with this much more power at middle orders are not just noise.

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
    frames = _typical(frames) if blind and len(frames) > 1 else frames
    if not (blind or (deviation and colours > 1)) or (blocks := Blocks.of(frames, 8)) is None:
        return Noise.apart([deviation or 0] * colours)
    if deviation is not None:
        signal = _covariances(_bands(blocks)[0]).mean(axis=0)
        return Noise(_mixing(deviation**2 * np.diag(signal.diagonal() > 0), signal))

    if not blocks.sparse:
        roughness = np.square(_bands(blocks)[1]).mean(axis=(1, 2))
        blocks = blocks.subset(~spikes(blocks.brightness, roughness))
    low, high = _bands(blocks)
    noise, flat = _measure(blocks, low, high)
    if len(blocks.shape) == 1:
        # A signal that bends fast reaches further up the orders, and then the highest are weaker.
        for first in 5, 7:
            band = blocks.band(np.arange(blocks.shape[0]) >= first)
            if band.size and (higher := _measure(blocks, low, band)[0]).std < 0.7 * noise.std:
                noise = higher
        return _clipped(frames, blocks, noise) or noise

    # The median is not moved by the few coefficients that a steep or wavy surface reaches.
    middle, top = (
        np.median(np.square(blocks.band(b)[flat]).mean(axis=(0, 1))) for b in blocks.halves()
    )
    tilt = float(middle) / (float(top) + 1e-300)
    # Correlation is sought in the plane of the last two axes, if that is where the blocks lie.
    lateral = min(frames[0].values.shape[-2:]) >= correlation.SIDE and frames[0].values.ndim > 2
    wide = Blocks.of(frames, correlation.SIDE, cosine=True) if tilt > 1.15 and lateral else None
    if wide is not None and (found := correlation.find_correlation(wide)):
        if not found.processed:
            return _correlated(wide, found.spectrum)
        # A compressed file has a floor of rounding noise. A smooth picture without one is clean.
        if (processed := _processed(wide, found)).std < 35 * noise.std:
            return processed
    if tilt > _TEXTURE and not blocks.sparse:  # What seems to grow with intensity is texture too.
        noise, _ = _measure(blocks, low, high, grows=False)
    return _clipped(frames, blocks, noise) or noise


def _typical(frames: Sequence[Frame]) -> Sequence[Frame]:
    """Leave out a blank or far quieter frame, which would supply all the flattest blocks."""
    frames = frames[:: -(-len(frames) // 9)]
    deviations = np.array([estimate_noise([frame]).std for frame in frames])
    usual = np.sort(deviations)[(len(frames) - 1) // 2]
    return [
        frame for frame, std in zip(frames, deviations, strict=True) if std >= 0.7 * usual and std
    ] or frames


def _measure(
    blocks: Blocks, low: Floats, high: Floats, *, grows: bool = True
) -> tuple[Noise, NDArray[np.bool_]]:
    """The noise in coefficients ``high``, and which blocks ``low`` shows to be flat."""
    covariances, brightness = _covariances(high), blocks.brightness
    low_power = np.square(low).mean(axis=(1, 2))
    high_power = np.einsum("bii", covariances) / high.shape[1]
    line = variance_line(brightness, low_power, high_power, high.shape[-1]) if grows else None
    growth = 0.0 if line is None else line[1] / line[0]
    relative = np.maximum(1 + growth * brightness, LEAST_VARIANCE)
    power, flat = flat_power(low_power / relative, high_power / relative)
    covariance = (covariances / relative[:, None, None])[flat].mean(axis=0)
    if line is not None and power:
        covariance *= line[0] / power
    if power < 1e-12 * low_power[flat].mean():  # All that a clean slope leaves is our own rounding.
        covariance *= 0
    mixing = abs(blocks.unit) * np.array(_mixing(covariance, _covariances(low).mean(axis=0)))
    return Noise(_rows(mixing), blocks.level, growth and growth / blocks.unit), flat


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
    most = 2 * noise.std  # Clipping takes less. More is the edges of a drawing, and no noise.
    for _ in range(3):  # How much variance the limits take depends on how much there is.
        kept = clipping.variance_kept(means, replace(noise, growth=0.0, limits=ends))[:, 0]
        if (usable := kept > 0.3).sum() < 32:
            break
        whole = blocks.subset(usable)
        low, high = (band / np.sqrt(kept[usable, None, None]) for band in _bands(whole))
        noise, _ = _measure(whole, low, high, grows=bool(noise.growth))
    return replace(noise, limits=ends) if noise.std < most else None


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
    """The low and the high coefficients."""
    _, high = blocks.halves()
    low = ~high & (blocks.orders > 0)
    return blocks.band(low if low.any() else high), blocks.band(high)
