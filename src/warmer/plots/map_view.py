"""One level of a feature's map, with each unit shown by the picture that is most typical of it."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from warmer import parallel
from warmer.errors import WarmerError
from warmer.search.fields import MapView
from warmer.search.sheet import legible

_WIDTH = 1280


def draw(result: MapView) -> Figure:
    """Units that hold nothing stay blank, and those whose objects have no picture are grey."""
    collection, level, counts = result.collection, result.level, result.counts()
    cell = max(_WIDTH // level.side, 4)

    def tile(unit: int) -> Image.Image:
        id = collection.generation.id(result.space.members[level.labels.flat[unit]])
        with suppress(WarmerError):
            picture = Image.fromarray(collection.picture(id, longest=2 * cell))
            return ImageOps.fit(picture, (cell - 1, cell - 1))
        return Image.new("RGB", (cell - 1, cell - 1), "#bbb")

    mosaic = Image.new("RGB", (cell * level.side,) * 2, "white")
    units: list[int] = np.flatnonzero(counts).tolist()
    for unit, picture in zip(units, parallel.imap(tile, units), strict=True):
        mosaic.paste(picture, (unit % level.side * cell, unit // level.side * cell))
    figure = Figure(figsize=(9, 9.3), layout="constrained")
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(np.asarray(mosaic))
    name, side = legible(result.space.recipe.name), level.side
    axes.set_title(
        f"The map of {name}: {counts.sum():,} on {side} × {side} units", parse_math=False
    )
    return figure
