"""Medians, which take outliers from a flow and move its edges to those of the image."""

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.flow import Planes
from warmer.jit import kernel

_Five = tuple[np.float32, np.float32, np.float32, np.float32, np.float32]

_TOLERANCE = 3.0
"""The difference in grey levels at which a neighbour's weight falls to a quarter."""
_STEPS = 256
"""The weighted median is found to one part in so many of a pixel."""


def median(planes: Planes) -> Planes:
    """Close to the 5 × 5 median: sort each square both ways, and take that of its diagonal."""
    out = np.empty_like(planes)
    for plane, result in zip(planes, out, strict=True):
        _median(plane, result)
    return out


def neighbours(count: int, deviation: float) -> NDArray[np.int32]:
    """``(2, count)`` offsets in opposite pairs, spread evenly under a Gaussian by a spiral."""
    turn = np.arange(count // 2)
    radius = deviation * np.sqrt(-2 * np.log1p(-0.9 * turn / len(turn)))
    angle = turn * np.pi * (3 - np.sqrt(5))
    half = np.rint(radius * np.stack([np.cos(angle), np.sin(angle)]))
    return np.concatenate([half, -half], axis=1).astype(np.int32)


@kernel
def weighted_median(
    flow: Planes,
    slopes: Planes,
    guide: Planes,
    visible: Planes,
    wanted: NDArray[np.bool_],
    lean: Planes,
    offsets: NDArray[np.int32],
    out: Planes,
) -> None:
    """Give each ``wanted`` pixel the median flow of the visible neighbours that look like it.

    Args:
        flow: ``(2, H, W)``.
        slopes: ``(2, 2, H, W)``, by x and by y. Neighbours' flows are carried along them.
        guide: ``(channels, H, W)``, the image.
        visible: ``(H, W)`` weights from 0 to 1.
        wanted: Where to write to ``out``.
        lean: ``(H, W)``. The quantile that is taken lies so far from ½, towards slower motion.
        offsets: ``(2, n)``, the (x, y) of up to 200 neighbours.
        out: Shaped like ``flow``.
    """
    channels, height, width = guide.shape
    count, one = offsets.shape[1], np.float32(1)
    flat_flow, flat_guide, flat_visible = flow.ravel(), guide.ravel(), visible.ravel()
    places, taken = np.empty(count, np.uint32), np.empty(count, np.float32)
    distances = np.empty(count, np.float32)
    # Whole numbers may be summed in any order, so these loops vectorise.
    weights, steps = np.empty(count, np.int32), np.empty(count, np.int32)
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                continue
            for k in range(count):
                column = min(max(np.int32(x + offsets[0, k]), np.int32(0)), np.int32(width - 1))
                row = min(max(np.int32(y + offsets[1, k]), np.int32(0)), np.int32(height - 1))
                places[k], distances[k] = row * width + column, 0
            for channel in range(channels):
                own, plane = guide[channel, y, x], np.uint64(channel * height * width)
                for k in range(count):
                    difference = flat_guide[plane + places[k]] - own
                    distances[k] += difference * difference
            for k in range(count):
                taken[k] = flat_visible[places[k]]
            total, scale = np.int32(0), np.float32(1 / (channels * _TOLERANCE**2))
            for k in range(count):
                likeness = one / (one + scale * distances[k])
                weights[k] = np.int32(np.float32(1e7) * likeness * likeness * taken[k] + one)
                total = np.int32(total + weights[k])

            for part in range(2):
                own, plane = flow[part, y, x], np.uint64(part * height * width)
                by_x, by_y = slopes[0, part, y, x], slopes[1, part, y, x]
                for k in range(count):
                    taken[k] = flat_flow[plane + places[k]]
                low, high = np.int32(2**30), np.int32(-(2**30))
                for k in range(count):
                    rise = by_x * np.float32(offsets[0, k]) + by_y * np.float32(offsets[1, k])
                    steps[k] = np.int32((taken[k] - own - rise) * np.float32(_STEPS))
                    low, high = min(low, steps[k]), max(high, steps[k])
                share = total * (0.5 - lean[y, x] * np.sign(2 * _STEPS * own + low + high))
                while low < high:
                    middle, below = np.int32((low + high) >> 1), np.int32(0)
                    for k in range(count):
                        below = np.int32(below + weights[k] * (steps[k] <= middle))
                    enough = below >= share
                    low, high = (low, middle) if enough else (np.int32(middle + 1), high)
                out[part, y, x] = own + low / _STEPS


@kernel
def _median(plane: Planes, out: Planes) -> None:
    height, width = plane.shape
    ranks = np.empty((5, width + 4), np.float32)
    a, b, c, d, e = ranks[0], ranks[1], ranks[2], ranks[3], ranks[4]
    for y in range(height):
        p, q, r = plane[max(y - 2, 0)], plane[max(y - 1, 0)], plane[y]
        s, t = plane[min(y + 1, height - 1)], plane[min(y + 2, height - 1)]
        for x in range(width):
            a[x + 2], b[x + 2], c[x + 2], d[x + 2], e[x + 2] = _sorted(p[x], q[x], r[x], s[x], t[x])
        for rank in range(5):
            ranks[rank, 0] = ranks[rank, 1] = ranks[rank, 2]
            ranks[rank, width + 2] = ranks[rank, width + 3] = ranks[rank, width + 1]
        for x in range(width):
            out[y, x] = _sorted(
                _sorted(a[x], a[x + 1], a[x + 2], a[x + 3], a[x + 4])[4],
                _sorted(b[x], b[x + 1], b[x + 2], b[x + 3], b[x + 4])[3],
                _sorted(c[x], c[x + 1], c[x + 2], c[x + 3], c[x + 4])[2],
                _sorted(d[x], d[x + 1], d[x + 2], d[x + 3], d[x + 4])[1],
                _sorted(e[x], e[x + 1], e[x + 2], e[x + 3], e[x + 4])[0],
            )[2]


@kernel
def _sorted(a: np.float32, b: np.float32, c: np.float32, d: np.float32, e: np.float32) -> _Five:
    a, b = min(a, b), max(a, b)
    d, e = min(d, e), max(d, e)
    c, e = min(c, e), max(c, e)
    c, d = min(c, d), max(c, d)
    b, e = min(b, e), max(b, e)
    a, d = min(a, d), max(a, d)
    a, c = min(a, c), max(a, c)
    b, d = min(b, d), max(b, d)
    b, c = min(b, c), max(b, c)
    return a, b, c, d, e
