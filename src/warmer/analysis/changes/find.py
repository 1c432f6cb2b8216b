"""From a user's series to its changes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer import progress
from warmer.analysis.changes import Indices, Reals
from warmer.analysis.changes.cleaning import clean
from warmer.analysis.changes.partition import moments
from warmer.analysis.changes.result import Changes, Layer
from warmer.analysis.changes.search import lines, search
from warmer.analysis.changes.weighing import Verdicts, settle_bounds
from warmer.diffusion.geometry import Geometry, as_numbers, has_missing
from warmer.errors import WarmerError

MAX_COLUMNS = 256
_FEWEST_SAMPLES = 8  # With fewer, a change cannot be told from noise.


def changepoints(y: ArrayLike, *, x: ArrayLike | None = None) -> Changes:
    """Find where the level or the slope of a series changes abruptly.

    There is no penalty to choose: it follows from the noise, which is measured. Correlated noise,
    outliers, seasons and smooth trends are not changes. Units do not matter, and constant or tiny
    data have no changes.

    Args:
        y: ``(n,)``, or ``(n, columns)`` for changes in any of several columns. NaN is missing.
        x: ``(n,)`` numbers or dates, uneven and in any order. By default, the row numbers.

    Example:
        >>> noise = np.random.default_rng(0).normal(0, 0.5, 900)
        >>> found = changepoints(np.repeat([0.0, 3.0, 1.0], 300) + noise)
        >>> found.indices, found.sizes.round()
        (array([300, 600]), array([ 3., -2.]))
    """
    data = _checked(y)
    table = data.reshape(len(data), -1).T
    positions = np.arange(len(data)) if x is None else _as_positions(x)
    distances = Geometry.of((len(data),), None, None, None if x is None else positions).x
    order = np.arange(len(data)) if distances is None else np.argsort(distances, kind="stable")
    table = table[:, order]
    present = np.asarray(~np.isnan(table).all(axis=0))
    rows, values = order[present], np.ascontiguousarray(table[:, present])
    along = (rows if distances is None else distances[rows]).astype(np.float64)
    along -= along[:1]

    with progress.task("Finding changes"):
        verdicts, pieces = _judge(along, table, present)
    at = verdicts.at[verdicts.real]
    fitted = np.full(data.shape, np.nan)
    fitted.reshape(len(data), -1)[rows] = np.where(np.isnan(values), np.nan, pieces).T
    shape = (-1, *data.shape[1:])
    return Changes(
        indices=rows[at],
        positions=positions[rows[at]],
        sizes=_jumps(along, pieces, at).T.reshape(shape),
        confidence=verdicts.confidence[verdicts.real],
        ranges=positions[rows[verdicts.ranges[verdicts.real]]],
        layers=_layers(positions[rows], along, values, at, shape) if rows.size else (),
        fitted=fitted,
        data=data,
        x=positions,
    )


def _checked(y: ArrayLike) -> Reals:
    data = as_numbers(y).astype(np.float64)
    if data.ndim not in (1, 2) or data.size == 0 or data[0].size > MAX_COLUMNS:
        raise WarmerError(
            f"The data have shape {data.shape}. Give a series, or one row for each sample with up "
            f"to {MAX_COLUMNS} columns."
        )
    has_missing(data)
    return data


def _as_positions(x: ArrayLike) -> NDArray[Any]:
    positions = np.asarray(x)
    if positions.dtype == object and positions.size and hasattr(positions.flat[0], "year"):
        # NumPy knows no time zones, so moments that have one are given in UTC.
        naive = [
            t.replace(tzinfo=None) - t.utcoffset() if getattr(t, "tzinfo", None) else t
            for t in positions.flat
        ]
        positions = np.array(naive, "datetime64")
    if positions.dtype in ("datetime64[Y]", "datetime64[M]"):
        return positions.astype("datetime64[D]")
    return positions


def _judge(x: Reals, table: Reals, present: NDArray[np.bool_]) -> tuple[Verdicts, Reals]:
    """The verdict on each bound, and the pieces' values at the ``present`` samples."""
    pieces = np.full((len(table), len(x)), np.nan)
    varied, scales, cleaned = [], [], []
    for index, column in enumerate(table):
        known = column[~np.isnan(column)]
        if known.size:
            pieces[index] = centre = known.mean()
            scale = np.ptp(known)
            if known.size >= _FEWEST_SAMPLES and scale > 1e-13 * abs(centre):
                varied.append(index)
                scales.append([scale])
                cleaned.append(clean((column - centre) / scale))
    if not varied:
        return Verdicts.none(), pieces

    series = np.array([values[present] for values, _ in cleaned])
    found = search(x, series, np.array([least_variance for _, least_variance in cleaned]))
    bounds, verdicts = settle_bounds(x, series, found)
    pieces[varied] += scales * lines(x, series, bounds, found.noise.slope_gain(len(x)))[0]
    return verdicts, pieces


def _jumps(x: Reals, pieces: Reals, at: Indices) -> Reals:
    """``(columns, changes)``: how far each piece starts from where the one before was heading."""
    earlier = np.maximum(at - 2, 0)
    run = x[at - 1] - x[earlier]
    alone = np.isin(at - 1, at) | (run == 0)
    slopes = (pieces[:, at - 1] - pieces[:, earlier]) / np.where(alone, np.inf, run)
    jumps: Reals = pieces[:, at] - pieces[:, at - 1] - slopes * (x[at] - x[at - 1])
    return jumps


def _layers(
    positions: NDArray[Any], x: Reals, values: Reals, at: Indices, shape: tuple[int, ...]
) -> tuple[Layer, ...]:
    bounds = np.concatenate([[0], at, [len(x)]])
    summed = moments(x, values, bounds)
    counts = np.where(summed[..., 0] > 0, summed[..., 0], np.nan)
    means = np.where(counts > 0, summed[..., 2], np.nan).reshape(shape)
    deviations = np.sqrt(summed[..., 5] / counts).reshape(shape)
    edges = positions[np.minimum(bounds, len(x) - 1)]
    lengths = np.diff(bounds).tolist()
    return tuple(map(Layer, edges[:-1], edges[1:], means, deviations, lengths, strict=True))
