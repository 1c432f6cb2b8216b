"""Implicit diffusion along every line of one axis: the tridiagonal systems of Eq. 5.

Thomas' algorithm is serial along a line, so a bundle of lines is swept side by side, one per vector
lane. Lines that are themselves contiguous are first transposed into such a bundle.

Kernels index flat arrays with unsigned offsets. That spares Numba's test for negative indices,
which would keep the loops from vectorising.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from warmer import parallel
from warmer.diffusion import GRAIN, Floats
from warmer.jit import helper, intrinsic, kernel

_STRIDED_LANES = 512
_TRANSPOSED_LANES = 64
_CACHED = 2**17  # A bundle of so many samples stays in the second-level cache.
_FEW_LANES = 4
_BLOCK = 8


def solve(
    fields: Floats, links: Floats, axis: int, rate: float, out: Floats, share: float = 1.0
) -> None:
    """Move ``out`` by ``share`` of the way to ``(I − rate·A)⁻¹ fields``.

    ``A`` is the second difference along grid axis ``axis``, weighted by ``links``. With a share of
    1, ``out`` is only written to, and may be ``fields`` itself. The last axis takes no other share.
    """
    batch, channels, *grid = fields.shape
    length, inner = grid[axis], math.prod(grid[axis + 1 :])
    outer = batch * channels * math.prod(grid[:axis])
    transposed = axis == len(grid) - 1
    if transposed:
        lanes = min(_TRANSPOSED_LANES if length <= 512 else _TRANSPOSED_LANES // 2, outer)
        bundles = -(-outer // lanes)
    else:
        lanes = min(_STRIDED_LANES, max(_CACHED // length, _TRANSPOSED_LANES), inner)
        bundles = outer * -(-inner // lanes)
    real = fields.dtype.type
    arrays = fields.reshape(-1), links.reshape(-1), out.reshape(-1)
    sizes = length, inner, math.prod(grid), channels, lanes
    rate = min(rate, 1e30)  # Far past the point where a line is its mean, and short of overflow.
    run = partial(_solve_bundles, *arrays, *sizes, transposed, real(rate), real(share))
    parallel.split(run, bundles, grain=GRAIN // (length * lanes))


@kernel
def _solve_bundles(
    values: Floats,
    links: Floats,
    out: Floats,
    length: int,
    inner: int,
    volume: int,
    channels: int,
    lanes: int,
    transposed: bool,
    rate: np.floating,
    share: np.floating,
    start: int,
    stop: int,
) -> None:
    mean, pull = np.empty(length * lanes, out.dtype), np.empty(length * lanes, out.dtype)
    weight, last = np.empty(lanes, out.dtype), np.empty(lanes, out.dtype)
    per_slab = -(-inner // lanes)
    for bundle in range(start, stop):
        if transposed:
            first = bundle * lanes * length
            width = min(lanes, (values.size - first) // length)
        else:
            slab, column = bundle // per_slab, bundle % per_slab * lanes
            first = slab * length * inner + column
            width = min(lanes, inner - column)

        lane = 0
        while lane < width:  # A bundle of contiguous lines may reach into the next channel.
            at = first + lane * length
            link = at // (channels * volume) * volume + at % volume
            if transposed:
                run = min(width - lane, (volume - at % volume) // length)
                _transpose(values, at, length, mean, lane, width, run, length)
                _transpose(links, link, length, pull, lane, width, run, length)
            else:
                run = width
                for i in range(length):
                    _copy(values, at + i * inner, mean, i * width, width)
                    _copy(links, link + i * inner, pull, i * width, width)
            lane += run

        if width < _FEW_LANES:
            for lane in range(width):
                _sweep_one(mean, pull, lane, length, width, rate)
        else:
            _sweep(mean, pull, weight, last, length, width, rate)

        if transposed:
            _transpose(mean, 0, width, out, first, length, length, width)
            continue
        for i in range(length):
            if share == 1:
                _copy(mean, i * width, out, first + i * inner, width)
                continue
            source, target = np.uint64(i * width), np.uint64(first + i * inner)
            for j in range(np.uint64(width)):
                out[target + j] += share * (mean[source + j] - out[target + j])


@helper
def _sweep(
    mean: Floats,
    pull: Floats,
    weight: Floats,
    last: Floats,
    length: int,
    width: int,
    rate: np.floating,
) -> None:
    """Thomas' algorithm in place: ``mean`` holds the values and ``pull`` the links, lanes last.

    It is arranged as the Kalman smoother that it is. Each value becomes a weighted mean of values,
    and no pivot is a difference, so constants stay exact and any step size is stable.
    """
    one = mean.dtype.type(1)
    lanes = np.uint64(width)
    # Reading the last row from ``mean`` itself would look like an overlap, and stop vectorisation.
    for j in range(lanes):
        weight[j] = last[j] = 0
    for i in range(length):
        row = np.uint64(i) * lanes
        for j in range(lanes):
            total, conductance, value = one + weight[j], rate * pull[row + j], mean[row + j]
            mean[row + j] = last[j] = value + weight[j] / total * (last[j] - value)
            pull[row + j] = passed = conductance / (total + conductance)
            weight[j] = passed * total
    for i in range(length - 2, -1, -1):
        row = np.uint64(max(i * width, 0))
        for j in range(lanes):
            mean[row + j] = last[j] = mean[row + j] + pull[row + j] * (last[j] - mean[row + j])


@helper
def _sweep_one(
    mean: Floats, pull: Floats, lane: int, length: int, width: int, rate: np.floating
) -> None:
    """:func:`_sweep` for one lane. A lone signal runs faster with its state in registers."""
    one = mean.dtype.type(1)
    weight = last = one - one
    for i in range(length):
        at = np.uint64(i * width + lane)
        total, conductance, value = one + weight, rate * pull[at], mean[at]
        mean[at] = last = value + weight / total * (last - value)
        pull[at] = passed = conductance / (total + conductance)
        weight = passed * total
    for i in range(length - 2, -1, -1):
        at = np.uint64(i * width + lane)
        mean[at] = last = mean[at] + pull[at] * (last - mean[at])


@helper
def _copy(source: Floats, start: int, target: Floats, to: int, count: int) -> None:
    for j in range(np.uint64(count)):
        target[np.uint64(to) + j] = source[np.uint64(start) + j]


@helper
def _transpose(
    source: Floats,
    start: int,
    stride: int,
    target: Floats,
    to: int,
    target_stride: int,
    rows: int,
    columns: int,
) -> None:
    """``target[to + j·target_stride + i] = source[start + i·stride + j]``."""
    block_rows, block_columns = rows - rows % _BLOCK, columns - columns % _BLOCK
    for i in range(0, block_rows, _BLOCK):
        for j in range(0, block_columns, _BLOCK):
            corner = to + j * target_stride + i
            _transpose_block(source, start + i * stride + j, stride, target, corner, target_stride)
    for i in range(rows):
        for j in range(block_columns if i < block_rows else 0, columns):
            target[np.uint64(to + j * target_stride + i)] = source[
                np.uint64(start + i * stride + j)
            ]


@intrinsic
def _transpose_block(
    _: Any, source: Any, start: Any, stride: Any, target: Any, to: Any, target_stride: Any
) -> Any:
    """Transpose one 8 × 8 block in vector registers, which LLVM does not find by itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_data_type(source.dtype), _BLOCK)

        def row(place: Any, index: int) -> Any:
            array, offset, step = place
            data = context.make_array(source)(context, builder, array).data
            at = builder.add(offset, builder.mul(step, step.type(index)))
            return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())

        rows = [builder.load(row(arguments[:3], i), align=1) for i in range(_BLOCK)]
        # Each round swaps one bit of the row index with the same bit of the column index.
        for bit in (1, 2, 4):
            swapped = []
            for i in range(_BLOCK):
                picks = [j & ~bit | i & bit | (_BLOCK if j & bit else 0) for j in range(_BLOCK)]
                mask = ir.VectorType(ir.IntType(32), _BLOCK)(picks)
                swapped.append(builder.shuffle_vector(rows[i & ~bit], rows[i | bit], mask))
            rows = swapped
        for i in range(_BLOCK):
            builder.store(rows[i], row(arguments[3:], i), align=1)

    return types.void(source, types.intp, types.intp, source, types.intp, types.intp), generate
