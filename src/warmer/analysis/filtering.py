"""Applies a tuned filter, tile by tile, so that memory and speed hold at any size."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.analysis import tiles
from warmer.analysis.blending import Blend
from warmer.analysis.noise import Noise, clipping, mix
from warmer.analysis.settings import Filter, Pass
from warmer.analysis.twins import Twins
from warmer.diffusion import Floats
from warmer.diffusion.aos import last
from warmer.diffusion.geometry import Frame
from warmer.diffusion.learned import Learned
from warmer.gp.warp import Deformation

_LEAST_HALF = 2**15


def apply(
    filter: Filter,
    frame: Frame,
    real: type[np.floating],
    advance: progress.Advance = lambda _: None,
) -> tuple[Floats, NDArray[np.float64] | None]:
    """Filter one frame, and advance by its number of known samples.

    Returns:
        The values and, if the first pass stops locally, its mean squared error by SURE had every
        place stopped after each number of steps from none to all.
    """
    noise, result = clipping.fitted(filter.noise, frame.values), frame.values.astype(real)
    traces = []
    for run in filter.passes:
        risks, counted = np.zeros(len(run.taus) + 1), 0
        work = partial(_filter_tile, run)
        for tile, (change, sums, count), part in _by_tile(work, run, noise, frame):
            result[:, *tile.region] += change
            risks, counted = risks + sums, counted + count
            advance(frame.count * part * run.share)
        traces.append(risks / counted if run.window else None)
    return clipping.restore(result, noise), traces[0]


def stretch(run: Pass, noise: Noise, frame: Frame) -> Floats:
    """For a deformation, each link's final length over its first, shaped ``(d, *grid)``."""
    flow = run.flow
    assert isinstance(flow, Deformation)

    def work(twins: Twins, tile: tiles.Tile) -> Floats:
        lengths = flow.stretch(twins.fields, twins.grid, run.taus)[:, 0]
        weighted: Floats = lengths / lengths.mean() * tile.weights()
        return weighted

    result = np.zeros((len(frame.grid.spacing), *frame.values.shape[1:]))
    for tile, lengths, _ in _by_tile(work, Pass(flow, run.taus), noise, frame):
        result[:, *tile.region] += lengths
    return result


def _by_tile[Outcome](
    work: Callable[[Twins, tiles.Tile], Outcome], run: Pass, noise: Noise, frame: Frame
) -> Iterator[tuple[tiles.Tile, Outcome, float]]:
    """Each tile that has a known sample, what ``work`` makes of it, and its part of the whole."""
    cover = list(_cover(run, frame))

    def do(number: int) -> Outcome | None:
        values, grid = tiles.cut([(frame, cover[number].region)])
        if grid.known is not None and not grid.known.any():
            return None
        twins = Twins.of(values, grid, noise, seed=number, nudged=run.window > 0)
        return work(twins, cover[number])

    outcomes = parallel.imap(do, range(len(cover))) if len(cover) > 1 else [do(0)]
    for tile, outcome in zip(cover, outcomes, strict=True):
        if outcome is not None:
            yield tile, outcome, 1 / len(cover)


def _cover(run: Pass, frame: Frame) -> Iterator[tiles.Tile]:
    """Tiles that suit the flow, and overlap by as far as it looks."""
    shape, spacing = frame.values.shape[1:], frame.grid.spacing
    # Even a small image is cut in two. Its kernels are too short to repay waking a second core.
    half = math.prod(shape) // 2
    if isinstance(run.flow, Learned):
        volume = min(2**16, max(half, 2**14)) if len(shape) == 2 else 2**21
        return tiles.cover(shape, [2, 8, 8][-len(shape) :], volume)
    reach, volume = 2 * run.window, tiles.COVER_VOLUME[len(shape)]
    if isinstance(run.flow, Deformation):
        # It keeps pace with the strongest edge in sight, so its view must be much as in tuning.
        volume = tiles.SAMPLE_VOLUME[len(shape)] * len(shape) ** 2
    else:
        reach += 2 * math.sqrt(2 * sum(run.taus))
        if len(shape) == 3:  # More would triple the work, and gain less than 0.01 dB.
            reach = min(reach, 12)
        elif len(shape) == 2 and run.window:
            volume = min(volume, max(half, _LEAST_HALF))
    return tiles.cover(shape, [reach / distance for distance in spacing], volume)


def _filter_tile(
    run: Pass, twins: Twins, tile: tiles.Tile
) -> tuple[Floats, NDArray[np.float64], int]:
    """The tile's share of the change to the data, its summed risks, and how many values it has."""
    filtered, risks = twins.fields, np.zeros(len(run.taus) + 1)
    results = run.flow.run(twins.fields, twins.grid, run.taus)
    if run.window:
        blend = Blend(twins, run.window)
        risks[1:] = [twins.total(blend.add(result)) for result in results]
        risks += twins.total(blend.variance)
        filtered = blend.values
    else:
        filtered = last(results, filtered)
    change = (filtered[:1] - twins.fields[:1]) * tile.weights()
    known = twins.grid.known
    count = change[0, 0].size if known is None else int(known.sum())
    return mix(run.share * twins.restore, _balanced(change))[0], risks, count * len(twins.restore)


def _balanced(change: NDArray[Any]) -> Floats:
    """Make each channel's change sum to zero, since people measure means.

    Diffusion keeps the mean, but blending and fading move it a little. The correction falls where
    the data changed, in proportion.
    """
    axes = tuple(range(2, change.ndim))
    size = np.abs(change)
    excess, total = (a.sum(axes, np.float64, keepdims=True) for a in (change, size))
    size *= (excess / np.maximum(total, 1e-300)).astype(change.dtype)
    change -= size
    return change
