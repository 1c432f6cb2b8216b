"""The contour co-occurrence matrix: which directions an outline takes five links apart."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label

from warmer.features.picture import Picture
from warmer.jit import kernel

_DISPLACEMENT = 5
# Freeman's chain code: link k runs 45 · k degrees anticlockwise from the x axis.
_DOWN = np.array([0, -1, -1, -1, 0, 1, 1, 1])
_RIGHT = np.array([1, 1, 0, -1, -1, -1, 0, 1])


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """The shares of pairs of links by their two directions, ``(8, 8)`` flattened.

    The outer contour of every piece is followed anticlockwise. With no contour, all are 0.
    """
    counts = np.zeros((8, 8))
    if picture.region is not None:
        pieces, count = label(np.pad(picture.region.mask, 1), np.ones((3, 3), bool))
        _count_links(pieces.astype(np.int32), count, counts)
    return np.ravel(counts / max(counts.sum(), 1))


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the shares."""
    return np.sqrt(descriptor(picture))


@kernel
def _count_links(pieces: NDArray[np.int32], count: int, counts: NDArray[np.float64]) -> None:
    traced = np.zeros(count + 1, np.bool_)
    chain = np.empty(4 * pieces.size, np.uint8)
    for y in range(pieces.shape[0]):
        for x in range(pieces.shape[1]):
            if pieces[y, x] and not traced[pieces[y, x]]:
                traced[pieces[y, x]] = True
                length = _trace(pieces, y, x, chain)
                for link in range(length):
                    counts[chain[link], chain[(link + _DISPLACEMENT) % length]] += 1


@kernel
def _trace(pieces: NDArray[np.int32], top: int, left: int, chain: NDArray[np.uint8]) -> int:
    """Write the chain code that starts at a piece's first pixel, and return its length."""
    y, x, length, heading = top, left, 0, 6
    while True:
        for turn in range(8):  # From the sharpest right turn leftwards, which hugs the outside.
            link = (heading + 6 + turn) % 8
            if pieces[y + _DOWN[link], x + _RIGHT[link]]:
                break
        else:
            return 0
        if length and y == top and x == left and link == chain[0]:
            return length
        chain[length] = heading = link
        y, x, length = y + _DOWN[link], x + _RIGHT[link], length + 1
