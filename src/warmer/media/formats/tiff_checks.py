"""Tells that a TIFF is not whole.

tifffile only logs most damage. It returns the pages that it could find, leaves out tags that lie
past the end, and fills in missing samples, so a copy that was cut short would pass as whole.
"""

import logging
import math
import re
import struct
from collections.abc import Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from warmer import limits
from warmer.errors import WarmerError

if TYPE_CHECKING:
    import tifffile

# Tags without which the samples would be misread: depth, description, strips, pixel size, palette,
# tiles, alpha, sample format and JPEG tables. Instruments' private tags often point nowhere.
_NEEDED = frozenset({258, 270, 273, 279, 282, 283, 320, 324, 325, 338, 339, 347})
_OME_PIXELS = re.compile(r"<(?:\w+:)?(?:Pixels|TiffData)\s[^<>]*")
_OME_COUNT = re.compile(r"""\b(?:Size[ZCT]|PlaneCount|NumPlanes)\s*=\s*["'](\d+)""")

_decoding = ContextVar("decoding", default=False)


def check_header(file: tifffile.TiffFile) -> None:
    """Check the list of pages and their description. Call it before ``file.series``."""
    if not file.pages:
        raise EOFError("it holds no picture")
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
        raise EOFError(f"its pages break off after number {len(file.pages)}")
    for page in file.pages[0], file.pages[-1]:
        _check_tags(file, page.offset)
    for element in _OME_PIXELS.findall(file.ome_metadata or ""):
        # tifffile lists every plane that is declared.
        planes = math.prod(map(int, _OME_COUNT.findall(element)))
        limits.check(planes, limits.PLANES, "planes", "Split it")
    if not file.series:
        raise EOFError("it holds no picture")
    first = file.series[0]
    found = first.size // max(first.keyframe.size, 1)
    if found < (declared := (file.imagej_metadata or {}).get("images", 0)):
        raise EOFError(f"it has {found} of its {declared} images")


def check_samples(series: tifffile.TiffPageSeries, numbers: Iterable[int] | None = None) -> None:
    """Check that the samples of all pages, or of those with these ``numbers``, are there."""
    if series.dataoffset is not None:
        if series.dataoffset + series.nbytes > series.keyframe.parent.filehandle.size:
            raise EOFError("it ends before its samples do")
        return
    models: dict[int, tifffile.TiffPage] = {}
    for page in series if numbers is None else (series[number] for number in numbers):
        if page is None:
            raise WarmerError(
                "some of the planes that it declares are missing. "
                "If it is one of a set of files, keep them together under their own names"
            )
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
        # Some writers round up the length of plain strips, which tifffile counts for itself.
        model = page.keyframe or series.keyframe
        exact = model.compression != 1 or model.is_tiled
        if exact and max(ends, default=0) > page.parent.filehandle.size:
            raise EOFError("it ends before its samples do")
        models[id(model)] = model
    for model in models.values():
        refuse_short_segments(model)


def refuse_short_segments(page: tifffile.TiffPage) -> None:
    """Have the page's decoder fail on a strip or tile that is too short, and not fill it up."""
    decode = page.decode

    def watched(*arguments: Any, **options: Any) -> Any:
        with _decoding.set(True):  # Here, because tifffile decodes on threads of its own.
            return decode(*arguments, **options)

    page.decode = watched


def _raise_errors(record: logging.LogRecord) -> bool:
    """By tifffile's convention, an error in its log means that the samples may be wrong."""
    if _decoding.get() and record.levelno >= logging.ERROR:
        raise EOFError("a strip or tile of it lacks some of its samples")
    return True


logging.getLogger("tifffile").addFilter(_raise_errors)


def _check_tags(file: tifffile.TiffFile, offset: int) -> None:
    import tifffile

    form, handle = file.tiff, file.filehandle
    handle.seek(offset)
    (count,) = struct.unpack(form.tagnoformat, handle.read(form.tagnosize))
    for _ in range(count):
        code, kind = struct.unpack(form.tagformat1, handle.read(4))
        items, value = struct.unpack(form.tagformat2, handle.read(form.tagsize - 4))
        length = items * struct.calcsize(tifffile.TIFF.DATA_FORMATS.get(kind, ""))
        if code in _NEEDED and length > form.tagoffsetthreshold:
            (start,) = struct.unpack(form.offsetformat, value)
            if start + length > handle.size:
                raise EOFError(f"it ends before its {tifffile.TIFF.TAGS[code]} does")
