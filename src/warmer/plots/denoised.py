"""Before, after, what was removed, and the criterion over time."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from numpy.typing import NDArray

from warmer.analysis.denoised import Denoised, Trace
from warmer.analysis.legend import Legend

_MOST_CHANNELS = 4
_DETAIL = 112  # The side of the close-up, in samples.
_LONGEST = 1400  # A larger image is shown by every n-th sample.


def draw(result: Denoised, legend: Legend | None = None, x: NDArray[Any] | None = None) -> Figure:
    """One row for each of the first channels, at the middle time point and slice.

    A table's columns are shown under its ``legend``, and at its own ``x``, which may be dates.
    """
    legend = legend or Legend()
    before, after = (result.geometry.arrange(a) for a in (result.data, result.values))
    channels = min(len(before), _MOST_CHANNELS)
    figure = Figure((12, 8 * channels), layout="constrained")
    for index, row in enumerate(figure.subfigures(channels, squeeze=False).flat):
        filter = result.settings.channels[index]
        pair = [values[index, values.shape[1] // 2] for values in (before, after)]
        signal = partial(_draw_signal, x=x, along=legend.x, name=legend.column(index))
        draw_panels = signal if before.ndim == 4 else _draw_image
        _draw_trace(draw_panels(row, result, *pair), result.traces[index])
        name = f"Channel {index + 1} of {len(before)}: " if len(before) > 1 else ""
        name = f"{legend.column(index)}: " if legend.columns else name
        row.suptitle(name + filter.describe().replace("; ", "\n"), parse_math=False)
    return figure


def _draw_signal(
    row: SubFigure,
    result: Denoised,
    before: NDArray[Any],
    after: NDArray[Any],
    *,
    x: NDArray[Any] | None,
    along: str,
    name: str,
) -> Axes:
    panels = row.subplot_mosaic(
        [["signal", "trace"], ["removed", "trace"]], width_ratios=[3, 1], height_ratios=[2, 1]
    )
    geometry = result.geometry
    if x is None:
        x = np.arange(before.shape[1]) * geometry.spacing[0] if geometry.x is None else geometry.x
    order = np.argsort(x)
    x, before, after = x[order], before[:, order].T, after[:, order].T
    dots: dict[str, Any] = {
        "color": "0.6",
        "marker": ".",
        "markersize": 2.5,
        "linestyle": "",
        "rasterized": True,
    }
    lines = panels["signal"].plot(x, before, **dots)[:1] + panels["signal"].plot(x, after)[:1]
    panels["signal"].legend(lines, ["before", "after"], loc="upper right")
    panels["removed"].plot(x, before - after, **dots)
    panels["removed"].set_title("Removed")
    panels["removed"].set_xlabel(along, parse_math=False)
    panels["signal"].set_ylabel(name, parse_math=False)
    panels["removed"].sharex(panels["signal"])
    return panels["trace"]


def _draw_image(
    row: SubFigure, result: Denoised, before: NDArray[Any], after: NDArray[Any]
) -> Axes:
    before, after = (_plane(values).astype(np.float32) for values in (before, after))
    panels = row.subplots(2, 3)
    thinning = (slice(None, None, -(-max(before.shape[:2]) // _LONGEST)),) * 2
    known = np.isfinite(after[thinning])
    low, high = np.percentile(after[thinning][known], [0.1, 99.9]) if known.any() else (0, 1)
    removed = before[thinning] - after[thinning]
    limit = 3 * float(np.std(removed[known])) if known.any() else 0
    limit = limit or 1
    aspect = result.geometry.spacing[-2] / result.geometry.spacing[-1]

    def show(panel: Axes, values: NDArray[Any], title: str, low: float, high: float) -> None:
        scaled = np.nan_to_num((values - low) / ((high - low) or 1), nan=0.5).clip(0, 1)
        panel.imshow(
            scaled.squeeze(-1) if scaled.shape[-1] == 1 else scaled,
            "gray",
            aspect=aspect,
            vmin=0,
            vmax=1,
        )
        panel.set(title=title, xticks=[], yticks=[])

    detail = _busiest(after)
    for column, (values, title) in enumerate([(before, "Before"), (after, "After")]):
        show(panels[0, column], values[thinning], title, low, high)
        show(panels[1, column], values[detail], f"{title}, close up", low, high)
    show(panels[0, 2], removed, f"Removed (black to white: ±{limit:.3g})", -limit, limit)
    trace: Axes = panels[1, 2]
    return trace


def _plane(values: NDArray[Any]) -> NDArray[Any]:
    """``(colours, *grid)`` as ``(H, W, 1 or 3)``."""
    plane = values[:, values.shape[1] // 2] if values.ndim == 4 else values
    return np.moveaxis(plane[: 3 if len(plane) >= 3 else 1], 0, -1)


def _busiest(plane: NDArray[Any]) -> tuple[slice, slice]:
    """The square, of those that tile the plane, in which it varies most."""
    height, width = (min(_DETAIL, length) for length in plane.shape[:2])
    rows, columns = plane.shape[0] // height, plane.shape[1] // width
    squares = plane[: rows * height, : columns * width, 0].reshape(rows, height, columns, width)
    row, column = divmod(int(np.nan_to_num(squares.std(axis=(1, 3))).argmax()), columns)
    return slice(row * height, (row + 1) * height), slice(column * width, (column + 1) * width)


def _draw_trace(panel: Axes, trace: Trace) -> None:
    panel.plot(trace.times, trace.values, marker=".", label="all stopped at once")
    panel.plot(trace.times[trace.best], trace.values[trace.best], "o", label="best")
    if len(trace.times) > 1:
        panel.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(trace.times[1] or 1)))
        panel.set_xlim(left=0)
    panel.set(title="Estimated squared error (SURE)", xlabel="diffusion time")
    panel.legend()
