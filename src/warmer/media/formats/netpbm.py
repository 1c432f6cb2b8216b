"""PGM and PPM. Pillow would rescale their values to the type's range, so netpbmfile reads them."""

from dataclasses import replace
from pathlib import Path

import netpbmfile
import numpy as np

from warmer.errors import WarmerError
from warmer.media.image import Extent, Format, Image, check_size, lacks_as_picture, starting


def _read(path: Path, preview: int | None) -> Image:
    with netpbmfile.NetpbmFile(path) as file:
        check_size(file.width * file.height * file.depth, pixels=file.width * file.height)
        samples = file.asarray()
    if file.frames > 1 and preview is None:
        raise WarmerError(f"it holds {file.frames} pictures. Save them as a TIFF stack")
    axes = "YXS" if file.depth > 1 else "YX"
    image = Image.from_samples(samples[0] if file.frames > 1 else samples, axes, has_alpha=False)
    return replace(image, maximum=file.maxval)


def _measure(path: Path) -> Extent:
    with netpbmfile.NetpbmFile(path) as file:
        return Extent(file.width, file.height)


def _write(path: Path, image: Image) -> None:
    values = image.shown().values
    maximum = 1 if values.dtype == bool else image.maximum or np.iinfo(values.dtype).max
    netpbmfile.imwrite(path, values, magicnumber="P6" if values.ndim == 3 else "P5", maxval=maximum)


def _lacks(suffix: str, image: Image) -> str | None:
    if suffix == ".pgm" and image.axes == "YXS":
        return "colour"
    return lacks_as_picture(image, bits=16, alpha=False)


FORMAT = Format(
    (".pgm", ".ppm", ".pnm"),
    starting(b"P2", b"P3", b"P5", b"P6"),
    _read,
    _write,
    _lacks,
    measure=_measure,
)
