"""Where in a picture things may be: boxes around nested segments and around interest points."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from warmer.analysis.segments.merging import Values
from warmer.analysis.segments.scales import Scale, nested, opponents
from warmer.diffusion.aos import Grid
from warmer.diffusion.blur import blur

Boxes = NDArray[np.float64]

_REGIONS, _SEGMENTS = 20, 13
_SIDE = 96
_SCALES = Scale(0.5, fewest=24), Scale(1.5, fewest=10), Scale(4, fewest=4)
_OVERLAP = 0.6


def propose(image: Image.Image) -> tuple[list[str], Boxes]:
    """Names, and ``(k, 4)`` boxes in fractions of an RGB image's width and height."""
    scale = _SIDE / np.sqrt(image.width * image.height)
    size = [int(np.clip(side * scale, 8, 4 * _SIDE)) for side in image.size]
    small = image.resize(size, Image.Resampling.BILINEAR)
    values = opponents(np.moveaxis(np.asarray(small), -1, 0))
    segments = _distinct(_segments(values), _SEGMENTS)
    boxes = _distinct(np.vstack([segments, _patches(values)]), _REGIONS)
    names = [f"segment{n + 1}" for n in range(len(segments))]
    names += [f"patch{n + 1}" for n in range(len(boxes) - len(segments))]
    return names, boxes / np.tile(size, 2)


def _segments(values: Values) -> Boxes:
    boxes = []
    for labels in reversed(list(nested(values, Grid((1.0, 1.0)), _SCALES))):
        windows = ndimage.find_objects(labels + 1)
        boxes += [(x.start, y.start, x.stop, y.stop) for y, x in windows]
    return np.array(boxes, float)


def _patches(values: Values) -> Boxes:
    deviations = 2 * 1.5 ** np.arange(7)
    blurred = np.array([blur(values, [d, d]) for d in deviations])
    strength = np.square(np.diff(blurred, axis=0)).sum(1)
    level, y, x = np.nonzero((strength == ndimage.maximum_filter(strength, 3)) & (strength > 1))
    order = np.argsort(-strength[level, y, x])[:100]
    reach = 2.5 * deviations[level]
    boxes = np.column_stack([x - reach, y - reach, x + reach, y + reach])[order] + 0.5
    return boxes.clip(0, np.tile(values.shape[:0:-1], 2))


def _distinct(boxes: Boxes, most: int) -> Boxes:
    """The first boxes that do not much overlap an earlier one."""
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(
        boxes[:, None, :2], boxes[:, :2]
    )
    shared = sides.clip(0).prod(2)
    alike = shared > _OVERLAP * (areas[:, None] + areas - shared)
    free, kept = np.ones(len(boxes), bool), []
    while len(kept) < most and free.any():
        kept.append(free.argmax())
        free &= ~alike[kept[-1]]
    return boxes[kept]
