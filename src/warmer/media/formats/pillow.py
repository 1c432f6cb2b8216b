"""PNG, JPEG, BMP, WebP and GIF, through Pillow."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL import ExifTags, PngImagePlugin

from warmer.errors import WarmerError
from warmer.media.image import Format, Image, lacks_as_picture, starting

# A denoised picture should gain as little compression noise as its format allows.
_SAVING: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 3},
    ".jpg": {"format": "JPEG", "quality": 97, "subsampling": 0},
    ".jpeg": {"format": "JPEG", "quality": 97, "subsampling": 0},
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 1, "quality": 30},
    ".gif": {"format": "GIF"},
}
_LONGEST_SIDE = {".jpg": 65500, ".jpeg": 65500, ".webp": 16383, ".gif": 65535}
_PNG_HEADER = 33  # The signature and the IHDR chunk, after which other chunks may stand.


def _read(path: Path, preview: int | None) -> Image:
    with PIL.Image.open(path, formats=["PNG", "JPEG", "BMP", "WEBP", "GIF"]) as file:
        if preview is not None:
            scale = min(preview / max(file.size), 1)
            file.draft(None, (max(1, int(file.width * scale)), max(1, int(file.height * scale))))
        elif file.format != "MPO" and getattr(file, "is_animated", False):
            # A phone's MPO is an ordinary JPEG with a depth or gain map attached.
            raise WarmerError("it is an animation. Save its frames as a TIFF stack")
        if file.format == "PNG" and file.mode != "I;16" and ";16" in str(file.tile[0].args):
            import imagecodecs  # Pillow keeps only the upper 8 bits of colour samples.

            samples = imagecodecs.png_decode(path.read_bytes())
        else:
            samples = np.asarray(_without_palette(file))
        if file.mode == "I;16" and "transparency" in file.info:
            alpha = np.where(samples == file.info["transparency"], 0, 65535).astype(samples.dtype)
            samples = np.stack([samples, alpha], axis=-1)
        exif = file.getexif()
    axes = "YXS"[: samples.ndim]
    orientation = exif.pop(ExifTags.Base.Orientation, 1)
    dpi = tuple(map(float, file.info.get("dpi", ())))
    return replace(
        Image.from_samples(samples, axes, has_alpha=samples.shape[2:] in ((2,), (4,))),
        dpi=(dpi[0], dpi[1]) if len(dpi) == 2 and min(dpi) > 0 else None,
        profile=None if file.mode == "CMYK" else file.info.get("icc_profile"),
        exif=exif.tobytes() if exif and preview is None else b"",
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
    if max(image.values.shape) > _LONGEST_SIDE.get(suffix, 2**31 - 1):
        return f"a side of {max(image.values.shape):,} pixels"
    bits = 16 if suffix == ".png" else 8
    return lacks_as_picture(image, bits=bits, alpha=suffix in (".png", ".webp"))


_SIGNATURES = (b"\x89PNG", b"\xff\xd8", b"BM", b"RIFF", b"GIF8")
FORMAT = Format(tuple(_SAVING), starting(*_SIGNATURES), _read, _write, _lacks)
