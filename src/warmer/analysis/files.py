"""Denoises a file into a file, using and keeping what it says about its samples."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from warmer.analysis.denoise import denoise
from warmer.analysis.denoised import Denoised
from warmer.diffusion.geometry import float_type
from warmer.errors import WarmerError
from warmer.media.formats import check_writable, read_image, write_image
from warmer.media.image import Image


def denoise_file(
    source: Path,
    target: Path,
    *,
    std: Path | None = None,
    axes: str | None = None,
    as_float: bool = False,
    **options: Any,
) -> Denoised:
    """Read an image, :func:`denoise` it with ``options``, and write it in its own bit depth.

    The standard deviation of each value goes to ``std``, as floats.
    """
    image = read_image(source)
    floats = image.as_float(float_type(image.values)) if as_float or std else image
    image = floats if as_float else image
    check_writable(target, image)
    if std:
        check_writable(std, floats)
    axes = (axes or image.axes).upper()

    # What lies under a fully transparent pixel is arbitrary, and must not bleed out.
    data: Any = image.measured().values
    hidden = None if image.alpha is None else image.alpha == 0
    if hidden is not None and hidden.any():
        hidden = np.broadcast_to(hidden[..., None] if "S" in image.axes else hidden, data.shape)
        data = np.ma.masked_array(data, hidden)
    try:
        result = denoise(data, axes=axes, spacing=_spacing(image, axes), **options)
    except WarmerError as error:
        raise WarmerError(f"Cannot denoise {source}. {error}") from error
    values = (
        result.values if hidden is None else np.where(np.ma.getmask(data), data.data, result.values)
    )
    write_image(target, image.with_values(values))
    if std:
        write_image(std, replace(floats, inverted=False, profile=None).with_values(result.std()))
    return result


def _spacing(image: Image, axes: str) -> list[float] | None:
    """The file's spacing, if it gives one for every spatial axis."""
    spatial = [axis for axis in axes if axis in "ZYX"]
    return [image.spacing[axis] for axis in spatial] if set(spatial) <= set(image.spacing) else None
