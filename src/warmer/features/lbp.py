"""Local binary patterns: which of a pixel's eight neighbours are at least as bright as it."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.picture import Mask, Picture, Pixels
from warmer.jit import kernel

# The 58 uniform patterns, which change at most twice around the circle, get a bin each in
# ascending order. All others share the last.
_PATTERNS = np.arange(256, dtype=np.uint8)
_UNIFORM = np.bitwise_count(_PATTERNS ^ (_PATTERNS << 1 | _PATTERNS >> 7)) <= 2
BINS = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, 58)


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """The shares of 59 patterns at full, half and quarter size, ``(3, 59)`` flattened."""
    counts = np.zeros((len(picture.scales), 59), np.int64)
    for grey, near, histogram in zip(picture.scales, picture.near, counts, strict=True):
        _count_patterns(grey, np.ones(grey.shape, bool) if near is None else near, histogram)
    return np.ravel(counts / np.maximum(counts.sum(1, keepdims=True), 1))


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the shares."""
    return np.sqrt(descriptor(picture))


@kernel
def _count_patterns(grey: Pixels, where: Mask, counts: NDArray[np.int64]) -> None:
    """Bits run clockwise from the upper left neighbour."""
    patterns = np.empty(grey.shape[1] - 2, np.uint8)
    for y in range(1, len(grey) - 1):
        above, row, below = grey[y - 1], grey[y], grey[y + 1]
        # Counting is kept out of this loop so that it vectorises.
        for x in range(len(patterns)):
            centre = row[x + 1]
            patterns[x] = (
                (above[x] >= centre)
                | (above[x + 1] >= centre) << 1
                | (above[x + 2] >= centre) << 2
                | (row[x + 2] >= centre) << 3
                | (below[x + 2] >= centre) << 4
                | (below[x + 1] >= centre) << 5
                | (below[x] >= centre) << 6
                | (row[x] >= centre) << 7
            )
        for x in range(len(patterns)):
            counts[BINS[patterns[x]]] += where[y, x + 1]
