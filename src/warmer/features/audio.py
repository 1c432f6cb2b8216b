"""What a stretch of sound is like: the mean and spread of its mel cepstra, and of their changes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

RATE = 16_000
WINDOW = 512
"""Samples for each row of cepstra, which do not overlap."""
_BANDS, _COEFFICIENTS = 40, 20
# The power of a band at the edge of hearing, and the amplitude below which there is no sound.
_FLOOR, _SILENT = 1e-6, 1e-4


def cepstra(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """``(n, 20)`` for each whole window of samples within ±1. A silent window's row is NaN."""
    windows = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, WINDOW)
    spectra = fft.rfft(windows * np.hanning(WINDOW).astype(np.float32))
    bands = np.log((spectra.real**2 + spectra.imag**2) @ _filters() + _FLOOR)
    rows = np.asarray(fft.dct(bands, norm="ortho")[:, :_COEFFICIENTS], np.float32)
    rows[np.abs(windows).max(1, initial=0) < _SILENT] = np.nan
    return rows


def vector(rows: NDArray[np.float32]) -> NDArray[np.float64] | None:
    """``(61,)`` from rows of :func:`cepstra`, or ``None`` if all is silent."""
    heard = rows[~np.isnan(rows[:, 0])].astype(np.float64)
    if len(heard) < 2:
        return None
    changes = np.abs(np.diff(heard, axis=0)).mean(0)
    pauses = 10 * (1 - len(heard) / len(rows))
    summary = np.array([heard.mean(0), heard.std(0), changes])
    summary[:, 0] /= 4  # Loudness says more of the recording than of what is heard.
    return np.append(summary, pauses)


@cache
def _filters() -> NDArray[np.float32]:
    """``(257, 40)`` triangles, evenly spaced in mels."""
    mels = np.log1p(fft.rfftfreq(WINDOW, 1 / RATE) / 700)
    centres, width = np.linspace(mels[1], mels[-1], _BANDS + 2, retstep=True)
    triangles = 1 - np.abs(mels[:, None] - centres[1:-1]) / width
    return np.asarray(triangles.clip(0), np.float32)
