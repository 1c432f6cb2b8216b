"""What kind of item a file is. Its name says whether it is one, and its first bytes say which."""

import re
from pathlib import Path

from warmer.collection.readers import KINDS
from warmer.errors import WarmerError
from warmer.media.formats import format_of
from warmer.media.pictures import SUFFIXES

LENGTH = 1024
"""How many of the first bytes tell."""
ENDINGS = sorted([*SUFFIXES, *KINDS])

_PICTURES = tuple(SUFFIXES)
_VIDEO = re.compile(
    rb"""
    ....(ftyp(?!avi[fs]|mif1|crx)|moov|mdat|wide)   # MP4 and QuickTime, but for still pictures
    | RIFF....AVI | FLV\x01 | OggS
    | \x1a\x45\xdf\xa3                              # Matroska and WebM
    | \x30\x26\xb2\x75                              # Windows Media
    | \x06\x0e\x2b\x34                              # MXF
    | \0\0\x01[\xb3\xba]                            # MPEG
    | (\x47\x40.{186}(\x47.{187}){4})               # An MPEG transport stream
    """,
    re.VERBOSE | re.DOTALL,
)
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)", re.IGNORECASE)


def named_kind(name: str) -> str | None:
    """The kind of item that a file of this name claims to be, if any."""
    name = name.lower()
    return "image" if name.endswith(_PICTURES) else KINDS.get(name[name.rfind(".") :])


def kind_of(file: Path, start: bytes) -> str:
    """The kind of a file that is named like an item, and that begins with ``start``."""
    named = str(named_kind(file.name))
    if named in ("image", "video") and _PAGE.match(start):
        raise WarmerError(
            "it is a web page, such as a failed download leaves. Fetch it again, or name it .html"
        )
    kind = "video" if _VIDEO.match(start) else named
    return "image" if kind == "image" or _is_image(file) else kind


def _is_image(file: Path) -> bool:
    try:
        return bool(format_of(file))
    except WarmerError:
        return False
