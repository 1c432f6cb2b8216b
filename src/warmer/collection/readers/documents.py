"""What the readers of pages, messages and mailboxes share."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from warmer import limits
from warmer.collection.parts import Details
from warmer.collection.readers import Piece, Setting
from warmer.errors import WarmerError, import_extra
from warmer.features.picture import WORKING_SIDE
from warmer.media.documents.addresses import is_within
from warmer.media.pictures import as_file, picture_size, read_picture

# Spacers, rules and tracking pixels show nothing.
_THINNEST = 3
_DRAWINGS = (b"<svg", b"<?xml")


@contextmanager
def opened(file: Path, setting: Setting) -> Iterator[BinaryIO]:
    """Open a document. Whatever goes wrong while it is read gets the file's name."""
    # Found missing only at a message's HTML, it would pass for a fault of that part, and be kept.
    import_extra("selectolax", "documents")
    try:
        if file.exists() and not is_within(file, setting.source):
            raise WarmerError("a link leads it out of the source folder. Copy it in")
        with file.open("rb") as stream:
            yield stream
    except (OSError, WarmerError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise WarmerError(f"Cannot read {file}: {reason.rstrip('.')}.") from error


def check_size(size: int) -> None:
    """Refuse a page or a message that is too large to hold."""
    limits.check(size, limits.DOCUMENT_BYTES, "bytes", "Save its pictures as files of their own.")


def whole(stream: BinaryIO) -> bytes:
    """All of a page or a message."""
    check_size(stream.seek(0, 2))
    stream.seek(0)
    return stream.read()


def text_piece(parent: tuple[str, ...], text: str) -> Iterator[Piece]:
    """A document's text, if it has any."""
    if text.strip():
        yield Piece((*parent, "text"), "text", Details(text=text[: limits.TEXT_CHARACTERS]))


def picture_piece(
    path: tuple[str, ...], source: Path | bytes, title: str, key: str
) -> Iterator[Piece]:
    """A picture if it shows anything, or else why it cannot be read."""
    if isinstance(source, bytes) and source[:256].lstrip().startswith(_DRAWINGS):
        return
    with as_file(source) if isinstance(source, bytes) else nullcontext(source) as file:
        try:
            size, pixels = picture_size(file), read_picture(file, longest=WORKING_SIDE)
        except WarmerError as error:
            yield Piece(path, "image", fault=str(error).removeprefix(f"Cannot read {file}: "))
            return
    if min(size) >= _THINNEST:
        yield Piece(path, "image", Details(size=size, title=title or None, key=key), pixels)


def digest(data: bytes) -> str:
    """A short name for a picture that has no file."""
    return hashlib.sha256(data).hexdigest()[:12]


def changed() -> WarmerError:
    """The error for a part that its file no longer holds."""
    return WarmerError("it no longer holds this part. Run warmer index again")
