"""Where in a picture things may be: boxes around nested segments and around interest points.

A box is ``(left, top, right, bottom)``, in fractions of the picture's width and height.
"""

from typing import cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import find_objects

from warmer.analysis.segments.merging import Labels, Values
from warmer.analysis.segments.scales import Scale, nested, opponents
from warmer.diffusion.aos import Grid
from warmer.diffusion.blur import blur
from warmer.jit import kernel

type Boxes = NDArray[np.float64]

_REGIONS, _SEGMENTS = 20, 15
_SIDE = 96
_SCALES = Scale(0.5, fewest=40), Scale(1.5, fewest=16), Scale(3, fewest=6)
_MOST_OVERLAP = 0.5
_OF_PAIRS = 0.85  # Or a thing with a piece of its background would displace the thing.
_SAME_COLOUR = 8  # In grey levels.
_REACH = 3.2  # A patch's half width, over the blur that its interest point shows at.


def propose(image: Image.Image) -> tuple[list[str], Boxes]:
    """The names and ``(k, 4)`` boxes of an RGB image's most promising regions."""
    values = reduced(image, _SIDE)
    segments = _distinct(_around_segments(values), _SEGMENTS)
    boxes = _distinct(np.vstack([segments, _around_blobs(values)]), _REGIONS)
    names = [f"segment{n + 1}" for n in range(len(segments))]
    return names + [f"patch{n + 1}" for n in range(len(boxes) - len(segments))], boxes


def reduced(image: Image.Image, side: int) -> Values:
    """The ``(3, H, W)`` opponent colours of an RGB image, resampled to about ``side``² pixels."""
    scale = side / np.sqrt(image.width * image.height)
    scale = 1 if 0.9 < scale < 1.1 else scale  # So small a change would only blur it.
    size = [int(min(max(length * scale, 8), 4 * side)) for length in image.size]
    return opponents(np.moveaxis(np.asarray(image.resize(size, Image.Resampling.BILINEAR)), -1, 0))


def _around_segments(values: Values) -> Boxes:
    """The boxes of segments, and of pairs of them for things of two colours, best first.

    A good box holds colours that are rare outside it, is not tiny, and keeps clear of the frame.
    """
    levels = list(nested(values, Grid((1.0, 1.0)), _SCALES))
    finest, *coarser = map(_boxes, levels)
    single = np.vstack([finest, *coarser])
    boxes = np.vstack([single, *map(_pairs, coarser)])

    labels = levels[0].ravel()
    areas = np.bincount(labels)
    colours = np.column_stack([np.bincount(labels, plane.ravel()) / areas for plane in values])
    alike = np.exp(-np.square(colours[:, None] - colours).sum(2) / (2 * _SAME_COLOUR**2))
    # Taking each segment to fill its box evenly spares a pass over the pixels for every box.
    width, height = (np.maximum(side, 0) for side in _overlaps(boxes, finest))
    held = width * height * (areas / _areas(finest))
    ownership = (held * np.sqrt(held @ alike / (areas @ alike))).sum(1) / held.sum(1)
    sizes, on_frame = _areas(boxes), (boxes == [0, 0, 1, 1]).sum(1)
    merits = (ownership - np.sqrt(sizes)) * sizes**0.3 * (1 - 0.2 * on_frame)
    merits[len(single) :] *= _OF_PAIRS
    return np.asarray(boxes[np.argsort(-merits, kind="stable")])


def _boxes(labels: Labels) -> Boxes:
    spans = cast(list[tuple[slice, slice]], find_objects(labels + 1))  # No label is skipped.
    corners = [(x.start, y.start, x.stop, y.stop) for y, x in spans]
    return np.asarray(np.array(corners) / np.tile(labels.shape[::-1], 2))


def _pairs(boxes: Boxes) -> Boxes:
    """A box around each two that touch."""
    touching = np.triu(np.minimum(*_overlaps(boxes, boxes)) >= 0, 1)
    first, second = (boxes[side] for side in touching.nonzero())
    return np.hstack([np.minimum(first, second)[:, :2], np.maximum(first, second)[:, 2:]])


def _overlaps(first: Boxes, second: Boxes) -> list[Boxes]:
    """The width and the height that each two boxes share, which are negative if they are apart."""
    return [
        np.minimum.outer(first[:, i + 2], second[:, i + 2])
        - np.maximum.outer(first[:, i], second[:, i])
        for i in range(2)
    ]


def _areas(boxes: Boxes) -> Boxes:
    return np.asarray((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def _around_blobs(values: Values) -> Boxes:
    """Squares around the peaks of a pyramid of differences of Gaussians, strongest first."""
    found, step = [], 1
    smooth = blur(values, [0.8, 0.8])
    while min(smooth.shape[1:]) >= 6:
        for deviation in (1, 2**0.5):
            sharper, smooth = smooth, blur(smooth, [deviation, deviation])
            size = step * deviation
            found.append(_blobs(sharper - smooth) * [size, step, step, _REACH * size])
        smooth, step = np.ascontiguousarray(smooth[:, ::2, ::2]), 2 * step
    blobs = np.vstack(found)
    blobs = blobs[np.argsort(-blobs[:, 0], kind="stable")]
    centres, reach = blobs[:, 1:3] + 0.5, blobs[:, 3:]
    corners = np.hstack([centres - reach, centres + reach])
    return np.asarray(np.clip(corners / np.tile(values.shape[:0:-1], 2), 0, 1))


@kernel
def _blobs(band: NDArray[np.floating]) -> Boxes:
    """For each peak of a ``(3, H, W)`` band: its strength, its x and y, and 1.

    The strength is the determinant of the Hessian, which is small along a mere edge.
    """
    _, height, width = band.shape
    energy = np.zeros((height, width), np.float32)
    for plane in band:
        for y in range(height):
            for x in range(width):
                energy[y, x] += plane[y, x] ** 2
    found, count = np.ones((energy.size, 4)), 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            highest = np.float32(0.25)  # Anything fainter is the rounding of the pixels.
            for v in range(y - 1, y + 2):
                highest = max(highest, energy[v, x - 1], energy[v, x], energy[v, x + 1])
            if energy[y, x] < highest:
                continue
            found[count, 0], found[count, 1], found[count, 2] = 0, x, y
            for p in band:
                xx = p[y, x - 1] + p[y, x + 1] - 2 * p[y, x]
                yy = p[y - 1, x] + p[y + 1, x] - 2 * p[y, x]
                xy = (p[y - 1, x - 1] + p[y + 1, x + 1] - p[y - 1, x + 1] - p[y + 1, x - 1]) / 4
                found[count, 0] += xx * yy - xy * xy
            count += 1
    return found[:count]


@kernel
def _distinct(boxes: Boxes, most: int) -> Boxes:
    """The first boxes that do not much overlap an earlier one."""
    kept, count = np.empty((most, 4)), 0
    for a in boxes:
        is_new = count < most
        for b in kept[:count]:
            width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
            shared = max(width, 0) * max(height, 0)
            both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
            is_new &= shared <= _MOST_OVERLAP * (both - shared)
        if is_new:
            for edge in range(4):
                kept[count, edge] = a[edge]
            count += 1
    return kept[:count]
