"""Nested segments: each level's borders over the image, and its segments in their mean colours."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from warmer.analysis.segments.result import Segments, painted

_MOST_LEVELS, _LONGEST, _PANEL = 5, 1000, 4.2
_BORDER = "#F0E442"


def draw(result: Segments) -> Figure:
    """A column for each level, or for a few from the finest to the coarsest."""
    picture, labels = result.shown(_LONGEST)
    levels = np.linspace(0, len(labels) - 1, min(len(labels), _MOST_LEVELS)).round().astype(int)
    width, height = np.maximum(_PANEL * np.divide(picture.shape[1::-1], max(picture.shape)), 1.8)
    figure = Figure(figsize=(width * len(levels), 2 * height + 0.4), layout="constrained")
    panels, counts = figure.subplots(2, len(levels), squeeze=False), result.counts
    for level, (above, below) in zip(levels, panels.T, strict=True):
        above.imshow(picture, cmap="gray", vmin=0, vmax=255)
        above.plot(
            *_borders(labels[level]), color=_BORDER, linewidth=0.7, scalex=False, scaley=False
        )
        above.set_title(f"Level {level}: {counts[level]:,} segment{'s' * (counts[level] != 1)}")
        opacity = np.where(labels[level] > 0, 255, 0).astype(np.uint8)
        below.imshow(np.dstack([painted(picture, labels[level]), opacity]))
        for axes in above, below:
            axes.set(xticks=[], yticks=[])
    return figure


def _borders(labels: NDArray[np.int32]) -> NDArray[np.float64]:
    """The x and the y of a stroke between any two pixels that differ, with NaN between strokes."""
    y, x = np.nonzero(np.diff(labels, axis=1))
    upright = np.array([x, y])[..., None] + [[[0.5, 0.5, np.nan]], [[-0.5, 0.5, np.nan]]]
    y, x = np.nonzero(np.diff(labels, axis=0))
    level = np.array([x, y])[..., None] + [[[-0.5, 0.5, np.nan]], [[0.5, 0.5, np.nan]]]
    return np.hstack([upright, level]).reshape(2, -1)
