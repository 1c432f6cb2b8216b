"""The levels of a trained map."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from warmer.maps.level import Level
from warmer.maps.som import TreeSOM


def draw(result: TreeSOM) -> Figure:
    """For each level, where the items lie and where the borders between clusters run."""
    figure = Figure(figsize=(3.9 * len(result.levels), 6.4), layout="constrained")
    columns = figure.subplots(2, len(result.levels), squeeze=False).T
    for level, (upper, lower) in zip(result.levels, columns, strict=True):
        counts = np.bincount(level.units, minlength=level.side**2).reshape(level.side, -1)
        upper.set_title(f"{level.side} × {level.side} units")
        figure.colorbar(upper.imshow(counts, "Blues", vmin=0), label="Items", shrink=0.85)
        borders = lower.imshow(_mean_gaps(level), "Greys")
        figure.colorbar(borders, label="Distance to neighbours", shrink=0.85)
        for axes in (upper, lower):
            axes.set(xticks=[], yticks=[])
    return figure


def _mean_gaps(level: Level) -> NDArray[np.floating]:
    """The mean distance from each unit to its neighbours, known as the U-matrix."""
    down, right = level.gaps()
    down, right = np.pad(down, [(1, 1), (0, 0)], "edge"), np.pad(right, [(0, 0), (1, 1)], "edge")
    return (down[:-1] + down[1:] + right[:, :-1] + right[:, 1:]) / 4
