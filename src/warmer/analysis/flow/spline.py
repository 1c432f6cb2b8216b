"""Values of a frame between its pixels, and its derivatives at them."""

import numpy as np
from scipy import ndimage

from warmer.analysis.flow import Planes
from warmer.jit import kernel

_MARGIN = 2
_RUN = 256


class Spline:
    """The cubic spline through ``(channels, H, W)`` samples. It repeats their border outside."""

    def __init__(self, samples: Planes) -> None:
        for axis in (1, 2):
            samples = ndimage.spline_filter1d(samples, 3, axis, np.float32, "reflect")
        self._knots = np.pad(samples, [(0, 0), (_MARGIN,) * 2, (_MARGIN,) * 2], "symmetric")

    def at(self, points: Planes) -> Planes:
        """``(channels, ...)`` values at ``points``, which are ``(2, ...)`` as (x, y)."""
        out = np.empty((len(self._knots), *points.shape[1:]), np.float32)
        for knots, values in zip(self._knots, out, strict=True):
            _evaluate(knots, points[0].ravel(), points[1].ravel(), values.ravel())
        return out


def gradient(planes: Planes) -> Planes:
    """``(2, planes, H, W)``: derivatives by x and by y, from five taps."""
    out = np.empty((2, *planes.shape), np.float32)
    for index, plane in enumerate(planes):
        _differentiate(plane, out[0, index], out[1, index])
    return out


@kernel
def _evaluate(knots: Planes, x: Planes, y: Planes, out: Planes) -> None:
    """Only fetching the 16 taps is done point by point. The arithmetic around it vectorises."""
    height, width = knots.shape
    flat, zero = knots.ravel(), np.float32(0)
    right, bottom = np.float32(width - 2 * _MARGIN - 1), np.float32(height - 2 * _MARGIN - 1)
    corner, work = np.empty(_RUN, np.int64), np.empty(18 * _RUN, np.float32)
    for start in range(0, len(x), _RUN):
        count = min(_RUN, len(x) - start)
        for i in range(count):
            at = np.uint64(start + i)
            px, py = min(max(zero, x[at]), right), min(max(zero, y[at]), bottom)
            column, row = np.int32(px), np.int32(py)
            corner[i] = (row + _MARGIN - 1) * width + column + _MARGIN - 1
            work[16 * _RUN + i], work[17 * _RUN + i] = px - np.float32(column), py - np.float32(row)
        for i in range(count):
            first = corner[i]
            for down in range(4):
                for across in range(4):
                    tap = flat[np.uint64(first + down * width + across)]
                    work[(4 * down + across) * _RUN + i] = tap
        for i in range(count):
            t, j, k, m = work[16 * _RUN + i], 4 * _RUN + i, 8 * _RUN + i, 12 * _RUN + i
            out[np.uint64(start + i)] = _cubic(
                _cubic(work[i], work[_RUN + i], work[2 * _RUN + i], work[3 * _RUN + i], t),
                _cubic(work[j], work[_RUN + j], work[2 * _RUN + j], work[3 * _RUN + j], t),
                _cubic(work[k], work[_RUN + k], work[2 * _RUN + k], work[3 * _RUN + k], t),
                _cubic(work[m], work[_RUN + m], work[2 * _RUN + m], work[3 * _RUN + m], t),
                work[17 * _RUN + i],
            )


@kernel
def _cubic(a: np.float32, b: np.float32, c: np.float32, d: np.float32, t: np.float32) -> np.float32:
    """A B-spline, ``t`` of the way from knot b to knot c."""
    half, sixth = np.float32(1 / 2), np.float32(1 / 6)
    bend = (a - b) + (c - b)
    twist = (b - c) + (d - c) - bend
    return b + sixth * bend + t * (half * (c - a) + t * (half * bend + t * sixth * twist))


@kernel
def _differentiate(plane: Planes, by_x: Planes, by_y: Planes) -> None:
    height, width = plane.shape
    near, far = np.float32(8 / 12), np.float32(1 / 12)
    row = np.empty(width + 4, np.float32)
    for y in range(height):
        a, b, c = plane[max(y - 2, 0)], plane[max(y - 1, 0)], plane[y]
        d, e = plane[min(y + 1, height - 1)], plane[min(y + 2, height - 1)]
        for x in range(width):
            by_y[y, x] = near * (d[x] - b[x]) - far * (e[x] - a[x])
            row[x + 2] = c[x]
        row[0] = row[1] = c[0]
        row[width + 2] = row[width + 3] = c[width - 1]
        for x in range(width):
            by_x[y, x] = near * (row[x + 3] - row[x + 1]) - far * (row[x + 4] - row[x])
