"""Kernels that cut a series into flat or sloping pieces by penalised least squares.

A piece is summed up by its *moments*: count, mean position, mean value, and the centred sums of
position², position × value and value². Unlike running totals they stay exact in a long series.
"""

from functools import reduce

import numpy as np

from warmer import parallel
from warmer.analysis.changes import Indices, Reals
from warmer.diffusion import GRAIN
from warmer.jit import kernel

_COARSE = 16  # Places at which a window is first tried.
_MOST_OPEN = 400  # Starts of the last piece that are kept open, which bounds the time per block.


def contrasts(values: Reals) -> Reals:
    """``(n,)``: the squared error that a step at each sample saves, where it is a window's best.

    Windows double in length and overlap by half, so that any step is alone in one. NaN is skipped.
    """
    known = ~np.isnan(values)
    sums, counts = np.zeros((2, len(values) + 1))
    np.cumsum(np.where(known, values, 0), out=sums[1:])
    np.cumsum(known, out=counts[1:])
    widths = 2 ** np.arange(4, len(values).bit_length() + 2)
    shares = parallel.split(
        lambda first, last: _best_steps(sums, counts, widths[first:last]),
        len(widths),
        grain=max(GRAIN // len(values), 4),
    )
    return reduce(np.maximum, shares)


@kernel
def _best_steps(sums: Reals, counts: Reals, widths: Indices) -> Reals:
    n = len(sums) - 1
    saved = np.zeros(n)
    for width in widths:
        for start in range(0, max(n - width // 2, 1), width // 2):
            stop = min(start + width, n)
            # A wide window is searched coarsely, and then closely around the best place.
            stride = max(width // _COARSE, 1)
            best, at = _best_step(sums, counts, start, stop, start, stop, stride)
            if stride > 1:
                first, last = max(at - stride, start), min(at + stride, stop)
                best, at = _best_step(sums, counts, start, stop, first, last, 1)
            saved[at] = max(saved[at], best)
    return saved


@kernel
def _best_step(
    sums: Reals, counts: Reals, start: int, stop: int, first: int, last: int, stride: int
) -> tuple[float, int]:
    count, total = counts[stop] - counts[start], sums[stop] - sums[start]
    best, at = 0.0, start
    for i in range(first, last, stride):
        left = counts[i] - counts[start]
        gain = ((sums[i] - sums[start]) * count - total * left) ** 2 / (
            left * (count - left) * count + 1e-9
        )
        at, best = (i, gain) if gain > best else (at, best)
    return best, at


@kernel
def moments(x: Reals, values: Reals, bounds: Indices) -> Reals:
    """``(pieces, columns, 6)``: the moments of the known values between consecutive bounds."""
    result = np.zeros((len(bounds) - 1, len(values), 6))
    for piece in range(len(result)):
        for column in range(len(values)):
            y, out = values[column], result[piece, column]
            count = sum_x = sum_y = xx = xy = yy = 0.0
            for i in range(bounds[piece], bounds[piece + 1]):
                if not np.isnan(y[i]):
                    count, sum_x, sum_y = count + 1, sum_x + x[i], sum_y + y[i]
            mean_x, mean_y = sum_x / max(count, 1.0), sum_y / max(count, 1.0)
            for i in range(bounds[piece], bounds[piece + 1]):
                if not np.isnan(y[i]):
                    dx, dy = x[i] - mean_x, y[i] - mean_y
                    xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            out[0], out[1], out[2], out[3], out[4], out[5] = count, mean_x, mean_y, xx, xy, yy
    return result


@kernel
def cheapest_cuts(blocks: Reals, weights: Reals, change_cost: float, slope_cost: float) -> Indices:
    """Join consecutive blocks of moments into the pieces of least weighted error plus costs.

    This is optimal partitioning with the pruning of Killick, Fearnhead and Eckley (2012). Entry
    ``i`` of the result is the first block of the last piece in the best partition of ``i`` blocks.
    """
    columns = len(weights)
    previous, best = np.zeros(len(blocks) + 1, np.intp), 0.0
    starts, pieces = np.zeros(_MOST_OPEN, np.intp), np.zeros((_MOST_OPEN, columns, 6))
    before, totals, opened = np.zeros(_MOST_OPEN), np.zeros(_MOST_OPEN), 0
    for end in range(len(blocks)):
        starts[opened], before[opened] = end, best + change_cost
        pieces[opened] = 0.0
        opened += 1
        best, worst = np.inf, 0.0
        for k in range(opened):
            total = before[k]
            for c in range(columns):
                added = blocks[end, c, 0]
                if added > 0:
                    share = added / (pieces[k, c, 0] + added)
                    dx, dy = (
                        blocks[end, c, 1] - pieces[k, c, 1],
                        blocks[end, c, 2] - pieces[k, c, 2],
                    )
                    pull = pieces[k, c, 0] * share
                    pieces[k, c, 0] += added
                    pieces[k, c, 1] += share * dx
                    pieces[k, c, 2] += share * dy
                    pieces[k, c, 3] += blocks[end, c, 3] + pull * dx * dx
                    pieces[k, c, 4] += blocks[end, c, 4] + pull * dx * dy
                    pieces[k, c, 5] += blocks[end, c, 5] + pull * dy * dy
                total += weights[c] * pieces[k, c, 5]
                if pieces[k, c, 3] > 0:
                    saved = weights[c] * pieces[k, c, 4] ** 2 / pieces[k, c, 3]
                    total -= max(saved - slope_cost, 0.0)
            totals[k], worst = total, max(worst, total)
            if total < best:
                best, previous[end + 1] = total, starts[k]
        # A start this far behind can never win again, even with a slope that is paid for already.
        limit = best + change_cost + columns * slope_cost
        if opened == _MOST_OPEN:
            limit = min(limit, worst)
        for k in range(opened - 1, -1, -1):
            if totals[k] >= limit and starts[k] != previous[end + 1]:
                opened -= 1
                starts[k], before[k] = starts[opened], before[opened]
                for c in range(columns):
                    for m in range(6):
                        pieces[k, c, m] = pieces[opened, c, m]
    return previous
