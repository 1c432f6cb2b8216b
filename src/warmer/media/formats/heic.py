"""HEIC, as phones write it. Its decoder's wheels are under the GPL, so it is an opt-in extra."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from warmer.errors import import_extra
from warmer.media.formats.pillow import split_exif
from warmer.media.image import Extent, Format, Image, check_size

_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def _open(path: Path) -> Any:
    """The primary picture, not yet decoded. Pillow's own list of formats is left as it is."""
    library = import_extra("pillow_heif", "heic")
    file = library.open_heif(path.read_bytes(), convert_hdr_to_8bit=False)
    return file[file.primary_index]


def _read(path: Path, preview: int | None) -> Image:
    picture = _open(path)
    pixels = picture.size[0] * picture.size[1]
    check_size(3 * pixels, pixels=pixels)
    samples = np.array(picture)

    def exif() -> PIL.Image.Exif:
        record = PIL.Image.Exif()
        record.load(picture.info.get("exif") or b"")
        return record

    image = Image.from_samples(samples, "YXS"[: samples.ndim], has_alpha=picture.has_alpha)
    # libheif has turned the picture already, by HEIF's own record, which EXIF only repeats.
    return replace(image, profile=picture.info.get("icc_profile"), exif=split_exif(exif)[1])


FORMAT = Format(
    (".heic", ".heif", ".hif"),
    lambda path, start: start[4:8] == b"ftyp" and start[8:12] in _BRANDS,
    _read,
    None,
    lambda suffix, image: "a result, since warmer only reads it",
    measure=lambda path: Extent(*_open(path).size),
)
