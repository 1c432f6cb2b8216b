"""Co-occurrence counting, for any picture of small whole numbers."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.picture import Mask, Pixels
from warmer.jit import kernel


def count_pairs(
    codes: Pixels, offsets: NDArray[np.int64], levels: int, where: Mask | None = None
) -> NDArray[np.int32]:
    """How often code ``i`` has code ``j`` at each ``(down, right)`` offset, ``(offsets, i, j)``.

    Both pixels must lie in ``where``, if that is given.
    """
    if where is not None:
        return count_pairs(np.where(where, codes, levels), offsets, levels + 1)[:, :-1, :-1]
    counts = np.zeros((len(offsets), levels, levels), np.int32)
    _count(codes, offsets, counts)
    return counts


@kernel
def _count(codes: Pixels, offsets: NDArray[np.int64], counts: NDArray[np.int32]) -> None:
    height, width = codes.shape
    for index in range(len(offsets)):
        down, right = offsets[index, 0], offsets[index, 1]
        matrix = counts[index]
        for y in range(height - down):
            first, second = codes[y, max(0, -right) :], codes[y + down, max(0, right) :]
            for x in range(width - abs(right)):
                matrix[first[x], second[x]] += 1
