"""``warmer.segment``."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer import limits, progress
from warmer.analysis.segments.merging import Values
from warmer.analysis.segments.result import Segments
from warmer.analysis.segments.scales import Scale, nested, opponents
from warmer.diffusion.aos import Grid
from warmer.diffusion.geometry import Geometry, as_numbers, axes_of, float_type, has_missing
from warmer.errors import WarmerError

_MOST_LEVELS = 32
# For values of unit spread, in an image with this side: the finest and the coarsest level's
# diffusion time, the most that a join may cost there, and the pixels of a mere speck.
_SIDE, _ENDS = 256, ((1.0, 6.0), (0.15, 1.2), (20, 400))


def segment(image: ArrayLike, *, levels: int = 3, axes: str | None = None) -> Segments:
    """Divide an image into nested segments, from fine to coarse.

    The image is diffused, which wipes out noise and texture and keeps edges, and neighbouring
    segments are joined as the border between them fades. The image decides how many there are.

    Args:
        image: Real numbers in any units: ``(H, W)``, colour ``(H, W, 3)`` or ``(Z, H, W)``.
        levels: How many steps there are from small details to whole things.
        axes: A letter for each axis, as in :func:`warmer.denoise`. All channels and times share
            one set of segments.

    Returns:
        An array of labels, ``(levels, H, W)``. Each level counts from 1, and has 0 where the image
        is NaN. Every segment is connected, and lies within one segment of the next level.

    Example:
        >>> image = np.zeros((40, 60))
        >>> image[10:30, 10:30] = 5
        >>> labels = segment(image)
        >>> labels.shape, labels.counts
        ((3, 40, 60), [2, 2, 2])
    """
    if not isinstance(levels, Integral) or not 1 <= levels <= _MOST_LEVELS:
        raise WarmerError(f"levels is {levels!r}. Give a whole number from 1 to {_MOST_LEVELS}.")
    array = as_numbers(image, "image")
    geometry = Geometry.of(array.shape, axes_of(image, axes), None, None)
    samples = geometry.arrange(array)
    shape = samples.shape[3:]
    if len(shape) < 2 or array.size == 0:
        raise WarmerError(
            f"Data of shape {array.shape} are not an image. Pass (H, W), (H, W, 3) or (Z, H, W); "
            "warmer.changepoints divides a signal."
        )
    if np.prod(shape) > limits.SEGMENTED_PIXELS:
        raise WarmerError(
            f"The image has {np.prod(shape):,} pixels, past the limit of "
            f"{limits.SEGMENTED_PIXELS:,}. Segment a part of it, or a smaller copy."
        )
    known = ~np.isnan(samples).any(axis=(0, 1, 2)) if has_missing(array) else None
    labels = np.zeros((levels, *shape), np.int32)
    if known is None or known.any():
        mask = None if known is None else np.ascontiguousarray(known)[None, None]
        values = _standardised(samples, known)
        scales = _scales(values, levels)
        found = nested(
            np.nan_to_num(values, copy=False), Grid((1.0,) * len(shape), known=mask), scales
        )
        with progress.task("Segmenting", levels) as advance:
            for level, out in zip(found, labels, strict=True):
                np.add(level, 1, out=out)
                advance(1)
    return Segments(labels, samples)


def _scales(values: Values, levels: int) -> list[Scale]:
    """Evenly spaced from the finest to the coarsest. A lone level lies in the middle."""
    growth = np.sqrt(np.prod(sorted(values.shape[1:])[-2:])) / _SIDE
    steps = np.linspace(0, 1, levels) if levels > 1 else [0.5]
    times, costs, specks = np.exp([np.interp(steps, [0, 1], np.log(ends)) for ends in _ENDS])
    # No level is so fine that it would trace the noise.
    rises = np.diff(values, axis=1 + int(np.argmax(values.shape[1:]))).reshape(len(values), -1)
    rises = np.abs(rises[:, :: 1 + 2 * (rises.shape[1] // 2**16)])
    variance = np.square(np.nanmedian(rises, 1)).sum() if np.isfinite(rises).any() else 0
    times = times * max(growth, 1) + 4 * variance
    costs = np.maximum(costs * np.sqrt(growth), 0.5 * variance)
    specks = specks * growth**2 + 20 * variance
    return list(map(Scale, times, costs, [1] * levels, specks, strict=True))


def _standardised(samples: NDArray[np.number], known: NDArray[np.bool_] | None) -> Values:
    """``(C, T, S, *grid)`` samples as ``(channels, *grid)``. Each ``C`` counts equally."""
    channels = []
    for channel in samples:
        values = channel.astype(float_type(channel))
        some = values.reshape(*values.shape[:2], -1) if known is None else values[..., known]
        some = some[..., :: 1 + 2 * (some.shape[-1] // 2**19)].astype(np.float64)
        # A few hot pixels must not make all else look flat.
        low, high = np.percentile(some, [0.05, 99.95], axis=-1, keepdims=True)
        spread = np.sqrt(some.clip(low, high).var(-1).mean()) or some.std() or 1
        values -= np.expand_dims(np.median(some, -1), tuple(range(2, values.ndim)))
        if known is not None:
            values[..., ~known] = np.nan
        values /= spread * np.sqrt(len(samples) * len(values))
        channels += [opponents(time) if len(time) == 3 else time for time in values.clip(-50, 50)]
    return np.concatenate(channels, dtype=np.float32)
