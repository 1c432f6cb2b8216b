"""What lies in a box: its colours, the layout of its edges, its texture, and its proportions.

Every box is resampled to one small square, so size does not matter. The middle counts most, as the
corners of a box hold whatever lies behind the thing.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.analysis.segments.scales import OPPONENTS
from warmer.jit import kernel

Floats = NDArray[np.float32]

_SIDE = 32
_LIGHTS, _HUES, _CELLS, _ANGLES = 6, 7, 4, 6
_ALONG = (np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE
_MIDDLE = np.exp(-0.5 * ((_ALONG - 0.5) / 0.25) ** 2)
_MIDDLE = np.outer(_MIDDLE, _MIDDLE) / _MIDDLE.sum() ** 2
_TENTS = np.maximum(1 - np.abs(_ALONG * _CELLS - 0.5 - np.arange(_CELLS)[:, None]), 0)
_POOL = np.kron(_TENTS, _TENTS).astype(np.float32)
_POOL /= _POOL.sum(1, keepdims=True)


def describe_boxes(image: Image.Image, boxes: NDArray[np.float64]) -> Floats:
    """``(k, d)`` vectors for ``(k, 4)`` boxes, in fractions of an RGB image's width and height."""
    corners = boxes * np.tile(image.size, 2)
    squares = [
        image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, tuple(box), 1.5) for box in corners
    ]
    patches = np.array(squares, np.float32) @ (OPPONENTS.T / 255)
    colours, edges = _histograms(patches, _MIDDLE)
    layout = (_POOL @ edges).reshape(len(boxes), -1)
    layout = np.sqrt(layout / (layout.sum(1, keepdims=True) + 0.05))
    shape = np.log((corners[:, 2] - corners[:, 0]) / (corners[:, 3] - corners[:, 1]))
    return np.column_stack([np.sqrt(colours), 1.5 * layout, 0.2 * shape]).astype(np.float32)


@kernel
def _histograms(patches: Floats, weights: Floats) -> tuple[Floats, Floats]:
    colours = np.zeros((len(patches), _LIGHTS, _HUES, _HUES), np.float32)
    edges = np.zeros((len(patches), _SIDE * _SIDE, _ANGLES), np.float32)
    for k, patch in enumerate(patches):
        for y in range(_SIDE):
            for x in range(_SIDE):
                light = min(patch[y, x, 0], 0.999) * (_LIGHTS - 1)
                red, yellow = patch[y, x, 1], patch[y, x, 2]
                red = (red / (abs(red) + 0.2) + 1) * (_HUES - 1) / 2
                yellow = (yellow / (abs(yellow) + 0.2) + 1) * (_HUES - 1) / 2
                for a in range(int(light), int(light) + 2):
                    for b in range(int(red), int(red) + 2):
                        for c in range(int(yellow), int(yellow) + 2):
                            share = (1 - abs(light - a)) * (1 - abs(red - b))
                            colours[k, a, b, c] += weights[y, x] * share * (1 - abs(yellow - c))
                dx = patch[y, min(x + 1, _SIDE - 1), 0] - patch[y, max(x - 1, 0), 0]
                dy = patch[min(y + 1, _SIDE - 1), x, 0] - patch[max(y - 1, 0), x, 0]
                angle = (np.arctan2(dy, dx) / np.pi + 1) * _ANGLES
                slope, lower = np.sqrt(dx * dx + dy * dy), int(angle)
                edges[k, y * _SIDE + x, lower % _ANGLES] += slope * (lower + 1 - angle)
                edges[k, y * _SIDE + x, (lower + 1) % _ANGLES] += slope * (angle - lower)
    return colours.reshape(len(patches), -1), edges
