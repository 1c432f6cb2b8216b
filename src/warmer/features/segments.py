"""Many small nested segments of a picture, each described by its looks, place and surroundings.

Keyword focus learns from these. They are finer than a collection's regions, and follow outlines.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.analysis.segments.merging import Labels, Values
from warmer.analysis.segments.scales import Scale, nested
from warmer.diffusion.aos import Grid
from warmer.features.picture import Pixels
from warmer.features.proposals import reduced
from warmer.jit import kernel

type Table = NDArray[np.float64]

VERSION = 1
"""Raise it when the vectors change, and collections compute them again."""
ASPECTS = {
    "colour": 3,
    "spread": 3,
    "texture": 6,
    "across": 1,
    "down": 1,
    "size": 1,
    "shape": 4,
    "border": 1,
    "surroundings": 9,
    "scatter": 1,
}
"""What a segment's vector says, in order, and in how many numbers."""
COLUMNS = dict(zip(ASPECTS, accumulate(ASPECTS.values(), initial=0), strict=False))
"""Where each aspect starts."""

_SIDE = 160
_SCALES = Scale(0.5, fewest=120), Scale(1, fewest=45), Scale(2, fewest=15)
COUNT = sum(scale.fewest for scale in _SCALES)

_TEXTURE_STEPS = (0, 1), (1, 0), (1, 1), (1, -1), (0, 3), (3, 0)
_BEYOND = 3  # Surroundings are taken this far past the border, clear of its blur.
_SAME_COLOUR = 0.08


def describe_segments(pixels: Pixels) -> tuple[Labels, NDArray[np.float32]]:
    """``(3, h, w)`` labels on a reduced grid, and the ``(COUNT, d)`` vectors that they point to.

    A picture with too few segments repeats some.
    """
    labels, aspects = survey(pixels, _SIDE, _SCALES)
    vectors = np.column_stack([aspects[name] for name in ASPECTS]).astype(np.float32)
    return labels, np.resize(vectors, (COUNT, vectors.shape[1]))


def widths(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    """About how many pixels of the grid wide the segments with these ``(..., d)`` vectors are."""
    size, raggedness = vectors[..., COLUMNS["size"]], vectors[..., COLUMNS["shape"] + 3]
    return np.asarray(2 * _SIDE * np.exp(size / 2 - raggedness))


def survey(pixels: Pixels, side: int, scales: Sequence[Scale]) -> tuple[Labels, dict[str, Table]]:
    """Labels for about ``side``² pixels, counting on through the levels, and each aspect's rows."""
    values = reduced(Image.fromarray(pixels).convert("RGB"), side) / np.float32(255)
    labels = np.array(list(nested(values, Grid((1.0, 1.0)), scales)))
    counts = labels.max(axis=(1, 2)) + 1
    labels += (np.cumsum(counts) - counts)[:, None, None]
    return labels, _aspects(*_tally(labels, values, counts.sum()), labels.shape[1:], counts[0])


def _aspects(sums: Table, sides: Table, shape: tuple[int, ...], finest: int) -> dict[str, Table]:
    area, (height, width) = sums[:, 0], shape
    colour, squares, texture, place = np.split(sums[:, 1:] / area[:, None], [3, 6, 12], axis=1)
    x, y, xx, yy, xy = place.T
    xx, yy, xy = xx - x * x + 1 / 12, yy - y * y + 1 / 12, xy - x * y
    perimeter = sides[..., 0].sum(1) + 1
    around = (sides[..., 2:] + colour[:, None]) / (sides[..., :1] + 1)
    elongation, slant = np.log(xx / yy), np.abs(xy) / np.sqrt(xx * yy)
    solidity, raggedness = area / np.sqrt(xx * yy - xy**2), perimeter / np.sqrt(area)

    # How widely its colour is spread over the picture. A thing keeps its colour to itself.
    seen = _perceived(colour)
    gaps = sum(np.subtract.outer(c, c[:finest]) ** 2 for c in (seen * [1.5, 1, 1]).T)
    alike = np.exp(-gaps / (2 * _SAME_COLOUR**2)) * area[:finest] + 1e-9
    their_x, their_y, their_xx, their_yy, _ = (alike @ place[:finest]).T / alike.sum(1)
    scatter = (their_xx - their_x**2) * (their_yy - their_y**2) / (width * height) ** 2
    return {
        "colour": seen,
        "spread": np.maximum(squares - colour**2, 0) ** 0.25,
        "texture": np.log(texture + 0.004),
        "across": np.abs((x + 0.5) / width - 0.5),  # Left and right are as good as each other.
        "down": (y + 0.5) / height,
        "size": np.log(area / (width * height)),
        "shape": np.column_stack([elongation, slant, np.log(solidity), np.log(raggedness)]),
        "border": np.log(sides[..., 1].sum(1) / perimeter + 0.01),
        "surroundings": _perceived(around).reshape(len(area), -1),
        "scatter": np.log(scatter + 1e-5),
    }


def _perceived(colours: Table) -> Table:
    """Opponent colours, with the steps between dark ones and between dull ones widened."""
    light, hues = colours[..., :1], colours[..., 1:]
    return np.concatenate([np.sqrt(light), hues / (np.abs(hues) + 0.15)], axis=-1)


@kernel
def _tally(labels: Labels, values: Values, count: int) -> tuple[Table, Table]:
    """Sums over each segment's pixels, and over its borders to the sides, above and below.

    The first are of 1, the colour, its squares, the texture, and x, y, x², y² and xy. The second
    are of 1, the step in brightness, and the colour beyond.
    """
    sums, sides = np.zeros((count, 18)), np.zeros((count, 3, 5))
    _, height, width = labels.shape
    for level in labels:
        for y in range(height):
            for x in range(width):
                own, light = level[y, x], values[0, y, x]
                sums[own, 0] += 1
                for c in range(3):
                    sums[own, 1 + c] += values[c, y, x]
                    sums[own, 4 + c] += values[c, y, x] ** 2
                for t, (dy, dx) in enumerate(_TEXTURE_STEPS):
                    v, u = min(y + dy, height - 1), min(max(x + dx, 0), width - 1)
                    sums[own, 7 + t] += (level[v, u] == own) * abs(values[0, v, u] - light)
                for t, moment in enumerate((x, y, x * x, y * y, x * y)):
                    sums[own, 13 + t] += moment
                for side, dy, dx in ((0, 0, -1), (0, 0, 1), (1, -1, 0), (2, 1, 0)):
                    if (
                        0 <= y + dy < height
                        and 0 <= x + dx < width
                        and level[y + dy, x + dx] != own
                    ):
                        sides[own, side, 0] += 1
                        sides[own, side, 1] += abs(values[0, y + dy, x + dx] - light)
                        v = min(max(y + _BEYOND * dy, 0), height - 1)
                        u = min(max(x + _BEYOND * dx, 0), width - 1)
                        for c in range(3):
                            sides[own, side, 2 + c] += values[c, v, u]
    return sums, sides
