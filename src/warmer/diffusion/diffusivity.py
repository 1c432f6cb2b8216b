"""How freely each link conducts, given the gradient there: Eq. 2 and its relatives."""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.diffusion import GRAIN, Floats
from warmer.jit import helper, kernel

DIFFUSIVITIES = ("weickert", "perona-malik", "charbonnier", "linear")
_WEICKERT, _PERONA_MALIK, _CHARBONNIER, _LINEAR = range(4)
_SERIES = tuple(1 / math.factorial(order) for order in range(8, 0, -1))
_CHUNK = 2048  # Links that stay in the first-level cache while every term is added to them.


def conduct(
    guide: Floats,
    axis: int,
    contrasts: Sequence[float],
    diffusivity: str,
    sharpness: float,
    *,
    isotropic: bool,
    runs: Floats | None = None,
    out: Floats | None = None,
) -> Floats:
    """The links along one grid axis, from the gradient of the fields ``guide`` midway along each.

    ``contrasts`` is λ as a difference between neighbours, for each grid axis. The squared gradient
    is averaged over channels. Unless ``isotropic``, only its component along the link counts. The
    gradient is divided by ``runs``, which broadcasts against the links. A link to a NaN is cut.
    """
    batch, channels, *grid = guide.shape
    real = guide.dtype.type
    links = np.empty((batch, *grid), real) if out is None else out
    padding = 3 - len(grid)
    shape = np.array([1] * padding + grid)
    scales = np.zeros(3, real)
    for other in range(len(grid)) if isotropic else [axis]:
        scales[padding + other] = min(1 / (contrasts[other] * math.sqrt(channels)), 1e37)
    law = DIFFUSIVITIES.index(diffusivity), real(sharpness / 2), real(flux_constant(sharpness))
    divisors = np.empty(0, real) if runs is None else np.square(runs, dtype=real).reshape(-1)
    arrays = guide.reshape(-1), links.reshape(-1), divisors
    run = partial(_conduct_rows, *arrays, shape, channels, padding + axis, scales, *law)
    parallel.split(run, links.size // grid[-1], grain=GRAIN // grid[-1])
    return links


@cache
def flux_constant(sharpness: float) -> float:
    """The ``c`` of Eq. 2 that makes the flux peak at the contrast: ``exp(c) = 1 + sharpness·c``."""
    c = 2 * sharpness
    for _ in range(200):  # Newton's method descends to the positive root of this convex function.
        c -= (c - math.log1p(sharpness * c)) / (1 - sharpness / (1 + sharpness * c))
    return c


@kernel
def _conduct_rows(
    guide: Floats,
    links: Floats,
    divisors: Floats,
    shape: NDArray[np.int64],
    channels: int,
    axis: int,
    scales: Floats,
    law: int,
    power: np.floating,
    constant: np.floating,
    row: int,
    stop: int,
) -> None:
    depth, height, width = shape[0], shape[1], shape[2]
    strides = (height * width, width, 1)
    step = strides[axis]
    rises = np.empty(_CHUNK + width, guide.dtype)
    while row < stop:
        # Rows whose neighbours lie at the same offsets go together, for long vector loops.
        member, z, y = row // (depth * height), row // height % depth, row % height
        rows = min(height - 1 - y, stop - row, 1 + _CHUNK // width) if 0 < y < height - 1 else 1
        first, count = row * width, rows * width
        chunk = links[first : first + count]
        row += rows
        for j in range(count):
            chunk[j] = 0
        if (z, y, 0)[axis] == shape[axis] - 1:
            continue

        for channel in range(channels):
            at = first + (member * (channels - 1) + channel) * depth * height * width
            inside = count - (axis == 2)
            here, there, scale = np.uint64(at), np.uint64(at + step), scales[axis]
            for j in range(np.uint64(inside)):
                slope = scale * (guide[there + j] - guide[here + j])
                chunk[j] += slope * slope
            for other in range(3):
                if other == axis or scales[other] == 0 or shape[other] == 1:
                    continue
                if other == 2:
                    _rises(guide, at, at + 2, step, rises, 1, count - 2)
                    for j in range(0, count, width):
                        end = j + width - 1
                        _rises(guide, at + j, at + j + 1, step, rises, j, 1)
                        _rises(guide, at + end - 1, at + end, step, rises, end, 1)
                else:
                    index = (z, y)[other]
                    back = at - strides[other] * (index > 0)
                    ahead = at + strides[other] * (index < shape[other] - 1)
                    _rises(guide, back, ahead, step, rises, 0, inside)
                zero, quarter = guide.dtype.type(0), guide.dtype.type(0.25) * scales[other]
                for j in range(inside):
                    slope = zero if math.isnan(rises[j]) else quarter * rises[j]
                    chunk[j] += slope * slope

        if divisors.size:
            for j in range(count):
                chunk[j] /= divisors[(first + j) % divisors.size]
        _apply_law(chunk, law, power, constant)
        if axis == 2:
            for j in range(width - 1, count, width):
                chunk[j] = 0


@helper
def _rises(
    guide: Floats, back: int, ahead: int, step: int, out: Floats, start: int, count: int
) -> None:
    """Central differences across some links, summed over each link's two ends."""
    to, a, b, along = np.uint64(start), np.uint64(back), np.uint64(ahead), np.uint64(step)
    for j in range(np.uint64(count)):
        out[to + j] = (guide[b + j] - guide[a + j]) + (guide[b + along + j] - guide[a + along + j])


@helper
def _apply_law(line: Floats, law: int, power: np.floating, constant: np.floating) -> None:
    """Turn ``(‖∇u‖/λ)²`` into the diffusivity in place, and NaN into zero."""
    real, count = line.dtype.type, line.size
    zero, one = real(0), real(1)
    if law == _WEICKERT:
        if power != 1:
            for j in range(count):
                line[j] **= power
        # −expm1(−x) from its series at x/64 and six doublings. Unlike libm's, it vectorises.
        # Three short loops overlap in the processor better than one long chain.
        for j in range(count):
            line[j] = min(constant / line[j], real(40)) * real(-1 / 64)
        for j in range(count):
            series = real(_SERIES[0])
            for term in range(1, len(_SERIES)):
                series = series * line[j] + real(_SERIES[term])
            line[j] *= series
        for j in range(count):
            value = line[j]
            for _ in range(6):
                value *= value + real(2)
            line[j] = zero if math.isnan(value) else -value
    elif law == _PERONA_MALIK:
        for j in range(count):
            line[j] = zero if math.isnan(line[j]) else one / (one + line[j])
    elif law == _CHARBONNIER:
        for j in range(count):
            line[j] = zero if math.isnan(line[j]) else one / np.sqrt(one + line[j])
    else:
        for j in range(count):
            line[j] = zero if math.isnan(line[j]) else one
