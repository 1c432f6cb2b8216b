"""Applies a tuned filter, tile by tile, so that memory and speed hold at any size."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.analysis import tiles
from warmer.analysis.blending import Blend
from warmer.analysis.noise import mix
from warmer.analysis.settings import Filter
from warmer.analysis.twins import Twins
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame


def apply(
    filter: Filter, frame: Frame, real: type[np.floating], advance: progress.Advance
) -> tuple[Floats, NDArray[np.float64]]:
    """Filter one frame, and advance by its number of known samples.

    Returns:
        The values, and their mean squared error by SURE had every place stopped after each number
        of steps from none to all.
    """
    shape = frame.values.shape[1:]
    spread = 2 * math.sqrt(2 * sum(filter.taus)) + 2 * filter.window
    cover = list(tiles.cover(shape, [spread / distance for distance in frame.grid.spacing]))
    result = frame.values.astype(real)
    risks, counted = np.zeros(len(filter.taus) + 1), 0

    def run(number: int) -> tuple[Floats, list[float], int] | None:
        return _filter_tile(filter, frame, cover[number], number)

    outcomes = parallel.imap(run, range(len(cover))) if len(cover) > 1 else [run(0)]
    for tile, outcome in zip(cover, outcomes, strict=True):
        if outcome is not None:
            change, sums, count = outcome
            result[:, *tile.region] += change
            risks, counted = risks + sums, counted + count
        advance(frame.count / len(cover))
    return result, risks / counted


def _filter_tile(
    filter: Filter, frame: Frame, tile: tiles.Tile, seed: int
) -> tuple[Floats, list[float], int] | None:
    """The tile's share of the change to the data, its summed risks, and how many values it has."""
    values, grid = tiles.cut([(frame, tile.region)])
    count = values.size if grid.known is None else int(grid.known.sum()) * values.shape[1]
    if not count:
        return None
    twins = Twins.of(values, grid, filter.noise, seed=seed)
    blend = Blend(twins, filter.window) if filter.window else None
    risks = [twins.total(twins.variance())]
    filtered = twins.fields
    for filtered in filter.flow.run(twins.fields, twins.grid, filter.taus):
        risks.append(risks[0] + twins.total(blend.add(filtered) if blend else twins.risk(filtered)))
    change = ((blend.values if blend else filtered[:1]) - twins.fields[:1]) * tile.weights()
    return mix(twins.restore, _balanced(change))[0], risks, count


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
