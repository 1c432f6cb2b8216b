"""Rows of captioned pictures above the features' weights, as searches and concepts are drawn."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from PIL import Image, ImageOps

from warmer.collection.collection import Collection
from warmer.features.picture import Pixels
from warmer.search.feedback import Mark
from warmer.search.sheet import illustration, legible

COLUMNS = 10
_TILE = 192
COLOURS: dict[Mark, str] = {"relevant": "#0072B2", "partial": "#56B4E9", "irrelevant": "#D55E00"}
_LONGEST_NAME = 20


@dataclass(frozen=True)
class Tile:
    pixels: Pixels | None
    name: str
    note: str
    colour: str | None = None


def contact_sheet(
    sheets: dict[str, list[Tile]], heading_of_weights: str, weights: dict[str, float]
) -> Figure:
    """Each heading with its tiles, if it has any, and then a bar for each weight."""
    sheets = {heading: tiles for heading, tiles in sheets.items() if tiles}

    heights = [0.35 + 1.6 * math.ceil(len(tiles) / COLUMNS) for tiles in sheets.values()] + [1.7]
    figure = Figure(figsize=(1.35 * COLUMNS, sum(heights)), layout="constrained")
    *panels, last = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (heading, tiles) in zip(panels, sheets.items(), strict=True):
        _title(panel, heading)
        grid = panel.add_gridspec(math.ceil(len(tiles) / COLUMNS), COLUMNS)
        for position, tile in enumerate(tiles):
            _draw_tile(panel.add_subplot(grid[position]), tile)
    _title(last, heading_of_weights)
    _draw_weights(last.add_subplot(), weights)
    return figure


def _title(panel: SubFigure, text: str) -> None:
    panel.suptitle(text, x=0.005, ha="left", fontsize=11, fontweight="bold", parse_math=False)


def picture_of(collection: Collection, id: str, part: str | None = None) -> Pixels | None:
    return illustration(collection, id, part, _TILE)


def _draw_tile(axes: Axes, tile: Tile) -> None:
    axes.set(xticks=[], yticks=[], box_aspect=1)
    if tile.pixels is None:
        axes.text(0.5, 0.5, "no picture", ha="center", va="center", color="0.5", fontsize=8)
    else:
        picture = Image.fromarray(tile.pixels).convert("RGB")
        axes.imshow(np.asarray(ImageOps.pad(picture, (_TILE, _TILE), color="white")))
    axes.spines[:].set(color=tile.colour or "0.85", linewidth=3 if tile.colour else 0.8)
    folder, _, name = tile.name.rpartition("/")
    caption = f"{short(folder)}\n{short(name)}".strip()
    axes.set_xlabel(caption, fontsize=7, labelpad=2, parse_math=False)
    badge = {"facecolor": tile.colour or "0.15", "linewidth": 0, "pad": 2}
    axes.annotate(
        tile.note, (0.04, 0.96), xycoords="axes fraction", va="top", color="w", size=8, bbox=badge
    )


def _draw_weights(axes: Axes, weights: dict[str, float]) -> None:
    positions, shares = range(len(weights)), list(weights.values())
    bars = axes.bar(positions, shares, 0.6, color=COLOURS["relevant"])
    axes.bar_label(bars, fmt="{:.0%}", fontsize=8)
    axes.set_xticks(positions, list(map(short, weights)), fontsize=8, parse_math=False)
    axes.set(yticks=[], ylim=(0, 1.2 * max(shares)), xlim=(-0.6, max(len(weights), 5) - 0.4))
    axes.spines[["top", "left", "right"]].set_visible(False)


def short(name: str) -> str:
    """The end of a name, which is where names in a series differ."""
    name = legible(name)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
