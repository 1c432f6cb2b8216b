"""Takes users' images to frames in common units, with their gaps filled and marked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.analysis.flow import Planes
from warmer.analysis.flow.pyramid import Frame, resize, smooth
from warmer.diffusion.geometry import as_numbers, float_type, has_missing
from warmer.errors import WarmerError

_SPAN = 220
"""The grey levels between the darkest and the brightest half percent of a frame."""
_MOST_CHANNELS = 4


def as_frame(image: ArrayLike, what: str) -> NDArray[Any]:
    """An image as ``(H, W, channels)``, in its own type."""
    array = as_numbers(image, what)
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or min(array.shape[:2]) < 2 or not 0 < channels <= _MOST_CHANNELS:
        raise WarmerError(
            f"The {what} has shape {array.shape}. Give one picture of at least 2 × 2 pixels, "
            f"as (H, W) or as (H, W, channels) with up to {_MOST_CHANNELS} channels."
        )
    has_missing(array)
    return np.atleast_3d(array)


def paired(first: ArrayLike, second: ArrayLike) -> list[Frame]:
    """Both images on one scale of grey levels. Colour beside grey becomes grey."""
    images = [as_frame(first, "first frame"), as_frame(second, "second frame")]
    if images[0].shape[:2] != images[1].shape[:2]:
        one, other = (f"{image.shape[1]} × {image.shape[0]}" for image in images)
        raise WarmerError(
            f"The frames differ in size: the first is {one} pixels and the second {other}. "
            "Crop or resize them to one size."
        )
    if images[0].shape != images[1].shape:
        images = [image[..., :3].mean(axis=2, keepdims=True) for image in images]
    (low, span), (other_low, other_span) = ranges = list(map(_range, images))
    # Motion alone changes the range a little. Much more is another exposure, or other units.
    if np.abs(other_low - low).max() + abs(other_span - span) < 0.25 * span:
        ranges[1] = ranges[0]
    frames = []
    for image, (low, span) in zip(images, ranges, strict=True):
        values = np.moveaxis(image, 2, 0).astype(float_type(image), order="C")
        values -= low[:, None, None]
        values /= span or 1
        # A few hot pixels must not outweigh the picture, or overflow.
        frames.append(filled(_SPAN * values.clip(-8, 8, out=values).astype(np.float32)))
    return frames


def _range(image: NDArray[Any]) -> tuple[NDArray[np.float64], float]:
    """Each channel's least value and the widest span, without extremes unless the rest is flat.

    So a channel that is far brighter, as an opaque alpha is, does not flatten the others.
    """
    step = 1 + int((image.size / 2**17) ** 0.5)
    for sample, tail in (image[::step, ::step], 0.5), (image, 0):
        known = [c[~np.isnan(c)].astype(np.float64) for c in np.moveaxis(sample, 2, 0)]
        ends = [np.percentile(c, [tail, 100 - tail]) if c.size else (0, 0) for c in known]
        low, high = np.transpose(np.array(ends, np.float64))
        if (high > low).any() or (not tail and any(c.size for c in known)):
            return low, float((high - low).max())
    raise WarmerError("A frame holds only missing values. Give one with measurements.")


def filled(values: Planes) -> Frame:
    """A frame in which each NaN has given way to a smooth guess from its surroundings."""
    gaps = np.isnan(values)
    if not gaps.any():
        return Frame(values)
    known = (~gaps).astype(np.float32)
    values = np.where(gaps, 0, values)
    used = known[known.any(axis=(1, 2))]
    return Frame(np.where(gaps, _spread(values, known), values), used.mean(axis=0, keepdims=True))


def _spread(weighted: Planes, weights: Planes) -> Planes:
    """Local weighted means, over a neighbourhood that widens until it holds some weight."""
    _, height, width = weights.shape
    weighted, weights = smooth(weighted, 0.7), smooth(weights, 0.7).clip(0)
    if max(height, width) == 1:
        return weighted / (weights + 1e-12)
    half = (height + 1) // 2, (width + 1) // 2
    wider = resize(_spread(resize(weighted, half), resize(weights, half)), (height, width))
    doubt = 0.02 * weights.mean() + 1e-12
    spread: Planes = (weighted + doubt * wider) / (weights + doubt)
    return spread
