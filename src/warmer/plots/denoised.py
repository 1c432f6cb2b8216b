"""Before, after, what was removed and the criterion over time; error bars and any deformation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from numpy.typing import NDArray

from warmer.analysis.denoised import Denoised
from warmer.analysis.legend import Legend
from warmer.analysis.tuning import Trace

_MOST_CHANNELS = 4
_DETAIL = 112  # The side of the close-up, in samples.
_LONGEST = 1400  # A larger image is shown by every n-th sample.
_QUICK = 2**16  # A signal this short gets its error bars unasked.
_GRID_LINES = 64


@dataclass(frozen=True, eq=False)
class _View:
    """One channel at its middle time point and slice. Arrays are ``(colours, *grid)``."""

    before: NDArray[Any]
    after: NDArray[Any]
    std: NDArray[Any] | None
    deformation: list[NDArray[Any]]
    method: str | None
    trace: Trace


def draw(result: Denoised, legend: Legend | None = None, x: NDArray[Any] | None = None) -> Figure:
    """One row for each of the first channels.

    A table's columns are shown under its ``legend``, and at its own ``x``, which may be dates.
    """
    result, legend = result.excerpt(), legend or Legend()
    spacing = [result.geometry.spacing[axis] for axis in result.layout.dimensions]
    views, count = list(_views(result)), len(result.settings.channels)
    figure = Figure((12, 8 * len(views)), layout="constrained")
    rows = figure.subfigures(len(views), squeeze=False).flat
    for index, (row, view) in enumerate(zip(rows, views, strict=True)):
        if len(spacing) > 1:
            _draw_image(row, view, spacing[-2] / spacing[-1])
        else:
            x = result.geometry.x if x is None else x
            x = np.arange(view.before.shape[1]) * spacing[0] if x is None else x
            _draw_signal(row, view, x, along=legend.x, name=legend.column(index))
        name = f"Channel {index + 1} of {count}: " if count > 1 else ""
        name = f"{legend.column(index)}: " if legend.columns else name
        description = result.settings.channels[index].describe()
        row.suptitle(name + description.replace("; ", "\n"), parse_math=False)
    return figure


def _views(result: Denoised) -> Iterator[_View]:
    layout = result.layout
    quick = len(layout.dimensions) == 1 and result.data.size <= _QUICK
    std = result.std() if quick or result.has_std else None
    for channel, filter in enumerate(result.settings.channels[:_MOST_CHANNELS]):

        def middle(array: NDArray[Any], channel: int = channel) -> NDArray[Any]:
            frames = layout.pieces(array)[channel]
            frame: NDArray[Any] = frames[len(frames) // 2]
            return frame[:, frame.shape[1] // 2] if frame.ndim == 4 else frame

        method = next((run.method for run in filter.passes), None)
        moves = result.deformation if method in ("warp", "fluid-warp") else None
        yield _View(
            middle(result.data),
            middle(result.values),
            None if std is None else middle(std),
            [] if moves is None else [middle(move)[0] for move in moves[-2:]],
            method,
            result.traces[channel],
        )


def _draw_signal(row: SubFigure, view: _View, x: NDArray[Any], *, along: str, name: str) -> None:
    names = ["signal", "removed", *["moved"] * len(view.deformation)]
    panels = row.subplot_mosaic(
        [[panel, "trace"] for panel in names],
        width_ratios=[3, 1],
        height_ratios=[2.5, 1, 1][: len(names)],
    )
    order = np.argsort(x)
    x, before, after = x[order], view.before[:, order].T, view.after[:, order].T
    dots: dict[str, Any] = {"color": "0.6", "marker": ".", "ms": 2.5, "ls": "", "rasterized": True}
    signal = panels["signal"]
    shown: dict[str, Any] = {"before": signal.plot(x, before, **dots)[0]}
    for colour, values in enumerate(after.T):
        shown["after"] = signal.plot(x, values, f"C{colour}", linewidth=1.2)[0]
        if view.std is not None:
            reach = 1.645 * view.std[colour, order]
            band = signal.fill_between(x, values - reach, values + reach, rasterized=True)
            band.set(facecolor=f"C{colour}", alpha=0.3)
            shown["90% interval"] = band
    signal.legend(shown.values(), shown.keys(), loc="upper right")
    signal.set_ylabel(name, parse_math=False)
    panels["removed"].plot(x, before - after, **dots)
    panels["removed"].set_title("Removed")
    for move in view.deformation:
        panels["moved"].plot(x, move[order])
        panels["moved"].set(title="Deformation", ylabel="samples moved")
    for panel in names[1:]:
        panels[panel].sharex(signal)
    panels[names[-1]].set_xlabel(along, parse_math=False)
    _draw_trace(panels["trace"], view.trace)


def _draw_image(row: SubFigure, view: _View, aspect: float) -> None:
    before, after = _picture(view.before), _picture(view.after)
    extras = view.std is not None or bool(view.deformation)
    panels = row.subplots(2, 3 + extras)
    thinning = (slice(None, None, -(-max(before.shape[:2]) // _LONGEST)),) * 2
    known = np.isfinite(after[thinning])
    low, high = np.percentile(after[thinning][known], [0.1, 99.9]) if known.any() else (0, 1)
    removed = before[thinning] - after[thinning]
    limit = (3 * float(np.std(removed[known])) if known.any() else 0) or 1

    def show(panel: Axes, values: NDArray[Any], title: str, low: float, high: float) -> None:
        scaled = np.nan_to_num((values - low) / ((high - low) or 1), nan=0.5).clip(0, 1)
        scaled = scaled[..., 0] if scaled.shape[-1] == 1 else scaled
        panel.imshow(scaled, "gray", aspect=aspect, vmin=0, vmax=1)
        panel.set(title=title, xticks=[], yticks=[])

    detail = _busiest(after)
    for column, (values, title) in enumerate([(before, "Before"), (after, "After")]):
        show(panels[0, column], values[thinning], title, low, high)
        show(panels[1, column], values[detail], f"{title}, close up", low, high)
    show(panels[0, 2], removed, f"Removed (±{limit:.3g})", -limit, limit)
    _draw_trace(panels[1, 2], view.trace)

    spare = list(panels[:, 3:].flat)
    if view.std is not None:
        std = _picture(view.std)[thinning]
        most = float(np.percentile(np.nan_to_num(std), 99.5))
        show(spare.pop(0), std, f"Error bar (0 to {most:.3g})", 0, most)
    if view.method == "warp":  # Its lines move each on their own, so their grid is a tangle.
        moves = enumerate(view.deformation)
        gaps = 1 + np.maximum(*(np.diff(move, axis=axis, append=np.nan) for axis, move in moves))
        logs = np.log10(np.nan_to_num(gaps, nan=0).clip(1e-2))[..., None]
        show(spare.pop(0), logs[thinning], "Deformed grid: its gaps", -2, 2)
    elif view.deformation:
        _draw_grid(spare.pop(0), view.deformation, aspect)
    for panel in spare:
        panel.set_axis_off()


def _draw_grid(panel: Axes, moves: list[NDArray[Any]], aspect: float) -> None:
    y, x = np.indices(moves[0].shape) + moves
    rows, columns = (slice(None, None, -(-length // _GRID_LINES)) for length in y.shape)
    panel.plot(x[rows].T, y[rows].T, x[:, columns], y[:, columns], color="C0", linewidth=0.3)
    panel.set(title="Deformed grid", aspect=aspect, xticks=[], yticks=[])
    panel.invert_yaxis()


def _picture(plane: NDArray[Any]) -> NDArray[np.float32]:
    """``(colours, H, W)`` as ``(H, W, 1 or 3)``."""
    return np.moveaxis(plane[: 3 if len(plane) >= 3 else 1], 0, -1).astype(np.float32)


def _busiest(plane: NDArray[Any]) -> tuple[slice, slice]:
    """The square, of those that tile the plane, in which it varies most."""
    height, width = (min(_DETAIL, length) for length in plane.shape[:2])
    rows, columns = plane.shape[0] // height, plane.shape[1] // width
    squares = plane[: rows * height, : columns * width, 0].reshape(rows, height, columns, width)
    row, column = divmod(int(np.nan_to_num(squares.std(axis=(1, 3))).argmax()), columns)
    return slice(row * height, (row + 1) * height), slice(column * width, (column + 1) * width)


def _draw_trace(panel: Axes, trace: Trace) -> None:
    panel.plot(trace.times, trace.values, marker=".")
    panel.plot(trace.times[trace.best], trace.values[trace.best], "o", label="best common time")
    times = trace.times[trace.times > 0]
    if len(times) > 2 and times[-1] > 2 * len(times) * times[0]:  # The steps grow.
        panel.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(times[0])))
        panel.set_xlim(left=0)
    panel.set(xlabel="time", ylabel=trace.label)
    panel.legend()
