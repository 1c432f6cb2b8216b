"""Keyword focus: pictures, each above itself with all but the keyword faded out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from warmer.search.focus.keyword import Focus, picture_of
from warmer.search.sheet import legible

_COLUMNS, _MOST, _LONGEST, _PANEL = 8, 32, 400, 2.4
_BACKDROP, _OUTLINE = 240, "#D55E00"


def draw(result: Focus, images: Sequence[str | Path] = ()) -> Figure:
    """The ``images``, which are ids or outside files, or else the keyword's clearest pictures."""
    images = images[:_MOST] or result.ids[:_COLUMNS]
    pictures = [picture_of(result.collection, image, longest=_LONGEST) for image in images]
    columns, rows = min(len(images), _COLUMNS), -(-len(images) // _COLUMNS)
    aspect = np.clip(np.median([p.shape[1] / p.shape[0] for p in pictures]), 0.5, 2)
    width, height = _PANEL * min(aspect, 1), _PANEL / max(aspect, 1)
    size = max(width * columns, 5), (2 * height + 0.3) * rows + 0.4
    figure = Figure(figsize=size, layout="constrained")
    verdict = "" if result.is_found else ": nothing stands out from chance"
    figure.suptitle(f"Where “{legible(result.keyword)}” is{verdict}", parse_math=False)
    grid = figure.add_gridspec(2 * rows, columns)
    for number, (image, picture) in enumerate(zip(images, pictures, strict=True)):
        row, column = divmod(number, _COLUMNS)
        above, below = (figure.add_subplot(grid[2 * row + i, column]) for i in range(2))
        heat = result.heatmap(image, longest=_LONGEST)
        shown = 0.25 + 0.75 * (heat if picture.ndim == 2 else heat[..., None])
        faded = (_BACKDROP + shown * (picture - np.float32(_BACKDROP))).astype(np.uint8)
        for axes, pixels in (above, picture), (below, faded):
            axes.imshow(pixels, cmap="gray", vmin=0, vmax=255)
            axes.set_axis_off()
        if min(heat.shape) > 1 and heat.min() < 0.5 < heat.max():
            below.contour(heat, [0.5], colors=_OUTLINE, linewidths=1.2)
        above.set_title(legible(str(image))[-24:], fontsize=8, parse_math=False)
    return figure
