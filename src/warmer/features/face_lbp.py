"""Local binary patterns in each part of a cropped face."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.face import pooled, standard
from warmer.features.lbp import BINS
from warmer.features.picture import Picture

_SIDE, _CELLS, _RADIUS = 64, 5, 2
# A neighbour counts as darker only by this many deviations, so that smooth skin is one pattern.
_MARGIN = 0.35
_CLOCKWISE = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]


def descriptor(picture: Picture) -> NDArray[np.float32]:
    """The shares of 59 patterns in each of 5 × 5 cells, ``(59, 5, 5)`` flattened."""
    face = standard(picture, _SIDE)
    padded = np.pad(face + _MARGIN, _RADIUS, "edge")
    patterns = np.zeros(face.shape, np.uint8)
    for bit, (down, across) in enumerate(_CLOCKWISE):
        neighbours = padded[down * _RADIUS :, across * _RADIUS :][:_SIDE, :_SIDE]
        patterns |= (neighbours >= face).view(np.uint8) << bit
    planes = np.zeros((BINS.max() + 1, _SIDE, _SIDE), np.float32)
    np.put_along_axis(planes, BINS[patterns][None], 1, 0)
    counts = pooled(planes, _CELLS)
    return np.ravel(counts / counts.sum(0))


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the shares."""
    return np.sqrt(descriptor(picture))
