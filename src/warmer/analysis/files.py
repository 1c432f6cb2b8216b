"""Denoises a file into a file, using and keeping what it says about its samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from warmer.analysis.denoise import denoise
from warmer.analysis.denoised import Denoised
from warmer.diffusion.geometry import Geometry, float_type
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
    if axes:
        with _naming(source):
            image = replace(image, axes=Geometry.of(image.values.shape, axes, None, None).axes)
    floats = image.as_float(float_type(image.values)) if as_float or std else image
    image = floats if as_float else image
    check_writable(target, image)
    if std:
        check_writable(std, floats)

    gaps = image.gaps()
    with _naming(source):
        data = np.ma.masked_array(image.measured().values, gaps)
        result = denoise(data, axes=image.axes, spacing=_spacing(image), **options)
    values = np.where(gaps, data.data, result.values) if gaps.any() else result.values
    written = image.with_values(values)
    # Gaps stay exactly as they were, and rounding makes no new ones.
    np.copyto(written.values, image.values, where=gaps | written.gaps())
    write_image(target, written)
    if std:
        write_image(std, replace(floats, inverted=False, profile=None).with_values(result.std()))
    return result


@contextmanager
def _naming(source: Path) -> Iterator[None]:
    try:
        yield
    except WarmerError as error:
        raise WarmerError(f"Cannot denoise {source}. {error}") from error


def _spacing(image: Image) -> list[float] | None:
    """The file's spacing, if it gives one for every spatial axis."""
    spatial = [axis for axis in image.axes if axis in "ZYX"]
    return [image.spacing[axis] for axis in spatial] if set(spatial) <= set(image.spacing) else None
