"""MPEG-7 Scalable Color: a histogram of 16 hues × 4 saturations × 4 values, Haar-transformed."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.hue import hue_and_extremes
from warmer.features.picture import Picture
from warmer.jit import kernel

_STEPS = (1, 3, 10, 22, 41, 67, 102, 145, 198, 262, 336, 422, 520, 630, 753)


def descriptor(picture: Picture) -> NDArray[np.int64]:
    """256 Haar coefficients of the 4-bit histogram, coarse first, so any prefix is a descriptor."""
    sums = np.searchsorted(_STEPS, np.floor(2047 * _shares(picture) + 0.5), "right")
    details: list[NDArray[np.intp]] = []
    while len(sums) > 1:
        details.insert(0, sums[::2] - sums[1::2])
        sums = sums[::2] + sums[1::2]
    return np.concatenate([sums, *details], dtype=np.int64)


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the 256 shares."""
    return np.sqrt(_shares(picture))


def _shares(picture: Picture) -> NDArray[np.float64]:
    counts = np.zeros(256, np.int64)
    if picture.is_grey:
        counts[:4] = picture.grey_counts.reshape(4, -1).sum(1)
    else:
        hue, high, low = hue_and_extremes(picture.inside(picture.rgb)).reshape(3, -1)
        _count_colours(hue, high, low, counts)
    return np.asarray(counts / counts.sum())


@kernel
def _count_colours(
    hue: NDArray[np.int16],
    high: NDArray[np.int16],
    low: NDArray[np.int16],
    counts: NDArray[np.int64],
) -> None:
    for i in range(len(hue)):
        # ⌊4 (max − min) / max⌋, at most 3, without a division.
        spread, most = 4 * (high[i] - low[i]), max(high[i], 1)
        saturation = (spread >= most) + (spread >= 2 * most) + (spread >= 3 * most)
        counts[16 * (hue[i] * 16 // 360) + 4 * saturation + high[i] // 64] += 1
