"""Looking at a finished denoising. With ``steps``, a route shows the flow stopped after so many."""

import math
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from numpy.typing import NDArray

from warmer.analysis.inspection import Inspection, extremes
from warmer.axes import Region
from warmer.errors import WarmerError
from warmer.web import pictures
from warmer.web.api import TheJobs
from warmer.web.refusals import Refusal
from warmer.web.results import Result

router = APIRouter(prefix="/jobs/{key}", tags=["denoising"])

_MOST_POINTS = 6000
_OVERVIEW_SIDE = 320
_REMOVED_RANGE = 3  # Standard deviations of the noise, either way from mid-grey.
_FAINTEST_WEIGHT = 0.002  # Of the largest.
Index = Annotated[int, Query(ge=0)]
type Numbers = list[float | None]


async def _result(jobs: TheJobs, key: str) -> Result:
    if (result := jobs.get(key).result) is None:
        raise Refusal(HTTPStatus.CONFLICT, "This job has no result. Ask for its status.")
    return result


TheResult = Annotated[Result, Depends(_result)]


async def _inspection(result: TheResult, channel: Index = 0, time: Index = 0) -> Inspection:
    return result.inspection(channel, time)


TheInspection = Annotated[Inspection, Depends(_inspection)]


@dataclass(frozen=True)
class Change:
    position: float
    low: float
    high: float
    confidence: float


@dataclass(frozen=True)
class Signal:
    """Samples in order of position. Dates are milliseconds since 1970."""

    indices: list[int]
    x: Numbers
    dates: bool
    data: Numbers
    values: Numbers
    low: Numbers
    high: Numbers
    """With ``low``, the result's 90% interval."""
    changes: list[Change]


@dataclass(frozen=True)
class Weights:
    """The box around a point in which weights are worth showing, row by row."""

    start: list[int]
    shape: list[int]
    values: Numbers
    x: Numbers | None
    """For a signal, the positions of the samples."""
    samples: float
    """How many equally weighted samples would leave as little noise."""


@router.get("/picture", response_class=Response)
def picture(
    inspection: TheInspection,
    view: Literal["before", "after", "removed", "overview"],
    steps: int | None = None,
    z: Index = 0,
    top: Index = 0,
    left: Index = 0,
    side: Annotated[int, Query(ge=1, le=2048)] = 768,
) -> Response:
    """A square window on one plane, pixel for pixel, as a PNG; or all of the plane, reduced."""
    grid = inspection.data.shape[1:]
    if len(grid) == 1:
        raise WarmerError("These data are a signal, and make no picture.")
    corner, sides = (z, top, left)[-len(grid) :], (1, side, side)[-len(grid) :]
    region = _region(corner, sides, grid)
    stride = math.ceil(max(grid[-2:]) / _OVERVIEW_SIDE)
    shades = _display_range(inspection.data[..., ::stride, ::stride])
    if view == "overview":
        values = inspection.data[:, *region[:-2], ::stride, ::stride]
    elif view == "before":
        values = inspection.data[:, *region]
    else:
        values = inspection.after(steps, region)
    if view == "removed":
        reach = _REMOVED_RANGE * inspection.result.settings.channels[inspection.channel].noise.std
        values, shades = inspection.data[:, *region] - values, (-(reach or 1), reach or 1)
    response = pictures.png(pictures.shades(values.reshape(-1, *values.shape[-2:]), *shades))
    response.headers.update(pictures.FOREVER)
    return response


@router.get("/signal")
def signal(
    result: TheResult,
    inspection: TheInspection,
    steps: int | None = None,
    start: Index = 0,
    count: Annotated[int | None, Query(ge=1)] = None,
) -> Signal:
    """A stretch of a signal. Of more than 6,000 samples, those that shape its drawing."""
    if not result.is_signal:
        raise WarmerError("These data are no signal. Ask for a picture.")
    (span,) = _region((start,), (count or result.shape[3],), result.shape[3:])
    data = inspection.data[0, span]
    picks = extremes(data, _MOST_POINTS)
    low, high = (inspection.piece(bound)[0, span][picks] for bound in result.interval)
    changes = []
    if (found := result.changes) is not None:
        columns = (found.positions, *found.ranges.T, found.confidence)
        changes = [Change(*row) for row in np.transpose(list(map(_plain, columns))).tolist()]
    return Signal(
        (start + picks).tolist(),
        nullable(_positions(result, inspection)[span][picks]),
        result.x is not None and result.x.dtype.kind == "M",
        nullable(data[picks]),
        nullable(inspection.after(steps, (span,))[0, picks]),
        nullable(low),
        nullable(high),
        changes,
    )


@router.get("/weights")
def weights(
    result: TheResult,
    inspection: TheInspection,
    point: Annotated[list[int], Query()],
    steps: int | None = None,
) -> Weights:
    """What the value at ``point`` is made of. Give ``point`` once for each axis of the grid."""
    found = inspection.weights(tuple(point), steps)
    places = np.argwhere(np.abs(found.values) >= _FAINTEST_WEIGHT * np.abs(found.values).max())
    first, stop = places.min(axis=0), places.max(axis=0) + 1
    box = tuple(map(slice, first, stop, strict=True))
    return Weights(
        [span.start + int(offset) for span, offset in zip(found.region, first, strict=True)],
        (stop - first).tolist(),
        nullable(found.values[box].ravel().round(6)),
        nullable(_positions(result, inspection)[found.region][box]) if result.is_signal else None,
        1 / (float(np.square(found.values).sum()) or 1),
    )


def nullable(values: NDArray[Any]) -> Numbers:
    """JSON has no NaN."""
    return [value if math.isfinite(value) else None for value in values.astype(float).tolist()]


def _region(corner: tuple[int, ...], sides: tuple[int, ...], grid: tuple[int, ...]) -> Region:
    spans = list(zip(corner, sides, grid, strict=True))
    if any(start >= length for start, _, length in spans):
        raise WarmerError(f"The place {corner} lies outside data of shape {grid}.")
    return tuple(slice(start, min(start + side, length)) for start, side, length in spans)


def _display_range(sample: NDArray[Any]) -> tuple[float, float]:
    """One range for before and after. Eight-bit pictures look as they do anywhere else."""
    known = sample[np.isfinite(sample)].astype(float)
    if sample.dtype == np.uint8 or not known.size:
        return 0, 255
    low, high = np.percentile(known, [0.05, 99.95])
    return float(low), float(high)


def _positions(result: Result, inspection: Inspection) -> NDArray[np.float64]:
    x = np.arange(result.shape[3]) if result.x is None else result.x[inspection.order]
    return _plain(x)


def _plain(values: NDArray[Any]) -> NDArray[np.float64]:
    return (values.astype("M8[ms]") if values.dtype.kind == "M" else values).astype(np.float64)
