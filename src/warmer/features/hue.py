"""The hue and the extreme channels of each pixel, from which HSV and HMMD colours follow."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.picture import Pixels
from warmer.jit import kernel


def hue_and_extremes(rgb: Pixels) -> NDArray[np.int16]:
    """Hue in whole degrees from 0 to 359, largest channel and smallest channel, ``(3, H, W)``."""
    planes = np.empty((3, *rgb.shape[:2]), np.int16)
    _convert(rgb.ravel(), *planes.reshape(3, -1))
    return planes


@kernel
def _convert(
    rgb: Pixels, hue: NDArray[np.int16], high: NDArray[np.int16], low: NDArray[np.int16]
) -> None:
    for i in range(len(hue)):
        red, green, blue = np.int32(rgb[3 * i]), np.int32(rgb[3 * i + 1]), np.int32(rgb[3 * i + 2])
        most, least = max(red, green, blue), min(red, green, blue)
        if most == red:
            start, lead = 360 if green < blue else 0, green - blue
        elif most == green:
            start, lead = 120, blue - red
        else:
            start, lead = 240, red - green
        spread = float(np.int32(most - least))
        degrees = np.int32(start + 0.5 + 60.0 * np.int32(lead) / max(spread, 1.0))
        hue[i] = 0 if degrees == 360 else degrees
        high[i] = most
        low[i] = least
