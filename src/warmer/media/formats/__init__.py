"""Reads and writes image files. Each module here adds one :class:`Format`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warmer.errors import WarmerError
from warmer.media.formats import dicom, heic, netpbm, nifti, npy, pillow, tiff, zarr
from warmer.media.image import Extent, Format, Image
from warmer.media.input import first_bytes, unreadable
from warmer.media.output import whole_file

_PICTURES = (pillow.FORMAT, tiff.FORMAT, netpbm.FORMAT, npy.FORMAT)
# DICOM leaves its first bytes free for a TIFF header, so it is asked first.
_FORMATS = (zarr.FORMAT, dicom.FORMAT, nifti.FORMAT, heic.FORMAT, *_PICTURES)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}

SUFFIXES = frozenset(suffix for format in _PICTURES for suffix in format.suffixes)
"""The lower-case extensions of image files that need no extra."""
ALL_SUFFIXES = frozenset(_BY_SUFFIX)
_NAMES = "PNG, JPEG, TIFF, BMP, WebP, GIF, HEIC, PGM, NPY, NIfTI or DICOM"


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
    """The extension of a filtered copy: the source's own, if that suits what the file holds."""
    suffix = split_name(source)[1]
    try:
        format = format_of(source)
    except OSError, WarmerError:  # Reading it will say what is wrong.
        return suffix
    fitting = {dicom.FORMAT: (".nii.gz",), heic.FORMAT: (".png",)}.get(format, format.suffixes)
    if format is pillow.FORMAT:
        fitting = pillow.written_suffixes(source)
    return suffix if suffix.lower() in fitting else fitting[0]


def measure(path: Path) -> Extent:
    """An image's size, from its header where the format has one."""
    with reading(path):
        format = format_of(path)
        if format.measure:
            return format.measure(path)
        image = format.read(path, None)
        return Extent.of(image.values.shape, image.axes)


def read_image(path: Path, *, preview: int | None = None) -> Image:
    """Read an image file, whose format is told by its content and not by its name.

    With ``preview``, the first of several pictures will do, and so will a smaller one whose longer
    side has at least that many pixels.
    """
    with reading(path):
        image = format_of(path).read(path, preview)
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
    assert format.write is not None
    with whole_file(path) as draft:
        format.write(draft, image)


def _prepared(path: Path, image: Image) -> tuple[Format, Image]:
    suffix = split_name(path)[1].lower()
    if suffix not in _BY_SUFFIX:
        known = ", ".join(sorted(known for known, format in _BY_SUFFIX.items() if format.write))
        raise WarmerError(
            f"Cannot write {path}: there is no image format {suffix!r}. "
            f"End a folder's name with /, or a file's with one of: {known}."
        )
    format = _BY_SUFFIX[suffix]
    image = image if format.scales else image.measured()
    if lost := format.lacks(suffix, image):
        others = ".npy or .zarr" if format is tiff.FORMAT else ".tif or .npy"
        raise WarmerError(f"Cannot write {path}: {suffix} cannot hold {lost}. Use {others}.")
    return format, image


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong inside into a message about the file."""
    try:
        yield
    except Exception as error:  # Decoders meet damaged files with every kind of exception.
        raise unreadable(path, error) from error


def format_of(path: Path) -> Format:
    """The format that a file's content is in."""
    start = b"" if path.is_dir() else first_bytes(path, 1024)
    for format in _FORMATS:
        if format.recognises(path, start):
            return format
    if path.is_dir():
        raise WarmerError("it is a folder. Give an image file, a Zarr store or a DICOM series")
    raise WarmerError(f"it is not a {_NAMES} file. Save it as one")
