"""The edge co-occurrence matrix: which edge directions lie two pixels from each other."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.pairs import count_pairs
from warmer.features.picture import Mask, Picture, Pixels
from warmer.jit import kernel

_OFFSETS = np.array([(0, 2), (2, 0)])
_NO_EDGE = 8
# The Sobel response to a step of four grey values. Defects are often that faint.
_THRESHOLD = 16
_TAN_22_5 = np.float32(np.tan(np.pi / 8))


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """The shares of pairs of edge pixels by their two directions, ``(8, 8)`` flattened.

    Direction ``k`` brightens towards ``45 * k`` degrees anticlockwise from the x axis. The second
    pixel lies to the right of the first, or below it.
    """
    return _shares(picture.grey, picture.near[0])


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the shares at full, half and quarter size."""
    return np.ravel(np.sqrt(list(map(_shares, picture.scales, picture.near, strict=True))))


def _shares(grey: Pixels, near: Mask | None) -> NDArray[np.float64]:
    directions = np.empty((grey.shape[0] - 2, grey.shape[1] - 2), np.uint8)
    _find_directions(grey, directions)
    if near is not None:
        directions[~near[1:-1, 1:-1]] = _NO_EDGE
    counts = count_pairs(directions, _OFFSETS, _NO_EDGE + 1).sum(0)[:_NO_EDGE, :_NO_EDGE]
    return np.ravel(counts / max(int(counts.sum()), 1))


@kernel
def _find_directions(grey: Pixels, directions: Pixels) -> None:
    for y in range(len(directions)):
        above, row, below, found = grey[y], grey[y + 1], grey[y + 2], directions[y]
        for x in range(len(found)):
            rising = np.float32(above[x + 2]) - np.float32(below[x])
            falling = np.float32(below[x + 2]) - np.float32(above[x])
            across = np.float32(row[x + 2]) - np.float32(row[x])
            upward = np.float32(above[x + 1]) - np.float32(below[x + 1])
            right, up = rising + falling + across + across, rising - falling + upward + upward
            # Arithmetic in place of branches, which texture would make unpredictable.
            steep = abs(up) > _TAN_22_5 * abs(right)
            upright = abs(right) < _TAN_22_5 * abs(up)
            turn = np.int32(steep) + np.int32(upright)
            turn = 4 - turn if right < 0 else turn
            turn = -turn & 7 if up < 0 else turn
            found[x] = _NO_EDGE if right * right + up * up < _THRESHOLD**2 else turn
