"""MPEG-7 Color Layout: the cosine transform of an 8 × 8 thumbnail in YCbCr."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.picture import Picture, Pixels
from warmer.jit import kernel

_DCT = np.cos(np.outer(range(8), np.arange(0.5, 8)) * np.pi / 8) / np.sqrt([[8]] + 7 * [[4]])
_ROW, _COLUMN = np.divmod(np.arange(64), 8)
_ZIGZAG = np.lexsort((np.where((_ROW + _COLUMN) % 2, _ROW, _COLUMN), _ROW + _COLUMN))

# The knots of the piecewise linear quantisers, and the levels at them.
_LUMA_DC = (0, 64, 96, 160, 192, 256), (0, 16, 32, 96, 112, 128)
_CHROMA_DC = (64, 96, 112, 144, 160, 192), (0, 8, 16, 48, 56, 64)
_AC = (0, 64, 128, 256), (0, 64, 96, 128)


def descriptor(picture: Picture) -> NDArray[np.int64]:
    """64 Y, 64 Cb and 64 Cr levels in zigzag order: 6 bits for each first one, 5 for the rest."""
    exact = _coefficients(picture)
    whole = np.trunc(exact + np.copysign(0.499999, exact))
    ac = np.clip(np.trunc(whole / [[2], [1], [1]]), -256, 239)
    levels = (np.sign(ac) * np.floor(np.interp(np.abs(ac), *_AC)) + 132) // 8
    levels[0, 0] = np.interp(whole[0, 0] // 8, *_LUMA_DC) // 2
    levels[1:, 0] = np.minimum(np.interp(whole[1:, 0] // 8, *_CHROMA_DC), 63)
    return np.asarray(levels, np.int64).ravel()


def vector(picture: Picture) -> NDArray[np.floating]:
    """Signed square roots of the 28 coarsest Y and the 6 coarsest Cb and Cr coefficients."""
    coefficients = _coefficients(picture)
    coefficients[:, 0] -= 8 * 128
    coarse = np.concatenate([coefficients[0, :28], *coefficients[1:, :6]])
    # Unlike a plain root this is linear near 0, so it does not magnify rounding.
    return np.asarray(coarse / np.sqrt(np.abs(coarse) + 16))


def _coefficients(picture: Picture) -> NDArray[np.float64]:
    """``(3, 64)``."""
    sums = np.zeros((4, 8, 8), np.int64)
    _sum_cells(picture.rgb, sums)
    return np.asarray(_DCT @ (sums[:3] // sums[3]) @ _DCT.T).reshape(3, 64)[:, _ZIGZAG]


@kernel
def _sum_cells(rgb: Pixels, sums: NDArray[np.int64]) -> None:
    """Add up Y, Cb, Cr and the number of pixels in each cell of the grid."""
    height, width = rgb.shape[:2]
    for y in range(height):
        row = 8 * y // height
        for column in range(8):
            line = rgb[y, (column * width + 7) // 8 : ((column + 1) * width + 7) // 8]
            luma = cb = cr = 0
            for x in range(len(line)):
                red, green, blue = line[x, 0] / 256, line[x, 1] / 256, line[x, 2] / 256
                light = 0.299 * red + 0.587 * green + 0.114 * blue
                luma += int(219 * light + 16.5)
                cb += int(224 * 0.564 * (blue - light) + 128.5)
                cr += int(224 * 0.713 * (red - light) + 128.5)
            sums[0, row, column] += luma
            sums[1, row, column] += cb
            sums[2, row, column] += cr
            sums[3, row, column] += len(line)
