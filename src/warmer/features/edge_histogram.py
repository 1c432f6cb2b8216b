"""MPEG-7 Edge Histogram: how common five kinds of edge are in each cell of a 4 × 4 grid."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.features.picture import Picture, Pixels
from warmer.jit import kernel

_BLOCKS = 1100
_SHORTEST_SIDE = 70
_THRESHOLD = 11
_LEVELS = np.array(
    [
        [0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128],
        [0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319],
        [0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960],
        [0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745],
        [0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972],
    ]
)


def descriptor(picture: Picture) -> NDArray[np.int64]:
    """80 levels from 0 to 7: vertical, horizontal, 45°, 135° and other edges, cell by cell."""
    return np.asarray(np.abs(_shares(picture)[..., None] - _LEVELS).argmin(-1), np.int64).ravel()


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the 80 shares."""
    return np.sqrt(_shares(picture)).ravel()


def _shares(picture: Picture) -> NDArray[np.float64]:
    """The share of each cell's blocks that hold each kind of edge, ``(16, 5)``."""
    grey = picture.grey
    if (scale := _SHORTEST_SIDE / min(grey.shape)) > 1:
        size = round(grey.shape[1] * scale), round(grey.shape[0] * scale)
        grey = np.array(Image.fromarray(grey).resize(size, Image.Resampling.BILINEAR))
    # In a very long strip, each row of cells must still get a block.
    half = max(1, min(math.isqrt(grey.size // _BLOCKS) // 2, min(grey.shape) // 8))
    counts = np.zeros((16, 6))
    _count_edges(grey, half, counts)
    return np.asarray(counts[:, :5] / np.maximum(counts.sum(1, keepdims=True), 1))


@kernel
def _count_edges(grey: Pixels, half: int, counts: NDArray[np.float64]) -> None:
    """Count each block, of side ``2 * half``, under its strongest edge, or under 5 for none."""
    height, width = grey.shape
    for top in range(0, height - 2 * half + 1, 2 * half):
        for left in range(0, width - 2 * half + 1, 2 * half):
            a = b = c = d = 0.0
            for y in range(top, top + half):
                for x in range(left, left + half):
                    a += grey[y, x]
                    b += grey[y, x + half]
                    c += grey[y + half, x]
                    d += grey[y + half, x + half]
            strengths = (
                abs(a + c - b - d),
                abs(a + b - c - d),
                math.sqrt(2) * abs(a - d),
                math.sqrt(2) * abs(b - c),
                2 * abs(a - b - c + d),
            )
            kind = 0
            for other in range(1, 5):
                if strengths[other] > strengths[kind]:
                    kind = other
            if strengths[kind] < _THRESHOLD * half * half:
                kind = 5
            counts[4 * (4 * top // height) + 4 * left // width, kind] += 1
