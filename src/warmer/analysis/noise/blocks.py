"""Small blocks of the data in the cosine basis, where noise and signal part most easily."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame

_MOST_SAMPLES = 2**18


@dataclass(frozen=True, eq=False)
class Blocks:
    """Evenly spread blocks, in standard units.

    In those units and rounded, data in any units become the same numbers, ties included.

    Attributes:
        waves: ``(count, colours, *block)`` cosine coefficients, of which the first means nothing.
        means: ``(count, colours)``, less ``level``.
        level: The mean of all blocks, in the data's units.
        unit: What 1 is in the data's units. Its sign follows the data's.
    """

    waves: Floats
    means: NDArray[np.float64]
    level: float
    unit: float

    @classmethod
    def of(cls, frames: Sequence[Frame], side: int) -> "Blocks | None":
        """Blocks along the two longest axes, or ``None`` if the data are nearly all constant.

        Constant areas are padding, saturation or drawing. They and their rims say nothing of noise.
        """
        blocks, touching = _without_holes(*_gather(frames, side), side)
        if touching.sum() >= 0.95 * touching.size:
            return None
        blocks = blocks[~touching] if touching.any() else blocks
        inside = tuple(range(2, blocks.ndim))
        means = blocks.mean(axis=inside)
        level = float(means.mean())
        blocks -= blocks[:, :, *[slice(1)] * len(inside)].copy()
        unit = math.copysign(max(blocks.max(), -blocks.min()), means[0, 0] - level)
        if not unit:
            return None
        waves = fft.dctn((blocks / unit).astype(np.float32), axes=inside, norm="ortho")
        means = ((means - level) / unit).astype(np.float32).astype(np.float64)
        return cls(waves, means, level, unit)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of one block."""
        return self.waves.shape[2:]

    @property
    def brightness(self) -> Floats:
        """Each block's mean over its colours."""
        brightness: Floats = self.means.mean(axis=1)
        return brightness

    def band(self, chosen: NDArray[np.bool_]) -> Floats:
        """Some coefficients, as ``(count, colours, frequencies)``."""
        return self.waves.reshape(*self.waves.shape[:2], -1).compress(chosen.ravel(), axis=-1)

    def subset(self, chosen: NDArray[np.bool_]) -> "Blocks":
        """Some of the blocks."""
        return Blocks(self.waves[chosen], self.means[chosen], self.level, self.unit)


def _gather(frames: Sequence[Frame], side: int) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """``(count, colours, *block)`` values, and which blocks touch a constant one."""
    frames = frames[:: -(-len(frames) // 32)]
    shape = np.min([frame.values.shape[1:] for frame in frames], axis=0)
    block = np.ones_like(shape)
    longest = np.argsort(np.minimum(shape, side), kind="stable")[-2:]
    block[longest] = np.minimum(shape[longest], side)
    places = shape - block + 1
    wanted = np.clip(
        shape.prod() * len(frames), _MOST_SAMPLES // (4 if side <= 8 else 1), _MOST_SAMPLES
    )
    crowding = max(places.prod() * len(frames) * side**2 / wanted, 1)
    stride = max(round(crowding ** (1 / len(shape))), 1 if len(shape) == 1 else side // 2 + 1)
    lattice = (slice(None), *(slice(0, count, stride) for count in places))
    reach = np.where(block > 1, 2 * -(-block // stride) + 1, 1)

    blocks, touching = [], []
    for frame in frames:
        windows = sliding_window_view(frame.values, (len(frame.values), *block))[lattice][0]
        rows = windows.astype(np.float64, "C").reshape(*windows.shape[: len(shape) + 1], -1)
        constant = (rows == rows[..., :1]).all(axis=(-2, -1))
        if constant.any():
            constant = ndimage.maximum_filter(constant, tuple(reach))
        blocks.append(rows.reshape(-1, len(frame.values), *block[block > 1]))
        touching.append(constant.ravel())
    return np.concatenate(blocks), np.concatenate(touching)


def _without_holes(
    blocks: NDArray[np.float64], touching: NDArray[np.bool_], side: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Drop blocks with a missing sample. If few are left, line up each one's known samples."""
    if not np.isnan(blocks).any():
        return blocks, touching
    rows = blocks.reshape(*blocks.shape[:2], -1)
    missing = np.asarray(np.isnan(rows).any(axis=1))
    whole = ~missing.any(axis=1)
    enough = (~missing).sum(axis=1) >= side
    if whole.sum() >= 0.1 * enough.sum():
        return blocks[whole], touching[whole]
    first = np.argsort(missing, axis=1, kind="stable")[:, None, :side]
    return np.take_along_axis(rows, first, axis=2)[enough], touching[enough]
