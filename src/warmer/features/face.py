"""What the features of cropped faces share: one size and light, and soft cells to count in."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.features.picture import Picture

_FLAT = 0.5  # Grey levels. A smaller deviation is only rounding.


def standard(picture: Picture, side: int) -> NDArray[np.float32]:
    """The grey picture stretched to ``(side, side)``, with mean 0 and deviation 1 unless flat."""
    grey = Image.fromarray(picture.grey).convert("F")
    small = np.asarray(grey.resize((side, side), Image.Resampling.BILINEAR))
    return np.asarray((small - small.mean()) / max(small.std(), _FLAT), np.float32)


def pooled(planes: NDArray[np.float32], cells: int) -> NDArray[np.float32]:
    """Sums of ``(k, side, side)`` planes in ``(k, cells, cells)`` overlapping cells.

    A pixel is shared between the nearest cells, so a face that moves a little changes little.
    """
    side = planes.shape[-1]
    positions = (np.arange(side) + 0.5) * cells / side - 0.5
    tents = np.maximum(1 - np.abs(positions - np.arange(cells)[:, None]), 0, dtype=np.float32)
    return np.asarray(tents @ planes @ tents.T)
