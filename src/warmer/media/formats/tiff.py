"""TIFF, with the axes and pixel sizes that ImageJ and OME add to it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from warmer.errors import WarmerError
from warmer.media.formats import tiff_details
from warmer.media.image import Format, Image, check_size, starting

if TYPE_CHECKING:
    import tifffile


def _read(path: Path, preview: int | None) -> Image:
    import tifffile

    with tifffile.TiffFile(path) as file:
        samples, axes = _samples(file, preview)
        page = file.series[0].keyframe
        details = tiff_details.read(file)
        orientation = page.tags.valueof("Orientation", 1)
        nodata = page.tags.valueof("GDAL_NODATA")
        profile, palette = page.iccprofile, page.colormap
    kind = tifffile.PHOTOMETRIC(page.photometric).name
    maximum = None
    if samples.dtype.kind == "u" and np.max(page.bitspersample) < 8 * samples.itemsize:
        maximum = 2 ** int(np.max(page.bitspersample)) - 1

    if kind == "PALETTE" and palette is not None:
        if file.is_imagej or file.is_ome:  # Their palette only tints a measurement for display.
            details.tiff["colormap"] = palette
        else:
            samples, axes, maximum = *_look_up(samples, axes, palette), None
    elif kind in ("SEPARATED", "CIELAB") or (kind == "YCBCR" and page.compression == 1):
        if axes != "YXS" or samples.dtype != np.uint8:
            raise WarmerError(f"its {kind} colours are not those of one 8-bit picture. Save as RGB")
        with PIL.Image.open(path) as picture:  # Pillow applies the orientation itself.
            samples, orientation, profile = np.asarray(picture.convert("RGB")), 1, None

    has_alpha = bool(page.extrasamples) and page.extrasamples[-1] != 0 and kind != "SEPARATED"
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


def _samples(file: "tifffile.TiffFile", preview: int | None) -> tuple[NDArray[Any], str]:
    """The file's one picture or stack, with colour last and unnamed pages as depth."""
    if not file.series:
        raise WarmerError("it holds no picture, and may be cut short")
    first, *others = file.series
    others = [] if preview else [series for series in others if not series.keyframe.is_reduced]
    if others and (
        file.is_ome or {(s.shape, s.dtype) for s in others} != {(first.shape, first.dtype)}
    ):
        raise WarmerError(f"it holds {len(others) + 1} separate images. Save each to its own file")
    check_size(first.size * (len(others) + 1))
    if declared := (file.imagej_metadata or {}).get("images"):
        found = first.size // first.keyframe.size
        if found < declared:
            raise WarmerError(f"it is cut short, with {found} of its {declared} images")
    samples, axes = first.asarray(), first.axes
    if others:  # A stack that was written one page at a time.
        samples, axes = np.stack([samples, *(series.asarray() for series in others)]), "I" + axes
    if "S" in axes:
        samples, axes = np.moveaxis(samples, axes.index("S"), -1), axes.replace("S", "") + "S"
    unnamed = [axis for axis in axes if axis not in "TCZYXS"]
    if len(unnamed) == 1 and "Z" not in axes:
        axes = axes.replace(unnamed[0], "Z")
    return samples, axes


def _look_up(indices: NDArray[Any], axes: str, palette: NDArray[Any]) -> tuple[NDArray[Any], str]:
    colours = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8).T
    indices = indices.view(np.uint8) if indices.dtype == bool else indices
    if np.ptp(colours, axis=1).any():
        return colours[indices], axes + "S"
    return colours[indices, 0], axes


def _write(path: Path, image: Image) -> None:
    import tifffile

    samples = image.samples()
    axes = image.axes + "S" * (samples.ndim - len(image.axes))
    colour = "S" in image.axes and image.values.shape[-1] >= 3
    options: dict[str, Any] = {"photometric": "rgb" if colour else "minisblack", "ome": False}
    if image.dpi:
        options |= {"resolution": image.dpi, "resolutionunit": "inch"}
    if image.alpha is not None:
        options["extrasamples"] = ["unassalpha"]
    options |= image.native.get("tiff") or tiff_details.describe(image)
    options["metadata"] = options.get("metadata", {}) | {"axes": axes}
    order = "TZCYXS" if options.get("imagej") else "TCZ" * 3 + "YXS"
    ordered = re.fullmatch("?".join(order) + "?", axes)
    if not ordered or (options.get("imagej") and "S" in axes and samples.dtype != np.uint8):
        options |= {"imagej": False, "ome": False}  # Neither dialect could hold this.
    elif options["ome"] and image.values.shape[axes.find("C")] != _channel_count(options):
        options["metadata"].pop("Channel", None)  # The axes were renamed.
    if image.inverted:
        options["photometric"] = "miniswhite"
    if samples.dtype.kind == "f":
        options.pop("colormap", None)
    elif "colormap" in options:
        options["photometric"] = None
    bits = (image.maximum or 0).bit_length()
    if (
        "tiff" in image.native
        and image.maximum
        and samples.dtype.kind == "u"
        and not options["ome"]
    ):
        options |= {"bitspersample": bits, "compression": None}
    planar = "contig" if axes.endswith("S") else None
    tifffile.imwrite(path, samples, planarconfig=planar, iccprofile=image.profile, **options)


def _channel_count(options: dict[str, Any]) -> int:
    return max(map(len, options["metadata"].get("Channel", {}).values()), default=0)


def _lacks(suffix: str, image: Image) -> str | None:
    return "a one-dimensional signal" if image.values.ndim < 2 else None


FORMAT = Format(
    (".tif", ".tiff"), starting(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), _read, _write, _lacks
)
