"""Small blocks of the data in an orthogonal basis, where noise and signal part most easily."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame

_MOST_SAMPLES = 2**18
_RIM, _CONSTANT = 1, 2


@dataclass(frozen=True, eq=False)
class Blocks:
    """Evenly spread blocks, in standard units.

    In those units and rounded, data in any units become the same numbers, ties included.

    Attributes:
        waves: ``(count, colours, *block)`` coefficients, of which the first means nothing.
        means: ``(count, colours)``, less ``level``.
        level: The mean of all blocks, in the data's units.
        unit: What 1 is in the data's units. Its sign follows the data's.
        sparse: Whether they are the few that vary, in data that are mostly constant.
    """

    waves: Floats
    means: NDArray[np.float64]
    level: float
    unit: float
    sparse: bool

    @classmethod
    def of(cls, frames: Sequence[Frame], side: int, *, cosine: bool = False) -> Blocks | None:
        """Blocks along the two longest axes, or ``None`` if the data have no noise to measure.

        The basis is that of discrete polynomials, whose high orders are blind to slopes and bends,
        or else the cosine basis. Constant areas are padding, saturation or drawing, and they and
        their rims are left out.
        """
        blocks, contact = _without_holes(*_gather(frames, side), side)
        # Nothing but rims is a drawing, or photons on a black ground.
        sparse = np.count_nonzero(contact) >= 0.95 * contact.size
        if not (chosen := contact <= (_RIM if sparse else 0)).any():
            return None
        blocks = blocks if chosen.all() else blocks[chosen]
        inside = tuple(range(2, blocks.ndim))
        means = blocks.mean(axis=inside)
        level = float(means.mean())
        rows = blocks.reshape(len(blocks), -1)[:: 1 + len(blocks) // 64]
        few_levels = np.median(np.count_nonzero(np.diff(np.sort(rows)), axis=1)) <= 2
        blocks -= blocks[:, :, *[slice(1)] * len(inside)].copy()
        unit = math.copysign(max(blocks.max(), -blocks.min()), means[0, 0] - level)
        if not unit:
            return None
        waves = (blocks / unit).astype(np.float32) @ _basis(blocks.shape[-1], cosine).T
        if len(inside) == 2:
            waves = _basis(blocks.shape[-2], cosine) @ waves
        found = cls(
            waves,
            ((means - level) / unit).astype(np.float32).astype(float),
            level,
            unit,
            bool(sparse),
        )
        if len(inside) == 1:
            return None if sparse else found
        # Photons are as strong at every order, and a drawing's edges are not. Counts of more than
        # a few levels have a shape of their own, so for them only the highest orders can tell.
        if few_levels:
            return None if found._fall(0.18, 0.48) > 1.7 else found
        return None if sparse and found._fall(0.37, 0.62) > 2.7 else found

    def _fall(self, start: float, middle: float) -> float:
        """In a typical block, the power at orders from ``start`` over that from ``middle`` up."""
        top = self.orders >= middle
        lower, upper = (
            np.square(self.band(band)).sum(axis=(1, 2)) / max(band.sum(), 1)
            for band in ((self.orders >= start) & ~top, top)
        )
        return float(np.median(lower / (upper + 1e-30)))

    @property
    def orders(self) -> Floats:
        """How high each coefficient is, from 0 to nearly 1."""
        orders: Floats = (np.moveaxis(np.indices(self.shape), 0, -1) / self.shape).mean(axis=-1)
        return orders

    def halves(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which coefficients are of middle order, and which of high."""
        high = self.orders >= (0.35 if len(self.shape) == 1 else 0.48)
        middle = ~high & (self.orders >= 0.18)
        return middle if middle.any() else high, high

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

    def subset(self, chosen: NDArray[np.bool_]) -> Blocks:
        """Some of the blocks."""
        return replace(self, waves=self.waves[chosen], means=self.means[chosen])


@cache
def _basis(side: int, cosine: bool) -> NDArray[np.float32]:
    """Orthonormal rows."""
    if cosine:
        return fft.dct(np.eye(side), axis=0, norm="ortho").astype(np.float32)
    powers = np.vander(np.linspace(-1, 1, side), increasing=True)
    return np.linalg.qr(powers)[0].T.astype(np.float32)


def _gather(frames: Sequence[Frame], side: int) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """``(count, colours, *block)`` values, and whether each is constant, on a rim, or neither."""
    frames = frames[:: -(-len(frames) // 32)]
    shape = np.array([frame.values.shape[1:] for frame in frames], np.intp).min(axis=0)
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

    blocks, contact = [], []
    for frame in frames:
        windows = sliding_window_view(frame.values, (len(frame.values), *block))[lattice][0]
        rows = windows.astype(np.float64, "C").reshape(*windows.shape[: len(shape) + 1], -1)
        constant = (rows == rows[..., :1]).all(axis=(-2, -1))
        near = ndimage.maximum_filter(constant, tuple(reach)) if constant.any() else constant
        blocks.append(rows.reshape(-1, len(frame.values), *block[block > 1]))
        contact.append(np.where(constant, _CONSTANT, _RIM * near).ravel())
    return np.concatenate(blocks), np.concatenate(contact)


def _without_holes(
    blocks: NDArray[np.float64], contact: NDArray[np.intp], side: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Drop blocks with a missing sample. If few are left, line up each one's known samples."""
    if not np.isnan(blocks).any():
        return blocks, contact
    rows = blocks.reshape(*blocks.shape[:2], -1)
    missing = np.asarray(np.isnan(rows).any(axis=1))
    whole = ~missing.any(axis=1)
    enough = (~missing).sum(axis=1) >= side
    if whole.sum() >= 0.1 * enough.sum():
        return blocks[whole], contact[whole]
    first = np.argsort(missing, axis=1, kind="stable")[:, None, :side]
    return np.take_along_axis(rows, first, axis=2)[enough], contact[enough]
