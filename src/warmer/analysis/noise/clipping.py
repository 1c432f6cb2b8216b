"""What cutting noise off at the ends of a range does to its variance and its mean."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from warmer.analysis.noise import Noise
from warmer.diffusion import Floats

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
