"""Finds the kind of noise that some data have, and so the way to measure it."""

from collections.abc import Sequence

import numpy as np

from warmer.analysis.noise import Noise, clipping, correlation
from warmer.analysis.noise.blocks import Blocks
from warmer.analysis.noise.power import spikes
from warmer.analysis.noise.white import bands, covariances_of, measure, mixing_of
from warmer.diffusion.geometry import Frame

_TEXTURE = 1.8  # Flat blocks with this much more power at middle orders are not just noise.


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
        signal = covariances_of(bands(blocks)[0]).mean(axis=0)
        return Noise(mixing_of(deviation**2 * np.diag(signal.diagonal() > 0), signal))

    if not blocks.sparse:
        roughness = np.square(bands(blocks)[1]).mean(axis=(1, 2))
        blocks = blocks.subset(~spikes(blocks.brightness, roughness))
    low, high = bands(blocks)
    noise, flat = measure(blocks, low, high)
    if len(blocks.shape) == 1:
        # A signal that bends fast reaches further up the orders, and then the highest are weaker.
        for first in 5, 7:
            band = blocks.band(np.arange(blocks.shape[0]) >= first)
            if band.size and (higher := measure(blocks, low, band)[0]).std < 0.7 * noise.std:
                noise = higher
        return clipping.clipped_noise(frames, blocks, noise) or noise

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
            return correlation.correlated_noise(wide, found.spectrum)
        # A compressed file has a floor of rounding noise. A smooth picture without one is clean.
        if (processed := correlation.processed_noise(wide, found)).std < 35 * noise.std:
            return processed
    if tilt > _TEXTURE and not blocks.sparse:  # What seems to grow with intensity is texture too.
        noise, _ = measure(blocks, low, high, grows=False)
    return clipping.clipped_noise(frames, blocks, noise) or noise


def _typical(frames: Sequence[Frame]) -> Sequence[Frame]:
    """Leave out a blank or far quieter frame, which would supply all the flattest blocks."""
    frames = frames[:: -(-len(frames) // 9)]
    deviations = np.array([estimate_noise([frame]).std for frame in frames])
    usual = np.sort(deviations)[(len(frames) - 1) // 2]
    return [
        frame for frame, std in zip(frames, deviations, strict=True) if std >= 0.7 * usual and std
    ] or frames
