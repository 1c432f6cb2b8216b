"""Blends results by their local risk, so that each place gets the one that suits it."""

import math
from functools import partial

import numpy as np

from warmer import parallel
from warmer.analysis.twins import Twins
from warmer.diffusion import GRAIN, Floats
from warmer.diffusion.blur import blur
from warmer.jit import helper, kernel

# A result loses a factor of e in weight for this much more risk, in noise variances, summed over a
# window. Exponential weighting is known to be safe from 4 up.
_TEMPERATURE = 7.0


class Blend:
    """A running soft minimum of the risk over results for some twins, starting from the data.

    Risks and weights live on cells of a few samples a side, which makes a wide window cheap.
    """

    def __init__(self, twins: Twins, window: float) -> None:
        self.values = twins.fields[: twins.batch].copy()
        self._twins = twins
        self._cell = max(2, round(window / 1.2))
        self._deviations = [window / self._cell] * len(twins.grid.spacing)
        # The risk is surest where the noise is weakest, so it is weighed in local variances.
        self.variance = variance = twins.variance(self._cell)
        samples = math.prod(min(3.5 * window, length) for length in twins.fields.shape[2:])
        self._unit = _TEMPERATURE / samples * np.maximum(self._average(variance), 1e-6)
        self._log_total = np.zeros_like(variance)

    def add(self, filtered: Floats) -> Floats:
        """Take in one more result, and return its :meth:`Twins.risk` by cell."""
        risk = self._twins.risk(filtered, self._cell)
        log_weight = -self._average(risk) / self._unit
        # This is np.logaddexp, which is not vectorised.
        lesser = np.exp(-np.minimum(np.abs(log_weight - self._log_total), 40))
        self._log_total = np.maximum(self._log_total, log_weight) + np.log(1 + lesser)
        shares = np.exp(log_weight - self._log_total).astype(self.values.dtype)
        padding = (1,) * (5 - shares.ndim)
        shares = shares.reshape(-1, *padding, *shares.shape[2:])
        out = self.values.reshape(-1, *padding, *self.values.shape[2:])
        source = filtered[: len(self.values)].reshape(out.shape)
        width = out.shape[-1]
        run = partial(_move_towards, out, source, shares, self._cell)
        parallel.split(run, out.size // width, grain=2 * GRAIN // width)
        return risk

    def _average(self, sums: Floats) -> Floats:
        """The window's own estimate is noisy, so the wider neighbourhood has half the say."""
        near = blur(sums.astype(self.values.dtype), self._deviations)
        return (near + blur(near, [4 * deviation for deviation in self._deviations])) / 2


@kernel
def _move_towards(
    out: Floats, source: Floats, shares: Floats, cell: int, start: int, stop: int
) -> None:
    """Move ``(planes, Z, Y, X)`` values towards ``source`` by shares interpolated between cells."""
    _, depth, height, width = out.shape
    real = out.dtype.type
    left, right = np.empty(width, np.uint32), np.empty(width, np.uint32)
    along = np.empty(width, out.dtype)
    for x in range(width):
        left[x], right[x], along[x] = _between(x, cell, shares.shape[3])
    # The four rows of cells around a row of samples, at full width. They serve several rows.
    corners, held = np.empty((4, width), out.dtype), (-1, -1, -1)
    for row in range(start, stop):
        plane, z, y = row // (depth * height), row // height % depth, row % height
        near, far, inward = _between(z, cell, shares.shape[1])
        above, below, down = _between(y, cell, shares.shape[2])
        if held != (plane, near, above):
            held = (plane, near, above)
            for corner in range(4 if depth > 1 else 2):
                cells = shares[plane, far if corner > 1 else near, below if corner % 2 else above]
                for x in range(width):
                    corners[corner, x] = cells[left[x]] + along[x] * (
                        cells[right[x]] - cells[left[x]]
                    )
        a, b, back = real(down), real(inward), 2 if depth > 1 else 0
        for x in range(width):
            front = corners[0, x] + a * (corners[1, x] - corners[0, x])
            rear = corners[back, x] + a * (corners[back + 1, x] - corners[back, x])
            share = front + b * (rear - front)
            out[plane, z, y, x] += share * (source[plane, z, y, x] - out[plane, z, y, x])


@helper
def _between(index: int, cell: int, cells: int) -> tuple[int, int, float]:
    """The cells whose centres lie either side of a sample, and how far it is towards the second."""
    position = min(max((index + 0.5) / cell - 0.5, 0.0), cells - 1.0)
    return int(position), min(int(position) + 1, cells - 1), position - int(position)
