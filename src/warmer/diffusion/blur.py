"""Gaussian smoothing with reflecting boundaries: the filter of Eq. 1."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from warmer import parallel
from warmer.diffusion import GRAIN, Floats
from warmer.jit import helper, kernel

_CHUNK = 2048  # Samples that stay in the first-level cache while every tap is added to them.


def blur(
    values: Floats, deviations: Sequence[float], buffers: tuple[Floats, Floats] | None = None
) -> Floats:
    """Smooth the last axes of an array, one standard deviation in samples for each.

    The Gaussian is cut at three deviations. The result lands in the first of two C-contiguous
    ``buffers``, and the second is scratch. With nothing to smooth, it may be ``values`` itself.
    """
    values, passes = np.ascontiguousarray(values), []
    for axis, deviation in enumerate(deviations, values.ndim - len(deviations)):
        # Ten lengths wide, the reflected Gaussian is flat.
        taps = _taps(min(deviation, 10.0 * values.shape[axis]), values.dtype)
        if len(taps) > 1:
            passes.append((taps, values.shape[axis], math.prod(values.shape[axis + 1 :])))
    buffers = buffers or (np.empty_like(values), np.empty_like(values))
    for done, (taps, length, inner) in enumerate(passes, 1):
        source, values = values.reshape(-1), buffers[(len(passes) - done) % 2]
        run = partial(_blur_rows, source, values.reshape(-1), taps, length, inner)
        parallel.split(run, source.size // inner, grain=4 * GRAIN // inner)
    return values


@lru_cache(maxsize=64)
def _taps(deviation: float, real: np.dtype[np.floating]) -> Floats:
    """The centre and one side of the filter."""
    offsets = np.arange(int(3 * deviation + 0.5) + 1)
    taps: Floats = np.exp(-0.5 * (offsets / (deviation or 1)) ** 2)
    taps /= 2 * taps.sum() - 1
    return taps.astype(real)


@kernel
def _blur_rows(
    source: Floats, out: Floats, taps: Floats, length: int, inner: int, row: int, stop: int
) -> None:
    """Filter along the middle axis of flat ``(outer, length, inner)`` arrays."""
    radius = len(taps) - 1
    while row < stop:
        end = min(row + 1 + _CHUNK // inner, stop)
        # First as if the lines had no ends, for long vector loops.
        first, last = max(row, radius), min(end, source.size // inner - radius)
        if first < last:
            at, count = np.uint64(first * inner), np.uint64((last - first) * inner)
            centre = taps[0]
            for j in range(count):
                out[at + j] = centre * source[at + j]
            for offset in range(1, radius + 1):
                # max() hides the falling offset, for which LLVM would take its scalar fallback.
                before = np.uint64(max(first - offset, 0) * inner)
                after, tap = np.uint64((first + offset) * inner), taps[offset]
                for j in range(count):
                    out[at + j] += tap * (source[before + j] + source[after + j])
        # Then the rows near an end again, reflected.
        i = row % length
        while row < end:
            if radius <= i < length - radius:
                row, i = min(row + length - radius - i, end), length - radius
                continue
            at, count = np.uint64(row * inner), np.uint64(inner)
            if inner == 1:
                total = taps[0] * source[at]
                for offset in range(1, radius + 1):
                    back, ahead = _reflect(i - offset, length), _reflect(i + offset, length)
                    pair = source[np.uint64(row - i + back)] + source[np.uint64(row - i + ahead)]
                    total += taps[offset] * pair
                out[at] = total
            else:
                centre = taps[0]
                for j in range(count):
                    out[at + j] = centre * source[at + j]
                for offset in range(1, radius + 1):
                    before = np.uint64((row - i + _reflect(i - offset, length)) * inner)
                    after = np.uint64((row - i + _reflect(i + offset, length)) * inner)
                    tap = taps[offset]
                    for j in range(count):
                        out[at + j] += tap * (source[before + j] + source[after + j])
            row, i = row + 1, 0 if i == length - 1 else i + 1


@helper
def _reflect(index: int, length: int) -> int:
    while not 0 <= index < length:
        index = -1 - index if index < 0 else 2 * length - 1 - index
    return index
