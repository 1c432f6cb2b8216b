"""Writes a TIFF in the dialect that its image came in, as far as that can hold it."""

import re
from pathlib import Path
from typing import Any

from warmer.media.formats import tiff_details
from warmer.media.image import Image

type Options = dict[str, Any]
"""Arguments of ``tifffile.imwrite``."""


def write(path: Path, image: Image) -> None:
    """Write the samples, and all that the image's own file said about them."""
    import tifffile

    tifffile.imwrite(path, image.samples(), **options_for(image))


def options_for(image: Image) -> Options:
    """Everything but the samples. Of these it looks only at the shape and the type."""
    axes = image.axes + "S" * (image.alpha is not None and "S" not in image.axes)
    options = _plain(image) | (image.native.get("tiff") or tiff_details.describe(image))
    options["metadata"] = options.get("metadata", {}) | {"axes": axes}
    options["planarconfig"] = "contig" if axes.endswith("S") else None
    _fit_dialect(options, image, axes)
    _fit_samples(options, image)
    return options


def _plain(image: Image) -> Options:
    """What a TIFF of no dialect records."""
    colour = "S" in image.axes and image.values.shape[-1] >= 3
    options: Options = {"photometric": "rgb" if colour else "minisblack", "ome": False}
    if image.dpi:
        options |= {"resolution": image.dpi, "resolutionunit": "inch"}
    if image.alpha is not None:
        options["extrasamples"] = ["unassalpha"]
    return options | {"iccprofile": image.profile}


def _fit_dialect(options: Options, image: Image, axes: str) -> None:
    """Give up ImageJ or OME where it cannot hold these axes, which the user may have renamed."""
    order = "TZCYXS" if options.get("imagej") else "TCZ" * 3 + "YXS"
    deep_colour = "S" in axes and image.values.dtype != "u1"
    if not re.fullmatch("?".join(order) + "?", axes) or (options.get("imagej") and deep_colour):
        options |= {"imagej": False, "ome": False}
    elif options["ome"]:
        described = max(map(len, options["metadata"].get("Channel", {}).values()), default=0)
        if described != (image.values.shape[axes.index("C")] if "C" in axes else 1):
            options["metadata"].pop("Channel", None)


def _fit_samples(options: Options, image: Image) -> None:
    """Say how samples are shown and packed, which depends on their type."""
    kind = image.values.dtype.kind
    if image.inverted:
        options["photometric"] = "miniswhite"
    if kind == "f":
        options.pop("colormap", None)
    elif "colormap" in options:
        options["photometric"] = None
    if "tiff" in image.native and image.maximum and kind == "u" and not options["ome"]:
        options |= {"bitspersample": image.maximum.bit_length(), "compression": None}
