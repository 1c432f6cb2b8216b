"""MPEG-7 Homogeneous Texture: the energy in 30 Gabor channels, and how much it varies.

Energies come from the spectra of overlapping tiles. One small filter bank then serves pictures of
every size, and no channel needs an inverse transform.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft2

from warmer.features.picture import Picture

_TILE = 64
_STRIDE = 48


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """The grey mean and deviation, then 30 log energies and 30 log deviations of energy.

    Channel ``6 * s + r`` is centred on ``0.75 / 2**s`` of the Nyquist frequency, for waves that
    run at ``30 * r`` degrees anticlockwise from the x axis.
    """
    grey = picture.grey.astype(np.float32)
    moments = grey.mean(), grey.std()
    if min(grey.shape) < _TILE:
        grey = np.pad(grey, [(0, max(0, _TILE - side)) for side in grey.shape], "symmetric")
    tops, lefts = (_starts(side) for side in grey.shape)
    tiles = sliding_window_view(grey, (_TILE, _TILE))[tops[:, None], lefts]
    tiles -= tiles.mean((2, 3), keepdims=True)
    tiles *= _TAPER
    spectra = rfft2(tiles)
    power = spectra.real**2 + spectra.imag**2
    energy = power.reshape(-1, len(_BANK)) @ _BANK
    logs = np.log10(1 + np.array([energy.mean(0), energy.std(0)]))
    return np.concatenate([moments, *logs], dtype=np.float64)


def vector(picture: Picture) -> NDArray[np.floating]:
    """The descriptor, with the grey mean and deviation brought to the scale of the rest."""
    values = descriptor(picture)
    values[:2] = np.log10(1 + values[:2])
    return values


def _starts(side: int) -> NDArray[np.intp]:
    """Where tiles start, spread evenly from one border to the other."""
    gaps = math.ceil((side - _TILE) / _STRIDE)
    return np.arange(gaps + 1) * (side - _TILE) // max(gaps, 1)


def _bank() -> NDArray[np.float32]:
    """Squared gains, ``(frequencies, 30)``. Neighbouring channels meet at half their peak."""
    up, across = -2 * np.fft.fftfreq(_TILE)[:, None], 2 * np.fft.rfftfreq(_TILE)
    radius, angle = np.hypot(up, across).reshape(-1, 1), np.arctan2(up, across).reshape(-1, 1)
    octave, direction = np.divmod(np.arange(30), 6)
    radial = (radius * 2.0**octave - 0.75) / 0.25
    angular = ((np.degrees(angle) - 30 * direction + 90) % 180 - 90) / 15
    gains = np.exp2(-2 * (radial**2 + angular**2))
    gains[gains < 1e-9] = 0  # Subnormal numbers would slow the product down many times.
    return np.asarray(gains / _TILE**2, np.float32)


_TAPER = np.outer(*[np.sin(np.pi * (np.arange(_TILE) + 0.5) / _TILE)] * 2).astype(np.float32)
_BANK = _bank()
