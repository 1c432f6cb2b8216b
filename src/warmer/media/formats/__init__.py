"""Reads and writes image files. Each module here adds one :class:`Format`."""

from pathlib import Path

from warmer.errors import WarmerError, check_choice
from warmer.media.formats import netpbm, npy, pillow, tiff
from warmer.media.image import Format, Image
from warmer.media.output import whole_file

_FORMATS = (pillow.FORMAT, tiff.FORMAT, netpbm.FORMAT, npy.FORMAT)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}

SUFFIXES = frozenset(_BY_SUFFIX)
"""The lower-case extensions of image files."""


def read_image(path: Path, *, preview: int | None = None) -> Image:
    """Read an image file, whose format is told by its content and not by its name.

    With ``preview``, the first of several pictures will do, and so will a smaller one whose longer
    side has at least that many pixels.
    """
    try:
        image = _format_of(path).read(path, preview)
    except Exception as error:  # Decoders meet damaged files with every kind of exception.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise WarmerError(f"Cannot read {path}: {reason.rstrip('.')}.") from error
    if image.values.size == 0 or image.values.dtype.kind not in "biuf":
        found = f"{image.values.dtype} values" if image.values.size else "no values"
        raise WarmerError(f"Cannot read {path}: it holds {found}, and real numbers are needed.")
    return image


def check_writable(path: Path, image: Image) -> None:
    """Refuse a file name whose format would lose part of ``image``."""
    suffix = path.suffix.lower()
    check_choice("image format", suffix, _BY_SUFFIX)
    if lost := _BY_SUFFIX[suffix].lacks(suffix, image):
        raise WarmerError(f"Cannot write {path}: {suffix} cannot hold {lost}. Use .tif or .npy.")


def write_image(path: Path, image: Image) -> None:
    """Write an image, whole or not at all, in the format that the extension names."""
    check_writable(path, image)
    with whole_file(path) as draft:
        _BY_SUFFIX[path.suffix.lower()].write(draft, image)


def _format_of(path: Path) -> Format:
    with path.open("rb") as file:
        start = file.read(8)
    for format in _FORMATS:
        if start.startswith(format.signatures):
            return format
    if not start:
        raise WarmerError("the file is empty")
    raise WarmerError("it is not a PNG, JPEG, TIFF, BMP, WebP, GIF, PGM, PPM or NPY file")
