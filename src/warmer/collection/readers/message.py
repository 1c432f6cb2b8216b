"""A message is its text and its pictures."""

from collections.abc import Iterator
from pathlib import Path

from warmer.collection.parts import Details
from warmer.collection.readers import Piece, Setting, documents
from warmer.features.picture import Pixels
from warmer.media.documents import mail
from warmer.media.pictures import decode_picture

VERSION = 1


def companions(file: Path, setting: Setting) -> list[Path]:
    """None: a message holds all that it shows."""
    return []


def read(file: Path, setting: Setting) -> Iterator[Piece]:
    """The message, ``text``, and ``image1``, ``image2``, ..."""
    with documents.opened(file, setting) as stream:
        yield from pieces(mail.parse(documents.whole(stream)))


def picture(file: Path, details: Details, setting: Setting, longest: int) -> Pixels:
    """One of its pictures."""
    with documents.opened(file, setting) as stream:
        return picture_in(documents.whole(stream), details.key or "", longest)


def pieces(
    message: mail.Mail, path: tuple[str, ...] = (), key: str | None = None
) -> Iterator[Piece]:
    """A message's tree at ``path``. A picture's key is the message's, and then its own digest."""
    yield Piece(path, "message", Details(title=message.subject or None, key=key))
    yield from documents.text_piece(path, message.text)
    for number, found in enumerate(message.pictures, 1):
        own = f"{key or ''} {documents.digest(found.data)}".strip()
        yield from documents.picture_piece((*path, f"image{number}"), found.data, found.title, own)
    for number, fault in enumerate(message.faults, 1):
        yield Piece((*path, f"part{number}"), "message", fault=fault)


def picture_in(message: bytes, digest: str, longest: int) -> Pixels:
    """The picture of a message that has this digest."""
    for found in mail.parse(message).pictures:
        if documents.digest(found.data) == digest:
            return decode_picture(found.data, longest=longest)
    raise documents.changed()
