"""Cuts large data into pieces: a few to tune on, or overlapping ones that cover it all."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.axes import Region
from warmer.diffusion.aos import Grid
from warmer.diffusion.geometry import Frame

# By the number of dimensions. Covering tiles are as large as stays in cache with their buffers.
SAMPLE_VOLUME = {1: 2**14, 2: 2**12, 3: 2**14}
COVER_VOLUME = {1: 2**18, 2: 2**18, 3: 2**21}
_CANDIDATES = 1024


@dataclass(frozen=True)
class Tile:
    """A region of the grid, and the width over which it fades in and out along each axis."""

    region: Region
    fades: tuple[tuple[int, int], ...]

    def weights(self) -> NDArray[np.float32]:
        """The tile's share of each of its samples. The shares of all tiles add up to one."""
        ramps = []
        for span, fades in zip(self.region, self.fades, strict=True):
            ramp = np.ones(span.stop - span.start, np.float32)
            for fade, end in zip(fades, (ramp, ramp[::-1]), strict=True):
                # The outer quarter feels the tile's false boundary most, and counts for nothing.
                end[:fade] *= np.clip(2 * (np.arange(fade) + 0.5) / max(fade, 1) - 0.5, 0, 1)
            ramps.append(ramp)
        return reduce(np.multiply.outer, ramps)


def cover(shape: Sequence[int], reach: Sequence[float], volume: int) -> Iterator[Tile]:
    """Tiles of about ``volume`` that overlap by twice each axis's ``reach``, within reason."""
    counts = [1] * len(shape)
    while math.prod(shape) > 1.2 * math.prod(counts) * volume:
        counts[int(np.argmax(np.divide(shape, counts)))] += 1
    along_axes = []
    for length, count, distance in zip(shape, counts, reach, strict=True):
        half = min(math.ceil(distance), length // count // 4)
        cuts = [length * i // count for i in range(count + 1)]
        halves = [0, *[half] * (count - 1), 0]
        pieces = zip(itertools.pairwise(cuts), itertools.pairwise(halves), strict=True)
        along_axes.append([(slice(a - i, b + j), (2 * i, 2 * j)) for (a, b), (i, j) in pieces])
    for spans in itertools.product(*along_axes):
        yield Tile(*zip(*spans, strict=True))


def halving(shape: Sequence[int], margins: Sequence[int], volume: int) -> list[list[int]]:
    """Cuts that leave pieces of at most ``volume``, halving first where margins cost least."""
    counts = [1] * len(shape)
    while math.prod(sides := np.ceil(np.divide(shape, counts))) > volume:
        counts[int(np.argmax((sides - 1) / np.maximum(margins, 1e-9)))] *= 2
    # At multiples of 8, the learned method meets the same pixels in the same way in every piece.
    steps = [8 if margin and side > 32 else 1 for margin, side in zip(margins, sides, strict=True)]
    return [
        sorted({length * i // count // step * step for i in range(count)} | {length})
        for length, count, step in zip(shape, counts, steps, strict=True)
    ]


def widened(region: Region, margins: Sequence[int], shape: Sequence[int]) -> Region:
    """A region with its margins, as far as an array of ``shape`` reaches."""
    return tuple(
        slice(max(span.start - margin, 0), min(span.stop + margin, length))
        for span, margin, length in zip(region, margins, shape, strict=True)
    )


def within(region: Region, wide: Region) -> Region:
    """Where a region lies inside a wider one."""
    pairs = zip(region, wide, strict=True)
    return tuple(slice(span.start - outer.start, span.stop - outer.start) for span, outer in pairs)


def cut(pieces: Sequence[tuple[Frame, Region]]) -> tuple[NDArray[Any], Grid]:
    """Regions of one shape as a batch, with its grid."""
    values = np.stack([frame.values[:, *region] for frame, region in pieces])
    grid = pieces[0][0].grid
    if any(frame.grid.gaps is not None for frame, _ in pieces):
        gaps = np.ones((len(values), values.shape[-1]))
        for row, (frame, region) in zip(gaps, pieces, strict=True):
            row[:] = 1 if frame.grid.gaps is None else frame.grid.gaps[0][region]
        return values, replace(grid, gaps=gaps)
    missing = np.isnan(values).any(axis=1, keepdims=True)
    return values, replace(grid, known=~missing if missing.any() else None)


def sample(frames: Sequence[Frame], budget: int) -> tuple[NDArray[Any], Grid, NDArray[np.float64]]:
    """A batch of about ``budget`` samples that stands for all ``frames``, or all if that is less.

    Filters differ most where the data are busy, so tiles are drawn in proportion to their spread.
    Returns the batch, its grid, and how many tiles each member stands for.
    """
    shape = np.min([frame.values.shape[1:] for frame in frames], axis=0).tolist()
    whole = math.prod(shape) <= budget
    sides = shape if whole else _sides(shape, SAMPLE_VOLUME[len(shape)])
    counts = [len(frames), *(length // side for length, side in zip(shape, sides, strict=True))]
    total = math.prod(counts)
    pieces = []
    for number in np.sort(np.random.default_rng(0).permutation(total)[:_CANDIDATES]):
        frame, *place = np.unravel_index(number, counts)
        region = tuple(
            slice(i * side, (i + 1) * side) for i, side in zip(place, sides, strict=True)
        )
        pieces.append((frames[int(frame)], region))
    wanted = max(1, budget // math.prod(sides))
    if len(pieces) <= wanted:
        return *cut(pieces), np.ones(len(pieces))

    thinned = np.array([frame.values[0][region].flat[::13] for frame, region in pieces], np.float64)
    filled = np.isfinite(thinned).any(axis=1)
    spread = np.full(len(pieces), float(not filled.any()))
    if len(deviations := np.nanstd(thinned[filled], axis=1)):
        spread[filled] = deviations + (0.1 * deviations.mean() or 1)
    order = np.argsort(spread, kind="stable")
    marks = (np.arange(wanted) + 0.5) / wanted * spread.sum()
    drawn, times = np.unique(
        order[np.searchsorted(spread[order].cumsum(), marks)], return_counts=True
    )
    return *cut([pieces[i] for i in drawn]), times * spread.sum() / wanted / spread[drawn]


def _sides(shape: Sequence[int], volume: int) -> list[int]:
    """The most even sides that fit inside ``shape`` and hold about ``volume`` samples."""
    sides = list(shape)
    left = float(volume)
    for done, axis in enumerate(np.argsort(shape, kind="stable")):
        sides[axis] = min(shape[axis], round(left ** (1 / (len(shape) - done))))
        left /= sides[axis]
    return sides
