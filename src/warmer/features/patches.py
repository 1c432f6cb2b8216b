"""What lies in a box: its colours, its edges, how light and dark are laid out, and its shape.

Every box is resampled to one small square, so size does not matter. The middle counts most, as the
corners of a box hold whatever lies behind the thing. All bins are soft, so that a box that is drawn
a little differently gives nearly the same vector.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.analysis.segments.scales import OPPONENTS
from warmer.jit import kernel

type Floats = NDArray[np.float32]

_SIDE = 32
_LIGHTS, _HUES, _ANGLES, _SLOPES = 6, 7, 6, 6
_ALONG = (np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE
_BELL = np.exp(-0.5 * ((_ALONG - 0.5) / 0.18) ** 2)
_MIDDLE = np.outer(_BELL, _BELL) / _BELL.sum() ** 2
_TENTS = np.maximum(1 - np.abs(3 * _ALONG - np.array([[0.5], [1.5], [2.5]], np.float32)), 0)
# The weights that average a square's pixels in each of three by three overlapping cells.
_CELLS = np.kron(*[_TENTS / _TENTS.sum(1, keepdims=True)] * 2)


def describe_boxes(image: Image.Image, boxes: NDArray[np.float64]) -> Floats:
    """``(k, d)`` vectors for ``(k, 4)`` boxes, in fractions of an RGB image's width and height."""
    corners, count = boxes * np.tile(image.size, 2), len(boxes)
    strip = Image.new("RGB", (_SIDE, count * _SIDE))
    for number, box in enumerate(corners.tolist()):
        square = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, box, reducing_gap=1.5)
        strip.paste(square, (0, number * _SIDE))
    pixels = np.asarray(strip, np.float32).reshape(count, -1, 3)
    squares = np.asarray(pixels @ (OPPONENTS.T / 255), np.float32)
    colours, slopes, edges = _histograms(squares.reshape(count, _SIDE, _SIDE, 3), _MIDDLE)
    # The constants keep the noise of a blank box from being blown up into a pattern.
    edges = (_CELLS @ edges).reshape(count, -1)
    edges /= edges.sum(1, keepdims=True) + 0.03
    layout = _CELLS @ squares
    layout = (layout - layout.mean(1, keepdims=True)).reshape(count, -1)
    layout /= np.sqrt(np.square(layout).sum(1, keepdims=True) + 0.02)
    aspect = np.log((corners[:, 2] - corners[:, 0]) / (corners[:, 3] - corners[:, 1]))
    parts = np.sqrt(colours), 0.7 * np.sqrt(slopes), np.sqrt(edges), 0.15 * layout, 0.2 * aspect
    return np.column_stack(parts).astype(np.float32)


@kernel
def _histograms(squares: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Of each square, its colours and its slopes, and for each pixel its slope by direction."""
    count = len(squares)
    colours = np.zeros((count, _LIGHTS, _HUES, _HUES), np.float32)
    slopes = np.zeros((count, _SLOPES), np.float32)
    edges = np.zeros((count, _SIDE * _SIDE, _ANGLES), np.float32)
    for k, square in enumerate(squares):
        for y in range(_SIDE):
            for x in range(_SIDE):
                light = min(square[y, x, 0], 0.9999) * (_LIGHTS - 1)
                # Most colours are dull, so the bins are narrowest around grey.
                red, yellow = square[y, x, 1], square[y, x, 2]
                red = (red / (abs(red) + 0.2) + 1) * (_HUES - 1) / 2
                yellow = (yellow / (abs(yellow) + 0.2) + 1) * (_HUES - 1) / 2
                for a in (int(light), int(light) + 1):
                    for b in (int(red), int(red) + 1):
                        share = weights[y, x] * (1 - abs(light - a)) * (1 - abs(red - b))
                        for c in (int(yellow), int(yellow) + 1):
                            colours[k, a, b, c] += share * (1 - abs(yellow - c))

                dx = square[y, min(x + 1, _SIDE - 1), 0] - square[y, max(x - 1, 0), 0]
                dy = square[min(y + 1, _SIDE - 1), x, 0] - square[max(y - 1, 0), x, 0]
                slope = np.sqrt(dx * dx + dy * dy)
                steepness = slope / (slope + 0.08) * (_SLOPES - 1)
                for a in (int(steepness), int(steepness) + 1):
                    slopes[k, a] += weights[y, x] * (1 - abs(steepness - a))
                angle = (np.arctan2(dy, dx) / np.pi + 2) * _ANGLES
                for a in (int(angle), int(angle) + 1):
                    edges[k, y * _SIDE + x, a % _ANGLES] += slope * (1 - abs(angle - a))
    return colours.reshape(count, -1), slopes, edges
