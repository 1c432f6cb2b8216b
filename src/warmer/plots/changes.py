"""A series with its layers and changes. A depth log reads downwards."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from numpy.typing import NDArray

from warmer.analysis.changes.result import Changes

_MOST_COLUMNS = 8
_MOST_LABELS = 40
_CHANGE = "tab:red"


def draw(result: Changes) -> Figure:
    """A track for each of the first columns, and one for the confidence of each change."""
    legend, down = result.legend, result.legend.downwards
    data, fitted = (a.reshape(len(a), -1).T for a in (result.data, result.fitted))
    means = np.array([layer.mean for layer in result.layers]).reshape(-1, len(data)).T
    count = min(len(data), _MOST_COLUMNS)
    ratios = [4 if count < 3 else 2] * count + [1]
    if down:
        figure = Figure((1.5 + 1.1 * sum(ratios), 11), layout="constrained")
        *tracks, last = figure.subplots(1, count + 1, sharey=True, width_ratios=ratios)
        tracks[0].set_ylabel(legend.x, parse_math=False)
    else:
        figure = Figure((12, 1 + 0.9 * sum(ratios)), layout="constrained")
        *tracks, last = figure.subplots(count + 1, 1, sharex=True, height_ratios=ratios)
        last.set_xlabel(legend.x, parse_math=False)

    order = np.argsort(result.x, kind="stable")
    x = result.x[order]
    edges = np.array([(layer.top, layer.base) for layer in result.layers], x.dtype).ravel()
    for index, track in enumerate(tracks):
        known = ~np.isnan(data[index, order])
        _line(track, down, x, data[index, order], color="0.7", linewidth=0.6, label="data")
        fit = fitted[index, order][known]
        _line(track, down, x[known], fit, color="tab:orange", linewidth=1, label="fitted trend")
        _line(
            track,
            down,
            edges,
            means[index].repeat(2),
            color="tab:blue",
            linewidth=2,
            label="layer mean",
        )
        across = track.get_yaxis_transform() if down else track.get_xaxis_transform()
        rule = track.hlines if down else track.vlines
        rule(result.positions, 0, 1, _CHANGE, linewidth=0.7, alpha=0.7, transform=across)
        name = legend.column(index) or (f"column {index + 1}" if count > 1 else "value")
        (track.set_xlabel if down else track.set_ylabel)(name, parse_math=False)
    _draw_confidence(last, result)
    if down:
        last.invert_yaxis()
    elif x.dtype.kind == "M":
        concise = ConciseDateFormatter(last.xaxis.get_major_locator())  # type: ignore[no-untyped-call]
        last.xaxis.set_major_formatter(concise)

    handles = tracks[0].get_legend_handles_labels()[0] + last.get_legend_handles_labels()[0]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=2 if down else 4, frameon=False
    )
    shown = f" (the first {count} of {len(data)} columns)" * (count < len(data))
    figure.suptitle(f"{len(result) or 'No'} change{'s' * (len(result) != 1)}{shown}")
    return figure


def _line(track: Axes, down: bool, x: NDArray[Any], values: NDArray[Any], **style: Any) -> None:
    track.plot(*((values, x) if down else (x, values)), **style)


def _draw_confidence(track: Axes, result: Changes) -> None:
    down = result.legend.downwards
    style = {"color": _CHANGE, "marker": "o", "markersize": 3.5, "linestyle": ""}
    _line(track, down, result.positions, result.confidence, label="change, 95% range", **style)
    first, last = result.ranges.T
    (track.vlines if down else track.hlines)(result.confidence, first, last, _CHANGE)
    if not down:
        track.set(ylim=(0, 1.1), yticks=[0, 0.5, 1], ylabel="confidence")
        return
    track.set(xlim=(0, 1.1), xticks=[0, 0.5, 1], xlabel="confidence")
    if len(result) <= _MOST_LABELS and result.positions.dtype.kind == "f":
        # Each boundary's depth is written beside it, unless the one above is in the way.
        room, written = np.ptp(result.x) / 80, [-np.inf]
        for depth in result.positions:
            if depth - written[-1] >= room:
                written.append(depth)
        depths = track.secondary_yaxis("right")
        depths.set_ticks(written[1:], [f"{depth:.7g}" for depth in written[1:]], fontsize=8)
