"""Noise that was cut off at the ends of a range: finding it, and undoing what that did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from warmer.analysis.noise import Noise
from warmer.analysis.noise.blocks import Blocks
from warmer.analysis.noise.white import bands, measure
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame

# For unit Gaussian noise on a true value this far inside a limit: the moments of what is recorded.
_TRUE = np.linspace(0, 3, 31)
_INSIDE, _DENSITY = special.ndtr(_TRUE), np.exp(-(_TRUE**2) / 2) / np.sqrt(2 * np.pi)
_MEAN = _TRUE * _INSIDE + _DENSITY
_VARIANCE = _TRUE * _MEAN + _INSIDE - _MEAN**2


def variance_kept(means: Floats, noise: Noise) -> Floats:
    """The share of its variance that noise keeps, at ``(batch, colours, *grid)`` recorded means.

    It is averaged over the colours.
    """
    kept = np.ones_like(means)
    for colour, limit, deviation in _edges(noise):
        distance = (means[:, colour] - limit) / deviation
        near = distance < _MEAN[-1]
        kept[:, colour][near] *= np.interp(distance[near], np.r_[0, _MEAN], np.r_[0.05, _VARIANCE])
    average: Floats = kept.mean(axis=1, keepdims=True)
    return average


def clipped_noise(frames: Sequence[Frame], blocks: Blocks, noise: Noise) -> Noise | None:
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
        kept = variance_kept(means, replace(noise, growth=0.0, limits=ends))[:, 0]
        if (usable := kept > 0.3).sum() < 32:
            break
        whole = blocks.subset(usable)
        low, high = (band / np.sqrt(kept[usable, None, None]) for band in bands(whole))
        noise, _ = measure(whole, low, high, grows=bool(noise.growth))
    return replace(noise, limits=ends) if noise.std < most else None


def fitted(noise: Noise, values: NDArray[Any]) -> Noise:
    """The noise without any limit that these values pass, as those of another sample may."""
    low, high = noise.limits
    low = None if low is None or np.nanmin(values) < low else low
    high = None if high is None or np.nanmax(values) > high else high
    return replace(noise, limits=(low, high))


def restore(means: Floats, noise: Noise) -> Floats:
    """Take ``(colours, *grid)`` denoised values to the true ones, in place.

    Near a limit, only the noise that points inwards was recorded, so an average lies too far in.
    """
    for colour, limit, deviation in _edges(noise):
        plane, inner = means[colour], limit + deviation * _MEAN[-1]
        near = plane < inner if deviation > 0 else plane > inner
        plane[near] = limit + deviation * np.interp((plane[near] - limit) / deviation, _MEAN, _TRUE)
    return means


def _edges(noise: Noise) -> Iterator[tuple[int, float, float]]:
    """Each colour and limit, with the noise's deviation there, signed to point inwards."""
    for limit, inwards in zip(noise.limits, (1, -1), strict=True):
        if limit is not None:
            deviations = noise.deviations(np.full(len(noise.mixing), limit))
            for colour in np.flatnonzero(deviations):
                yield int(colour), limit, inwards * float(deviations[colour])
