"""Denoises a file into a file, using and keeping what it says about its samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.denoise import denoise
from warmer.analysis.denoised import Denoised
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Geometry, float_type
from warmer.errors import WarmerError
from warmer.media.formats import check_writable, read_image, write_image
from warmer.media.formats.zarr import without_offset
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
    """Read an image whole, :func:`denoise` it with ``options``, and write it in its own bit depth.

    The standard deviation of each value goes to ``std``, as floats.
    """
    image = read_image(source)
    with naming(source):
        geometry = geometry_of(image, image.values.shape, axes)
        image = replace(in_floats(image) if as_float else image, axes=geometry.axes)
    check_writable(target, image)
    if std:
        check_writable(std, in_floats(image))
    with naming(source):
        data = measurements(image)
        result = denoise(data, axes=geometry.axes, spacing=geometry.spacing, **options)
    write_image(target, with_result(image, result.values))
    if std:
        write_image(std, with_error_bars(image, result.std()))
    return result


@contextmanager
def naming(source: Path) -> Iterator[None]:
    """Say which file a fault is in."""
    try:
        yield
    except WarmerError as error:
        if str(error).startswith("Cannot read"):
            raise
        raise WarmerError(f"Cannot denoise {source}. {error}") from error
    except MemoryError as error:
        raise WarmerError(
            f"Cannot denoise {source}: it does not fit in this machine's memory. Zarr stores and "
            "TIFF and NPY files are denoised in blocks, if the output is one of these too."
        ) from error


def geometry_of(image: Image, shape: tuple[int, ...], axes: str | None) -> Geometry:
    """The file's axes unless others are named, and its spacing if it gives one for all of them."""
    axes = Geometry.of(shape, axes or image.axes, None, None).axes
    if image.alpha is not None and axes.find("S") != image.axes.find("S"):
        raise WarmerError("It has transparency, so its colours must stay S, and last.")
    spatial = [axis for axis in axes if axis in "ZYX"]
    known = set(spatial) <= set(image.spacing)
    return Geometry.of(shape, axes, [image.spacing[a] for a in spatial] if known else None, None)


def in_floats(image: Image) -> Image:
    """The image in the type of its results."""
    return image.as_float(float_type(image.values))


def measurements(image: Image) -> NDArray[Any]:
    """The measured values, with their gaps masked."""
    return np.ma.masked_array(image.measured().values, image.gaps())


def with_result(image: Image, values: Floats) -> Image:
    """The image with denoised values. Gaps stay exactly as they were, and rounding makes none."""
    gaps = image.gaps()
    written = image.with_values(np.where(gaps, 0, values) if gaps.any() else values)
    np.copyto(written.values, image.values, where=gaps | written.gaps())
    return written


def with_error_bars(image: Image, std: Floats) -> Image:
    """Error bars as an image of floats, in the same place as the one that they belong to."""
    return replace(without_offset(in_floats(image)), inverted=False, profile=None).with_values(std)
