"""Weickert's coherence-enhancing diffusion, which smooths along ridges and so closes their gaps.

The flow is ``∂u/∂t = ∇·(D∇u)``. Where the structure tensor says that a neighbourhood has one
direction, ``D`` conducts along it and hardly at all across.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from warmer import parallel
from warmer.diffusion import GRAIN, Floats
from warmer.diffusion.aos import Grid
from warmer.diffusion.blur import blur
from warmer.errors import check_number
from warmer.jit import helper, kernel

_ACROSS = 0.001  # Weickert's α: the little that flows across ridges.
_CHECKERBOARD = 0.02  # Damps the one wave that a cell's gradient cannot see.
_STABLE_STEP = 0.45


@dataclass(frozen=True)
class Coherence:
    """Its settings, in samples. A volume is filtered slice by slice.

    Attributes:
        scale: ρ, the width over which directions are averaged.
        presmooth: σ, the blur that gradients are measured through.
    """

    scale: float = 4.0
    presmooth: float = 1.0

    def __post_init__(self) -> None:
        check_number("scale", self.scale, above=0)
        check_number("presmooth", self.presmooth, least=0)

    def run(self, fields: Floats, grid: Grid, taus: Iterable[float]) -> Iterator[Floats]:
        """Yield the fields after each step, during which the tensor is held still.

        A step is one cycle of fast explicit diffusion, in which n sweeps cover a time of order n².
        """
        for tau in taus:
            tensor = self._tensor(fields, grid)
            sweeps = max(math.ceil(math.sqrt(3 * tau / _STABLE_STEP + 0.25) - 0.5), 1)
            size = fields.dtype.type(3 * tau / (sweeps**2 + sweeps))
            fields = fields.copy()
            planes = fields.reshape(*fields.shape[:2], -1, *fields.shape[-2:])
            work = partial(_cycle, planes, tensor, size, sweeps)
            grain = GRAIN // (sweeps * math.prod(planes.shape[3:]))
            parallel.split(work, math.prod(planes.shape[:3]), grain=grain)
            yield fields

    def structure(self, fields: Floats, grid: Grid) -> Floats:
        """The structure tensor's ``yy``, ``xy`` and ``xx`` on the cells between four samples."""
        guide = grid.smooth(fields, self.presmooth)
        falling = guide[..., 1:, 1:] - guide[..., :-1, :-1]
        rising = guide[..., 1:, :-1] - guide[..., :-1, 1:]
        dy, dx = (falling + rising) / 2, (falling - rising) / 2
        products = np.stack([(a * b).mean(axis=1) for a, b in ((dy, dy), (dy, dx), (dx, dx))])
        if grid.known is not None:
            np.nan_to_num(products, copy=False)
        return blur(products, [self.scale] * 2)

    def _tensor(self, fields: Floats, grid: Grid) -> Floats:
        """``D`` and the checkerboard's damping on the cells, as ``(batch, slices, 4, Y, X)``."""
        yy, xy, xx = self.structure(fields, grid)
        coherence = np.sqrt((yy - xx) ** 2 + 4 * xy**2) + 1e-20
        # Where there is no more direction than unit noise gives by chance, all directions conduct.
        chance = 0.05 / (max(self.presmooth, 0.5) ** 3 * self.scale)
        blocked = (1 - _ACROSS) * (
            1 - 1 / (1 + np.square(np.square((coherence / chance).clip(max=1e4))))
        )
        cosine, sine = blocked * (yy - xx) / coherence, blocked * xy / coherence
        parts = [1 - (blocked + cosine) / 2, -sine, 1 - (blocked - cosine) / 2]
        tensor = np.stack([*parts, np.full_like(yy, _CHECKERBOARD)], axis=-3)
        if grid.known is not None:
            rows = grid.known[:, 0, ..., 1:, :] & grid.known[:, 0, ..., :-1, :]
            tensor *= (rows[..., 1:] & rows[..., :-1])[..., None, :, :]
        return tensor.reshape(len(fields), -1, *tensor.shape[-3:])


@kernel
def _cycle(
    planes: Floats, tensor: Floats, size: np.floating, sweeps: int, start: int, stop: int
) -> None:
    """Run one cycle in place on some of the ``(batch, channels, slices)`` planes.

    It takes the two-step form of the cycle, whose rounding errors stay small in any order.
    """
    _, channels, slices, height, width = planes.shape
    real = planes.dtype.type
    # What a row of cells takes from its four corners, with a zero at each end.
    above, below = np.empty((2, width + 1), planes.dtype), np.empty((2, width + 1), planes.dtype)
    upper = np.empty((2, width + 1), planes.dtype)
    now, before = np.empty((height, width), planes.dtype), np.empty((height, width), planes.dtype)
    _clear(upper)
    for number in range(start, stop):
        member, channel = divmod(number // slices, channels)
        plane, cells = planes[member, channel, number % slices], tensor[member, number % slices]
        for y in range(height):
            for x in range(width):
                now[y, x] = before[y, x] = plane[y, x]
        for sweep in range(sweeps):
            weight = real((4 * sweep + 2) / (2 * sweep + 3))
            _clear(above)
            _clear(below)
            for y in range(height):
                if y == height - 1:
                    _clear(upper)
                else:
                    _cell_row(
                        now[y],
                        now[y + 1],
                        cells[0, y],
                        cells[1, y],
                        cells[2, y],
                        cells[3, y],
                        upper,
                        below,
                    )
                for x in range(width):
                    loss = upper[0, x + 1] + upper[1, x] + above[0, x + 1] + above[1, x]
                    before[y, x] += weight * (now[y, x] - size * loss - before[y, x])
                above, below = below, above
            now, before = before, now
        for y in range(height):
            for x in range(width):
                plane[y, x] = now[y, x]


@helper
def _clear(rows: Floats) -> None:
    """As ``rows.fill(0)``, which with ``np.zeros`` takes Numba a third of a second to compile."""
    for x in range(rows.shape[1]):
        rows[0, x] = rows[1, x] = 0


@helper
def _cell_row(
    top: Floats,
    bottom: Floats,
    yy: Floats,
    xy: Floats,
    xx: Floats,
    damping: Floats,
    upper: Floats,
    lower: Floats,
) -> None:
    """The derivative of each cell's energy by its left and right corners, above and below."""
    half = top.dtype.type(0.5)
    for x in range(len(yy)):
        falling, rising = bottom[x + 1] - top[x], bottom[x] - top[x + 1]
        dy, dx = half * (falling + rising), half * (falling - rising)
        down, right = half * (yy[x] * dy + xy[x] * dx), half * (xy[x] * dy + xx[x] * dx)
        twist = damping[x] * (top[x] - top[x + 1] - bottom[x] + bottom[x + 1])
        upper[0, x + 1], upper[1, x + 1] = twist - down - right, right - down - twist
        lower[0, x + 1], lower[1, x + 1] = down - right - twist, twist + down + right
