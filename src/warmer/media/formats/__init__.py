"""Reads and writes image files. Each module here adds one :class:`Format`."""

from contextlib import suppress
from pathlib import Path

from warmer.errors import WarmerError
from warmer.media.formats import dicom, netpbm, nifti, npy, pillow, tiff, zarr
from warmer.media.image import Format, Image
from warmer.media.output import whole_file

_PICTURES = (pillow.FORMAT, tiff.FORMAT, netpbm.FORMAT, npy.FORMAT)
# DICOM leaves its first bytes free for a TIFF header, so it is asked first.
_FORMATS = (zarr.FORMAT, dicom.FORMAT, nifti.FORMAT, *_PICTURES)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}

SUFFIXES = frozenset(suffix for format in _PICTURES for suffix in format.suffixes)
"""The lower-case extensions of image files that need no extra."""
ALL_SUFFIXES = frozenset(_BY_SUFFIX)


def split_name(path: Path) -> tuple[str, str]:
    """A stem and an extension, of which ``.nii.gz`` is one."""
    double = "".join(path.suffixes[-2:])
    suffix = double if double.lower() == ".nii.gz" else path.suffix
    return path.name.removesuffix(suffix), suffix


def is_image(path: Path) -> bool:
    """Whether a file is named like an image, or a folder is a Zarr store or a DICOM series."""
    if path.is_dir():
        return any(format.recognises(path, b"") for format in _FORMATS)
    return split_name(path)[1].lower() in _BY_SUFFIX


def written_suffix(source: Path) -> str:
    """The extension that a filtered copy of an image gets unless told otherwise."""
    with suppress(OSError, WarmerError):  # Reading it will say what is wrong.
        if (format := _format_of(source)) in (dicom.FORMAT, zarr.FORMAT):
            return ".zarr" if format is zarr.FORMAT else ".nii.gz"
    suffix = split_name(source)[1]
    return ".png" if suffix.lower() == ".gif" else suffix  # A palette cannot hold the new colours.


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
    _prepared(path, image)


def write_image(path: Path, image: Image) -> None:
    """Write an image, whole or not at all, in the format that the extension names."""
    format, image = _prepared(path, image)
    with whole_file(path) as draft:
        format.write(draft, image)


def _prepared(path: Path, image: Image) -> tuple[Format, Image]:
    suffix = split_name(path)[1].lower()
    if suffix not in _BY_SUFFIX:
        known = ", ".join(sorted(ALL_SUFFIXES - set(dicom.FORMAT.suffixes)))
        raise WarmerError(
            f"Cannot write {path}: there is no image format {suffix!r}. "
            f"End a folder's name with /, or a file's with one of: {known}."
        )
    format = _BY_SUFFIX[suffix]
    image = image if format.scales else image.measured()
    if lost := format.lacks(suffix, image):
        raise WarmerError(f"Cannot write {path}: {suffix} cannot hold {lost}. Use .tif or .npy.")
    return format, image


def _format_of(path: Path) -> Format:
    start = b""
    if not path.is_dir():
        with path.open("rb") as file:
            start = file.read(352)
    for format in _FORMATS:
        if format.recognises(path, start):
            return format
    if not start:
        raise WarmerError("it is a folder" if path.is_dir() else "the file is empty")
    raise WarmerError("it is not a PNG, JPEG, TIFF, BMP, WebP, GIF, PGM, NPY, NIfTI or DICOM file")
