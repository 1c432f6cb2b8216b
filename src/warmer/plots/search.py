"""The state of a search: its marks, its latest page, and the features that count."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from PIL import Image, ImageOps

from warmer.collection.collection import Collection
from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.search.feedback import Mark
from warmer.search.search import Search
from warmer.search.sheet import legible

_COLUMNS = 10
_MOST_HITS = 100
_TILE = 192
_COLOURS: dict[Mark, str] = {"relevant": "#0072B2", "partial": "#56B4E9", "irrelevant": "#D55E00"}
_LONGEST_NAME = 20


@dataclass(frozen=True)
class _Tile:
    pixels: Pixels | None
    name: str
    note: str
    colour: str | None = None


def draw(result: Search) -> Figure:
    """A contact sheet of the latest marks and hits, above the features' weights."""
    collection, hits = result.collection, result.page[:_MOST_HITS]
    marks = [_Tile(p, "outside example", m, _COLOURS[m]) for p, m in result.outside_examples]
    newest_first = list(result.marks.items())[::-1]
    latest = [(id, mark) for kind in _COLOURS for id, mark in newest_first if mark == kind]
    total = len(marks) + len(latest)
    marks += [_Tile(_pixels(collection, id), id, m, _COLOURS[m]) for id, m in latest[:_COLUMNS]]
    page = [_Tile(_pixels(collection, hit.id), hit.id, f"{hit.probability:.0%}") for hit in hits]
    sheets = {
        _heading("Marks", min(total, _COLUMNS), total): marks[:_COLUMNS],
        _heading("Hits", len(page), len(result.page)) + ", with the chance of being relevant": page,
    }
    sheets = {heading: tiles for heading, tiles in sheets.items() if tiles}

    heights = [0.35 + 1.6 * math.ceil(len(tiles) / _COLUMNS) for tiles in sheets.values()] + [1.7]
    figure = Figure(figsize=(1.35 * _COLUMNS, sum(heights)), layout="constrained")
    *panels, last = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (heading, tiles) in zip(panels, sheets.items(), strict=True):
        _title(panel, heading)
        grid = panel.add_gridspec(math.ceil(len(tiles) / _COLUMNS), _COLUMNS)
        for position, tile in enumerate(tiles):
            _draw_tile(panel.add_subplot(grid[position]), tile)
    _title(last, f"How much each feature counts ({result.ranker})")
    _draw_weights(last.add_subplot(), result.weights)
    return figure


def _heading(what: str, shown: int, total: int) -> str:
    return what if shown == total else f"{what} ({shown} of {total})"


def _title(panel: SubFigure, text: str) -> None:
    panel.suptitle(text, x=0.005, ha="left", fontsize=11, fontweight="bold")


def _pixels(collection: Collection, id: str) -> Pixels | None:
    try:
        return collection.picture(id, longest=_TILE)
    except WarmerError:  # The item is only a vector, or its file has gone.
        return None


def _draw_tile(axes: Axes, tile: _Tile) -> None:
    axes.set(xticks=[], yticks=[], box_aspect=1)
    if tile.pixels is None:
        axes.text(0.5, 0.5, "no picture", ha="center", va="center", color="0.5", fontsize=8)
    else:
        picture = Image.fromarray(tile.pixels).convert("RGB")
        axes.imshow(np.asarray(ImageOps.pad(picture, (_TILE, _TILE), color="white")))
    axes.spines[:].set(color=tile.colour or "0.85", linewidth=3 if tile.colour else 0.8)
    folder, _, name = tile.name.rpartition("/")
    caption = f"{_short(folder)}\n{_short(name)}".strip()
    axes.set_xlabel(caption, fontsize=7, labelpad=2, parse_math=False)
    badge = {"facecolor": tile.colour or "0.15", "linewidth": 0, "pad": 2}
    axes.annotate(
        tile.note, (0.04, 0.96), xycoords="axes fraction", va="top", color="w", size=8, bbox=badge
    )


def _draw_weights(axes: Axes, weights: dict[str, float]) -> None:
    positions, shares = range(len(weights)), list(weights.values())
    bars = axes.bar(positions, shares, 0.6, color=_COLOURS["relevant"])
    axes.bar_label(bars, fmt="{:.0%}", fontsize=8)
    axes.set_xticks(positions, list(map(_short, weights)), fontsize=8, parse_math=False)
    axes.set(yticks=[], ylim=(0, 1.2 * max(shares)), xlim=(-0.6, max(len(weights), 5) - 0.4))
    axes.spines[["top", "left", "right"]].set_visible(False)


def _short(name: str) -> str:
    """The end of a name, which is where names in a series differ."""
    name = legible(name)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
