"""Where a cropped face has strong edges, and which way they face: histograms of gradients.

Unlike the usual HOG, this keeps a gradient's sign and does not even out the cells' contrast. On a
face both say something: eyes and hair are darker than skin, and faint edges are mostly background.
"""

import numpy as np
from numpy.typing import NDArray

from warmer.features.face import pooled, standard
from warmer.features.picture import Picture

_SIDE, _CELLS, _DIRECTIONS = 64, 8, 12


def descriptor(picture: Picture) -> NDArray[np.float32]:
    """The shares of the cubed gradient in 12 directions × 8 × 8 cells, flattened."""
    down, across = np.gradient(standard(picture, _SIDE))
    strengths = np.hypot(down, across) ** 3
    upper_shares, lower = np.modf(
        np.arctan2(down, across) / (2 * np.pi) * _DIRECTIONS + _DIRECTIONS
    )
    planes = np.zeros((_DIRECTIONS, _SIDE, _SIDE), np.float32)
    for step, shares in enumerate([1 - upper_shares, upper_shares]):
        directions = (lower.astype(np.intp) + step) % _DIRECTIONS
        np.put_along_axis(planes, directions[None], strengths * shares, 0)
    sums = pooled(planes, _CELLS).ravel()
    return np.asarray(sums / (sums.sum() or 1))


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the shares."""
    return np.sqrt(descriptor(picture))
