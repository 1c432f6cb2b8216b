"""An attribute's discriminative map beside the best plain one, both with its labelled objects."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from warmer.collection.tree import Rows, places
from warmer.maps.level import Level
from warmer.plots.tiles import short
from warmer.search.attributes import Attribute

_MOST_NAMED = 20
_MARKERS = "osD^v"
_TURN = np.pi * (3 - np.sqrt(5))  # The golden angle, by which a sunflower packs its seeds.


def draw(result: Attribute) -> Figure:
    """A mark for each labelled object in its unit. Grey units hold only unlabelled ones."""
    rows = np.fromiter(map(result.collection.row, result.labels), np.int64)
    labelled = places(result.space.members, rows)
    index = {label: position for position, label in enumerate(result.classes)}
    classes = np.array([index[label] for label in result.labels.values()], np.int64)
    plain = max(result.space.sources, key=lambda s: _purity(s.levels[-1].units[labelled], classes))
    maps = {
        f"The discriminative map of {short(result.name)}": result.space.levels[-1],
        f"The best plain map, {short(plain.recipe.name)}": plain.levels[-1],
    }
    figure = Figure(figsize=(12.5, 6), layout="constrained")
    for axes, (title, level) in zip(figure.subplots(1, 2), maps.items(), strict=True):
        _draw_map(axes, level, labelled, classes, len(index))
        purity = _purity(level.units[labelled], classes)
        axes.set_title(f"{title}\npurity of the units {purity:.0%}", parse_math=False)
    names = [short(str(label)) for label in result.classes[:_MOST_NAMED]]
    handles = axes.collections[: len(names)]
    legend = figure.legend(handles, names, loc="outside right center", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _draw_map(axes: Axes, level: Level, labelled: Rows, classes: Rows, count: int) -> None:
    side, units = level.side, level.units[labelled]
    held = np.bincount(level.units, minlength=side**2).reshape(side, side) > 0
    axes.imshow(held, "Greys", vmin=0, vmax=9)
    axes.set(xticks=[], yticks=[])
    centres = units % side + 1j * (units // side)
    spots, size = centres + _spiral(units), np.clip(6000 / side**2, 5, 40)
    for own in range(count):
        colour, marker = colormaps["tab10"](own % 10), _MARKERS[own // 10 % len(_MARKERS)]
        chosen = spots[classes == own]
        axes.scatter(chosen.real, chosen.imag, size, color=colour, marker=marker, linewidths=0)


def _spiral(units: NDArray[np.int32]) -> NDArray[np.complex128]:
    """Offsets that spread the objects of each unit over it."""
    order, ranks = np.argsort(units, kind="stable"), np.empty(len(units))
    ranks[order] = np.arange(len(units)) - np.searchsorted(units[order], units[order])
    radii = 0.45 * np.sqrt(ranks / np.maximum(np.bincount(units)[units], 4))
    return np.asarray(radii * np.exp(1j * _TURN * ranks))


def _purity(units: NDArray[np.int32], classes: Rows) -> float:
    """The share of objects that are of the commonest class in their unit."""
    pairs, counts = np.unique(np.column_stack([units, classes]), axis=0, return_counts=True)
    commonest = np.zeros(units.max(initial=0) + 1)
    np.maximum.at(commonest, pairs[:, 0], counts)
    return float(commonest.sum() / max(len(units), 1))
