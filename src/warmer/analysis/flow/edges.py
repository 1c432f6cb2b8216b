"""The flow of solid things, which is smooth within each and jumps at its outline.

Each level of the pyramid is refined in overlapping tiles, which fit a processor's cache and run
side by side. The tiles depend on the frames alone, so any number of threads gives the same flow.
Grey levels and pixels are the units of the constants, which were fitted together.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.analysis.flow import Planes, medians, terms
from warmer.analysis.flow.pyramid import Level, local_mean, resize_flow, smooth
from warmer.analysis.flow.relaxation import relax
from warmer.analysis.flow.spline import gradient
from warmer.diffusion import lines

PYRAMID_RATIO = 0.75
PRESMOOTH = 0.43

_TILE = 320
_HALO = 16
_SWEEPS = 14
_BRIGHTNESS = 0.7
"""The weight of brightness constancy, where gradient constancy has 1."""
_REACHES = (2, 7, 18)
"""From how many pixels away a flow may be borrowed."""
_WIDE, _NARROW = medians.neighbours(64, 8), medians.neighbours(64, 3.7)


def estimate(levels: Iterable[Level], flow: Planes, advance: Callable[[float], None]) -> Planes:
    """``flow`` refined from coarse levels to fine."""
    for level in levels:
        start = resize_flow(flow, level.shape)
        flow = np.empty_like(start)
        tiles = product(*map(_spans, level.shape))
        for pixels in parallel.imap(partial(_refine, level, start, flow), tiles):
            advance(pixels)
    return flow


def _spans(length: int) -> list[tuple[int, int]]:
    count = -(-length // _TILE)
    return list(pairwise(length * index // count for index in range(count + 1)))


def _refine(level: Level, start: Planes, out: Planes, core: tuple[tuple[int, int], ...]) -> int:
    """Refine one tile of ``start`` into ``out``, and count its pixels."""
    (top, bottom), (left, right) = core
    rows = slice(max(top - _HALO, 0), min(bottom + _HALO, level.shape[0]))
    columns = slice(max(left - _HALO, 0), min(right + _HALO, level.shape[1]))
    tile = _Tile(level, rows, columns, start[:, rows, columns].copy())
    tile.borrow()
    tile.descend()
    tile.descend()
    tile.sharpen(_WIDE)
    tile.descend()
    tile.sharpen(_NARROW)
    inner = tile.flow[:, top - rows.start :, left - columns.start :]
    out[:, top:bottom, left:right] = inner[:, : bottom - top, : right - left]
    return (bottom - top) * (right - left)


class _Match:
    """How well a flow explains a window.

    Attributes:
        residual: The warped second frame less the first.
        trust: From 0 to 1, how far both were measured.
    """

    def __init__(self, flow: Planes, residual: Planes, trust: Planes) -> None:
        self._flow, self.residual, self.trust = flow, residual, trust

    @cached_property
    def changes(self) -> Planes:
        """The residual's gradient. Taken after warping, it is zero even at a right flow's edges."""
        return gradient(self.residual)

    @cached_property
    def mismatch(self) -> Planes:
        """How badly each pixel matches, from 0 to 1."""
        out = np.empty_like(self.trust)
        terms.mismatch(self.residual, self.changes, out)
        return out

    @cached_property
    def seen(self) -> Planes:
        """From 0 where something covers a pixel in the second frame, to 1."""
        hidden = np.zeros_like(self.trust)
        terms.mark_hidden(self._flow, smooth(self.mismatch, 1.6), hidden)
        return (1 - smooth(hidden, 1.3)) ** 2


class _Tile:
    """A window of one level, and the three ways to improve its ``flow``."""

    def __init__(self, level: Level, rows: slice, columns: slice, flow: Planes) -> None:
        self.flow = flow
        self._seen = np.ones_like(flow[0])  # It changes slowly, and is renewed only now and then.
        self._warped = partial(level.warped, rows=rows, columns=columns)
        self._first = np.ascontiguousarray(level.first[:, rows, columns])

        # Links are weak across the image's edges, where the motion may jump.
        steps = np.sqrt(_mean_square(terms.differences(self._first).swapaxes(0, 1)))
        self._likeness = np.exp(steps / -2.5)
        self._ties: Planes = np.exp(steps / np.float32(-7.7)) + np.float32(0.055)
        self._ties *= 1.2 if level.finest else 1
        for links in self._likeness, self._ties:
            links[0, :, -1] = links[1, -1] = 0

        # A change of lighting shows in flat places, where no small motion could explain it.
        second, trust = self._warped(flow)
        residual = second - self._first
        calm = trust / (1 + (_mean_square(residual) + (steps[0] + steps[1]) ** 2) / 6**2)
        self._lit = self._first + local_mean(residual, calm, 6)
        self._noise = float(np.median(np.abs(gradient(second - self._lit)[..., ::5, ::5])))

        # Smoothness is measured from the surface's slope, so that a slanted plane costs nothing.
        rises = terms.differences(flow).reshape(4, *trust.shape)
        gentle = 1 / (1 + _mean_square(rises) / 0.02**2) ** 2
        gentle[-1] = gentle[:, -1] = 0
        self._slopes = local_mean(rises, gentle, 9).reshape(2, *flow.shape)

    def borrow(self) -> None:
        """Let each pixel take the flow of one some way off, if that matches its surface better.

        This gets out of local minima, and regains what coarser levels were too blurred to hold.
        Gains are pooled over each surface by diffusion along lines, which stops at image edges.
        """
        flow, own, far = self.flow, self._match(self.flow), max(_REACHES)
        _, height, width = flow.shape
        padded = np.pad(flow, [(0, 0), (far, far), (far, far)], "edge")
        to_beat, weight = 0.8 * own.mismatch, own.trust * own.seen
        self.flow, best = flow.copy(), np.full((height, width), -1e-3, np.float32)
        for reach, (x, y) in product(_REACHES, [(1, 0), (0, 1), (-1, 0), (0, -1)]):
            offer = padded[:, far + y * reach :, far + x * reach :][:, :height, :width]
            change = np.abs(offer - flow)
            new = change[0] + change[1] > 0.42
            if not new.any():
                continue
            other = self._match(offer)
            loss = (other.mismatch - to_beat) * other.trust * weight * new
            fields = loss[None, None]
            for axis in 1, 0:
                lines.solve(fields, self._likeness[None, 1 - axis], axis, 14, fields)
            better = np.flatnonzero(new & (loss < best))
            best.ravel()[better] = loss.ravel()[better]
            rows, columns = np.divmod(better, width)
            self.flow[:, rows, columns] = offer[:, rows, columns]
        self._seen = own.seen

    def descend(self) -> None:
        """Lower the energy of brightness constancy, gradient constancy and smoothness."""
        match, channels = self._match(self.flow), len(self._first)
        weights = (match.trust * self._seen / channels).ravel()
        slope = gradient(self._first + 0.5 * match.trust * match.residual)
        constancies = [
            (match.residual, slope, _BRIGHTNESS * weights),
            (match.changes[0], gradient(slope[0]), weights),
            (match.changes[1], gradient(slope[1]), weights),
        ]
        # In noisy frames, faint texture and small residuals both count for less.
        flatness, softness = np.float32(4 + self._noise**2), np.float32(0.17 + 0.15 * self._noise)
        links, force = terms.smoothness(self.flow, self._slopes, self._ties, 0.008)
        system = np.concatenate([np.zeros((3, *match.trust.shape), np.float32), force])
        flat_flow, flat_system = self.flow.reshape(2, -1), system.reshape(5, -1)
        for (residual, by, weight), channel in product(constancies, range(channels)):
            r, x, y = (plane[channel].ravel() for plane in (residual, by[0], by[1]))
            terms.add_constancy(r, x, y, weight, flat_flow, flatness, softness, flat_system)
        self.flow = medians.median(relax(self.flow, system[:3], system[3:], links, _SWEEPS))

    def sharpen(self, neighbours: NDArray[np.int32]) -> None:
        """Near the flow's edges, give pixels the motion of visible ones that look like them."""
        flow, match = self.flow, self._match(self.flow)
        jumps = np.abs(terms.differences(flow)).sum(axis=(0, 1)) > 0.4
        near = smooth(jumps.astype(np.float32), 1.5) > 0.02
        visible = match.seen * np.exp((_mean_square(match.residual) / -60).clip(-20))
        # What gets covered lies behind, and what lies behind mostly moves less.
        lean = 0.45 * (1 - match.seen)
        self.flow, self._seen = flow.copy(), match.seen
        medians.weighted_median(
            flow, self._slopes, self._first, visible, near, lean, neighbours, self.flow
        )

    def _match(self, flow: Planes) -> _Match:
        second, trust = self._warped(flow)
        second -= self._lit
        return _Match(flow, second, trust)


def _mean_square(planes: Planes) -> Planes:
    mean: Planes = np.einsum("i...,i...->...", planes, planes) / len(planes)
    return mean
