"""PNG, JPEG, BMP, WebP and GIF, through Pillow."""

import os
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    WebPImagePlugin,
)
from PIL.ImageFile import ImageFile

from warmer.errors import WarmerError
from warmer.media.image import Extent, Format, Image, check_size, lacks_as_picture
from warmer.media.input import first_bytes

# By signature: the reader, and the extensions of a filtered copy. A palette could not hold one.
_KINDS: dict[bytes, tuple[type[ImageFile], tuple[str, ...]]] = {
    b"\x89PNG": (PngImagePlugin.PngImageFile, (".png",)),
    b"\xff\xd8": (JpegImagePlugin.JpegImageFile, (".jpg", ".jpeg", ".jpe", ".jfif")),
    b"BM": (BmpImagePlugin.BmpImageFile, (".bmp",)),
    b"RIFF": (WebPImagePlugin.WebPImageFile, (".webp",)),
    b"GIF8": (GifImagePlugin.GifImageFile, (".png",)),
}
# A denoised picture should gain as little compression noise as its format allows.
_SAVING: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 3},
    **{
        suffix: {"format": "JPEG", "quality": 97, "subsampling": 0}
        for suffix in _KINDS[b"\xff\xd8"][1]
    },
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 1, "quality": 30},
    ".gif": {"format": "GIF"},
}
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383, "GIF": 65535}
# The most pixels that a byte can stand for. A JPEG decoder would make up the rest in grey.
_DENSEST = {"JPEG": 1024, "PNG": 8 * 1032, "GIF": 4096, "BMP": 1024}
_PNG_HEADER = 33  # The signature and the IHDR chunk, after which other chunks may stand.
_LIFTING = threading.Lock()


def written_suffixes(path: Path) -> tuple[str, ...]:
    """The extensions that suit a filtered copy of a file, whatever it is called."""
    return _kind(path)[1]


def split_exif(load: Callable[[], PIL.Image.Exif]) -> tuple[int, bytes]:
    """A camera's orientation, and the rest of its record. Damage to that spoils no picture."""
    orientation = 1
    try:
        exif = load()
        orientation = int(exif.pop(ExifTags.Base.Orientation, 1))
        return orientation, exif.tobytes() if exif else b""
    except Exception:
        return orientation, b""


def _kind(path: Path) -> tuple[type[ImageFile], tuple[str, ...]]:
    start = first_bytes(path, 4)
    return next(kind for signature, kind in _KINDS.items() if start.startswith(signature))


def _recognises(path: Path, start: bytes) -> bool:
    return start.startswith(tuple(_KINDS)) and (start[:4] != b"RIFF" or start[8:12] == b"WEBP")


@contextmanager
def _open(path: Path) -> Iterator[ImageFile]:
    """Pillow refuses 179 megapixels, which a telephone exceeds. ``check_size`` stands in for that.

    Its limit is a setting of the whole process, so it is lifted only while the header is parsed.
    """
    reader = _kind(path)[0]
    with path.open("rb") as stream:
        with _LIFTING:
            limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
            try:
                file = reader(stream)
            finally:
                PIL.Image.MAX_IMAGE_PIXELS = limit
        yield file


def _exif(file: ImageFile, path: Path) -> PIL.Image.Exif:
    """A PNG's record may follow its pixels, and Pillow would decode those to reach it."""
    if file.format == "PNG" and "exif" not in file.info:
        with path.open("rb") as stream:
            stream.seek(_PNG_HEADER)
            while len(start := stream.read(8)) == 8 and start[4:] not in (b"eXIf", b"IEND"):
                stream.seek(int.from_bytes(start[:4]) + 4, os.SEEK_CUR)
            if start[4:] == b"eXIf":
                file.info["exif"] = stream.read(min(int.from_bytes(start[:4]), 2**24))
    return PIL.Image.Image.getexif(file)


def _measure(path: Path) -> Extent:
    with _open(path) as file:
        return Extent.of(file.size, "XY", split_exif(partial(_exif, file, path))[0])


def _read(path: Path, preview: int | None) -> Image:
    with _open(path) as file:
        pixels, stored = file.width * file.height, path.stat().st_size
        check_size(pixels * len(file.getbands()), pixels=pixels)
        if pixels > max(2**24, stored * _DENSEST.get(file.format or "", pixels)):
            raise EOFError(f"{stored:,} bytes cannot hold {file.width:,} × {file.height:,} pixels")
        if preview is not None:
            scale = min(preview / max(file.size), 1)
            file.draft(None, (max(1, int(file.width * scale)), max(1, int(file.height * scale))))
        elif getattr(file, "is_animated", False):
            raise WarmerError("it is an animation. Save its frames as a TIFF stack")
        if file.format == "PNG" and file.mode != "I;16" and ";16" in str(file.tile[0].args):
            import imagecodecs  # Pillow keeps only the upper 8 bits of colour samples.

            samples = imagecodecs.png_decode(path.read_bytes())
        else:
            samples = np.asarray(_without_palette(file))
        if file.mode == "I;16" and "transparency" in file.info:
            alpha = np.where(samples == file.info["transparency"], 0, 65535).astype(samples.dtype)
            samples = np.stack([samples, alpha], axis=-1)
        orientation, exif = split_exif(partial(_exif, file, path))
    axes = "YXS"[: samples.ndim]
    dpi = tuple(map(float, file.info.get("dpi", ())))
    return replace(
        Image.from_samples(samples, axes, has_alpha=samples.shape[2:] in ((2,), (4,))),
        dpi=(dpi[0], dpi[1]) if len(dpi) == 2 and min(dpi) > 0 else None,
        profile=None if file.mode == "CMYK" else file.info.get("icc_profile"),
        exif=exif,
    ).upright(orientation)


def _without_palette(file: PIL.Image.Image) -> PIL.Image.Image:
    if file.mode == "I;16" or (file.mode in ("1", "L", "RGB") and not file.has_transparency_data):
        return file
    palette = np.reshape(file.getpalette() or [], (-1, 3))
    grey = file.mode in ("1", "L", "LA") or (palette.size and not np.ptp(palette, axis=1).any())
    return file.convert(("L" if grey else "RGB") + "A" * file.has_transparency_data)


def _write(path: Path, image: Image) -> None:
    samples = image.shown().samples()
    if samples.dtype == np.uint16 and samples.ndim == 3:
        _write_deep_png(path, image)
        return
    details: dict[str, Any] = {"dpi": image.dpi, "icc_profile": image.profile, "exif": image.exif}
    options = _SAVING[path.suffix.lower()] | {name: v for name, v in details.items() if v}
    PIL.Image.fromarray(samples).save(path, **options)


def _write_deep_png(path: Path, image: Image) -> None:
    """Pillow cannot write 16-bit colour, and imagecodecs cannot write what describes it."""
    import imagecodecs

    encoded = imagecodecs.png_encode(np.ascontiguousarray(image.shown().samples()), level=3)
    with path.open("wb") as file:
        file.write(encoded[:_PNG_HEADER])
        if image.dpi:
            per_metre = (round(dots / 0.0254) for dots in image.dpi)
            PngImagePlugin.putchunk(file, b"pHYs", struct.pack(">IIB", *per_metre, 1))
        if image.profile:
            profile = bytes(imagecodecs.zlib_encode(image.profile))
            PngImagePlugin.putchunk(file, b"iCCP", b"ICC\0\0", profile)
        file.write(encoded[_PNG_HEADER:])


def _lacks(suffix: str, image: Image) -> str | None:
    if suffix == ".gif" and "S" in image.axes:
        return "full colour"
    if max(image.values.shape) > _LONGEST_SIDE.get(_SAVING[suffix]["format"], 2**31 - 1):
        return f"a side of {max(image.values.shape):,} pixels"
    bits = 16 if suffix == ".png" else 8
    return lacks_as_picture(image, bits=bits, alpha=suffix in (".png", ".webp"))


FORMAT = Format(tuple(_SAVING), _recognises, _read, _write, _lacks, measure=_measure)
