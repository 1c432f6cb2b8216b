"""A flow as colours and as arrows, and where it turns and spreads."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from warmer.analysis.flow.result import Flow
from warmer.diffusion import Floats
from warmer.errors import WarmerError, check_choice

VIEWS = ("wheel", "arrows", "vorticity", "divergence")

_MOST_PIXELS = 1000
_MOST_ARROWS = 36
_LEAST_SCALE = 1e-3


def draw(result: Flow, *, views: Sequence[str] = VIEWS) -> Figure:
    """A panel for each of ``views``. Vorticity and divergence share one scale."""
    if result.ndim != 3 or result.shape[2] != 2 or not views:
        raise WarmerError("Plot at least one view of a whole flow, shaped (H, W, 2).")
    for view in views:
        check_choice("view of a flow", view, VIEWS)
    height, width, _ = result.shape
    columns = min(len(views), 2)
    rows = -(-len(views) // columns)
    tall = 5.2 * np.clip(height / width, 0.3, 1.3) + 0.7
    figure = Figure((6.6 * columns, rows * tall + 0.4), layout="constrained")

    step = -(-max(height, width) // _MOST_PIXELS)
    vectors = result[::step, ::step]
    fastest = _scale(np.hypot(vectors[..., 0], vectors[..., 1]))
    rates = np.stack([_pooled(rate, step) for rate in (result.vorticity, result.divergence)])
    limit = max(map(_scale, rates))
    drawers: dict[str, Callable[[Axes], None]] = {
        "wheel": lambda panel: _wheel(panel, vectors, fastest),
        "arrows": lambda panel: _arrows(panel, result, fastest),
        "vorticity": lambda panel: _rate(panel, rates[0], limit, "clockwise", "anticlockwise"),
        "divergence": lambda panel: _rate(panel, rates[1], limit, "sink", "source"),
    }
    for index, view in enumerate(views, 1):
        panel = figure.add_subplot(rows, columns, index)
        panel.set_title("Direction and speed" if view == "wheel" else view.capitalize())
        drawers[view](panel)
        extent = -0.5, width - 0.5, height - 0.5, -0.5
        for image in panel.images:
            image.set_extent(extent)
        panel.set(xlim=extent[:2], ylim=extent[2:], aspect="equal")
    ratio = "" if result.lame_ratio is None else f", Lamé ratio {result.lame_ratio:.5g}"
    figure.suptitle(f"Flow by the {result.model} model{ratio}")
    return figure


def _scale(values: Floats) -> float:
    """A size that few of the values exceed."""
    return max(float(np.nanpercentile(np.abs(values), 99.8)), _LEAST_SCALE)


def _pooled(rate: Floats, step: int) -> Floats:
    """Means over squares. Picking every so many pixels would break up thin lines."""
    for axis, length in enumerate(rate.shape):
        rate = np.add.reduceat(rate, np.arange(0, length, step), axis) / step
    return rate


def _colours(dx: Floats, dy: Floats) -> Floats:
    """Hue for direction and saturation for speed, which is full at 1. Rest is white."""
    hue, saturation = np.arctan2(dy, dx) / (2 * np.pi) % 1, np.hypot(dx, dy).clip(max=1)
    return hsv_to_rgb(np.nan_to_num(np.stack([hue, saturation, np.ones_like(hue)], axis=-1)))


def _wheel(panel: Axes, vectors: Floats, fastest: float) -> None:
    panel.imshow(_colours(vectors[..., 0] / fastest, vectors[..., 1] / fastest))
    key = panel.inset_axes((1.02, 0.3, 0.16, 0.4))
    x, y = np.meshgrid(np.linspace(-1, 1, 201), np.linspace(-1, 1, 201))
    key.imshow(np.dstack([_colours(x, y), np.hypot(x, y) <= 1]))
    key.set_title(f"rim: {fastest:.2g} px", fontsize=9)
    key.set_axis_off()


def _arrows(panel: Axes, flow: Flow, fastest: float) -> None:
    height, width, _ = flow.shape
    if flow.backdrop is not None:
        panel.imshow(flow.backdrop, "gray", alpha=0.55)
    step = -(-max(height, width) // _MOST_ARROWS)
    x, y = np.meshgrid(*(np.arange((n - 1) % step // 2, n, step) for n in (width, height)))
    dx, dy = np.moveaxis(flow[y, x], 2, 0)
    scale = fastest / (1.6 * step)
    arrows = panel.quiver(x, y, dx, dy, angles="xy", scale_units="xy", scale=scale, color="navy")
    length = float(f"{fastest:.1g}")
    panel.quiverkey(arrows, 0.93, 1.04, length, f"{length:g} px", labelpos="W")


def _rate(panel: Axes, rate: Floats, limit: float, negative: str, positive: str) -> None:
    image = panel.imshow(rate, "RdBu_r", vmin=-limit, vmax=limit)
    bar = panel.inset_axes((1.03, 0, 0.035, 1))
    panel.figure.colorbar(image, bar, label=f"← {negative}    per frame    {positive} →")
