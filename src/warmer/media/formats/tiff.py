"""TIFF, with the axes and pixel sizes that ImageJ and OME add to it."""

import logging
import math
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from warmer.errors import WarmerError
from warmer.media.formats import tiff_checks, tiff_details, tiff_writing
from warmer.media.image import Extent, Format, Image, check_size, shown_part, starting

if TYPE_CHECKING:
    import tifffile

# Damage gets a message of ours, and tifffile's other remarks are not ours to print.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_PILLOW_MODES = {"SEPARATED": "CMYK", "CIELAB": "LAB", "YCBCR": "YCbCr"}
# Compressions that know nothing of colour. JPEG's decoder turns YCbCr into RGB itself.
_COLOUR_BLIND = (1, 5, 8, 32773, 32946, 34925, 50000)


def _open(path: Path, *, alone: bool) -> tifffile.TiffFile:
    """``alone`` leaves out the other files of an OME set, which tifffile would read as well."""
    import tifffile

    return tifffile.TiffFile(path, _multifile=not alone)


def _measure(path: Path) -> Extent:
    with _open(path, alone=True) as file:
        tiff_checks.check_header(file)
        orientation = file.series[0].keyframe.tags.valueof("Orientation", 1)
        first, *others = (Extent.of(s.shape, s.axes, orientation) for s in file.series)
    more = math.ceil(sum(other.pixels for other in others) / (first.width * first.height))
    return replace(first, planes=first.planes + more)


def _read(path: Path, preview: int | None) -> Image:
    with _open(path, alone=preview is not None) as file:
        tiff_checks.check_header(file)
        return described(file, *named(*(_shown(file, preview) if preview else _whole(file))))


def described(file: tifffile.TiffFile, samples: NDArray[Any], axes: str) -> Image:
    """Decoded samples, upright and in RGB or grey, with all that the open file says of them."""
    import tifffile

    page, details = file.series[0].keyframe, tiff_details.read(file)
    orientation, nodata = page.tags.valueof("Orientation", 1), page.tags.valueof("GDAL_NODATA")
    profile, palette = page.iccprofile, page.colormap
    kind = tifffile.PHOTOMETRIC(page.photometric).name
    has_alpha = bool(page.extrasamples) and page.extrasamples[-1] != 0
    maximum = None
    if samples.dtype.kind == "u" and np.max(page.bitspersample) < 8 * samples.itemsize:
        maximum = 2 ** int(np.max(page.bitspersample)) - 1

    if kind == "PALETTE" and palette is not None:
        if file.is_imagej or file.is_ome:  # Their palette only tints a measurement for display.
            details.tiff["colormap"] = palette
        else:
            samples, axes, maximum = *_look_up(samples, axes, palette), None
    elif kind in _PILLOW_MODES and (kind != "YCBCR" or page.compression in _COLOUR_BLIND):
        samples, profile, has_alpha = _as_rgb(samples, axes, _PILLOW_MODES[kind]), None, False

    if has_alpha:
        details.tiff["extrasamples"] = page.extrasamples
    if "S" in axes:
        details.tiff["photometric"] = "minisblack" if kind.startswith("MINIS") else "rgb"
    if orientation >= 5:
        details.swap_x_and_y()
    image = Image.from_samples(samples, axes, has_alpha=has_alpha).upright(orientation)
    return replace(
        image.with_spacing(details.spacing, details.microns),
        maximum=maximum,
        nodata=None if nodata is None else float(nodata),
        inverted=kind == "MINISWHITE",
        profile=profile,
        native={"tiff": details.tiff},
    )


def holds_plain_samples(file: tifffile.TiffFile) -> bool:
    """Whether :func:`described` leaves the samples as they are, and so may be given a part."""
    page = file.series[0].keyframe
    kind = getattr(page.photometric, "name", "")
    looked_up = kind == "PALETTE" and not (file.is_imagej or file.is_ome)
    converted = kind in _PILLOW_MODES and (kind != "YCBCR" or page.compression in _COLOUR_BLIND)
    return not (looked_up or converted or page.tags.valueof("Orientation", 1) in range(2, 9))


def stack_of(file: tifffile.TiffFile) -> list[tifffile.TiffPageSeries]:
    """The series that make up the file's one picture or stack."""
    first, *others = file.series
    others = [series for series in others if not series.keyframe.is_reduced]
    if others and (
        file.is_ome or {(s.shape, s.dtype) for s in others} != {(first.shape, first.dtype)}
    ):
        raise WarmerError(f"it holds {len(others) + 1} separate images. Save each to its own file")
    return [first, *others]


def _whole(file: tifffile.TiffFile) -> tuple[NDArray[Any], str]:
    first, *others = stack_of(file)
    _check_size(first.keyframe, first.size * (len(others) + 1))
    for series in first, *others:
        tiff_checks.check_samples(series)
    if others:  # A stack that was written one page at a time.
        return np.stack([series.asarray() for series in (first, *others)]), "I" + first.axes
    return first.asarray(), first.axes


def _shown(file: tifffile.TiffFile, longest: int) -> tuple[NDArray[Any], str]:
    """Only the pages that a picture shows, from the smallest level of a pyramid that will do."""
    series = file.series[0]
    for level in series.levels[1:]:
        if max(level.keyframe.imagewidth, level.keyframe.imagelength) >= longest:
            series = level
    page, outer = series.keyframe, series.ndim - series.keyframe.ndim
    if outer <= 0 or series.shape[outer:] != page.shape:
        _check_size(page, series.size)
        tiff_checks.check_samples(series)
        return series.asarray(maxworkers=1), series.axes  # Pictures are read many at a time.
    stack = series.shape[:outer]
    part = shown_part(series.shape, series.axes)
    ranges = [range(count)[chosen] for count, chosen in zip(stack, part, strict=False)]
    numbers = [int(np.ravel_multi_index(index, stack)) for index in product(*ranges)]
    _check_size(page, page.size * len(numbers))
    tiff_checks.check_samples(series, numbers)
    if series.dataoffset is None:
        samples = file.asarray(numbers, series=series, maxworkers=1)
    else:  # ImageJ lists only the first page of a large stack.
        stored = series.dtype.newbyteorder(file.byteorder)
        shape = math.prod(stack), page.size
        samples = np.memmap(file.filehandle.path, stored, "r", series.dataoffset, shape)[numbers]
    return np.asarray(samples).reshape(*map(len, ranges), *page.shape), series.axes


def _check_size(page: tifffile.TiffPage, samples: int) -> None:
    sides = max(page.imagewidth, page.tilewidth), max(page.imagelength, page.tilelength)
    check_size(samples, pixels=math.prod(sides))


def named(samples: NDArray[Any], axes: str) -> tuple[NDArray[Any], str]:
    """With colour last, and unnamed pages as depth."""
    if "S" in axes:
        samples, axes = np.moveaxis(samples, axes.index("S"), -1), axes.replace("S", "") + "S"
    unnamed = [axis for axis in axes if axis not in "TCZYXS"]
    if len(unnamed) == 1 and "Z" not in axes:
        axes = axes.replace(unnamed[0], "Z")
    return samples, axes


def _as_rgb(samples: NDArray[Any], axes: str, mode: str) -> NDArray[np.uint8]:
    bands = PIL.Image.getmodebands(mode)
    if "S" not in axes or samples.shape[-1] < bands or samples.dtype != np.uint8:
        raise WarmerError(f"its {mode} colours are not of 8 bits. Save it as RGB")
    size = samples.shape[-2], math.prod(samples.shape[:-2])
    picture = PIL.Image.frombytes(mode, size, samples[..., :bands].tobytes())
    return np.asarray(picture.convert("RGB")).reshape(*samples.shape[:-1], 3)


def _look_up(indices: NDArray[Any], axes: str, palette: NDArray[Any]) -> tuple[NDArray[Any], str]:
    colours = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8).T
    indices = indices.view(np.uint8) if indices.dtype == bool else indices
    if np.ptp(colours, axis=1).any():
        return colours[indices], axes + "S"
    return colours[indices, 0], axes


def _lacks(suffix: str, image: Image) -> str | None:
    return "a one-dimensional signal" if image.values.ndim < 2 else None


FORMAT = Format(
    (".tif", ".tiff"),
    starting(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    _read,
    tiff_writing.write,
    _lacks,
    measure=_measure,
)
