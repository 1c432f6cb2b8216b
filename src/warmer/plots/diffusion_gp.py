"""The mean, covariance functions and smoothing weights of a diffusion: the paper's Figure 1."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from warmer.gp.diffusion_gp import DiffusionGP

_PLACES = 8


def draw(result: DiffusionGP) -> Figure:
    """A signal at eight places, or an image or a volume's middle slice at sixteen."""
    figure = Figure((13, 4.2), layout="constrained")
    if len(result.shape) == 1:
        draw_signal(figure.subplots(1, 3), result)
        return figure
    panels = figure.subplots(1, 3)
    mean = result.geometry.arrange(result.mean)[0, 0, 0]
    middle = tuple(length // 2 for length in result.shape[:-2])
    rows, columns = (
        np.unique(((np.arange(4) + 0.5) * n / 4).astype(int)) for n in result.shape[-2:]
    )
    places = [(*middle, y, x) for y in rows for x in columns if not np.isnan(mean[*middle, y, x])]
    weights = np.zeros(result.shape[-2:])
    for place in places:
        row = result.weights(place)[middle]
        weights = np.maximum(weights, row / row.max())
    panels[0].imshow(mean[middle], "gray")
    panels[0].plot([place[-1] for place in places], [place[-2] for place in places], "C1+")
    panels[1].imshow(np.sqrt(weights), "magma")
    figure.colorbar(panels[2].imshow(result.std()[middle], "viridis"))
    titles = "Mean", "Smoothing weights at the crosses", "Posterior standard deviation"
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, xticks=[], yticks=[])
    return figure


def draw_signal(panels: Sequence[Axes], result: DiffusionGP) -> None:
    """Fill three panels."""
    data, mean = (result.geometry.arrange(a)[0, 0, 0] for a in (result.data, result.mean))
    x = (
        np.arange(len(mean)) * result.geometry.spacing[0]
        if result.geometry.x is None
        else result.geometry.x
    )
    order = np.argsort(x)
    order = order[~np.isnan(mean[order])]
    panels[0].plot(x[order], data[order], ".", color="0.6", ms=2.5, rasterized=True)
    panels[0].plot(x[order], mean[order], "k", linewidth=1.2)
    for place in order[((np.arange(_PLACES) + 0.5) * len(order) / _PLACES).astype(int)]:
        panels[0].plot(x[place], mean[place], "o")
        panels[1].plot(x[order], result.covariance(place)[order], linewidth=1)
        panels[2].plot(x[order], result.weights(place)[order], linewidth=1)
    for panel, title in zip(
        panels, ("Mean", "Covariance functions", "Smoothing weights"), strict=True
    ):
        panel.set(title=title, xlabel="position")
