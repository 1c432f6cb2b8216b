"""A mailbox is its messages."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from warmer.collection.parts import Details
from warmer.collection.readers import Piece, Setting, documents, message
from warmer.collection.readers.message import VERSION, companions
from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.media.documents import mail, mbox

__all__ = ["VERSION", "companions", "original", "picture", "read"]


def read(file: Path, setting: Setting) -> Iterator[Piece]:
    """The mailbox, and each message under a digest of its own. Copies count once."""
    with documents.opened(file, setting) as box:
        yield Piece((), "mailbox")
        names = set()
        for entry in mbox.entries(box):
            if (name := entry.name) in names:
                continue
            names.add(name)
            try:
                documents.check_size(entry.size)
                parsed = mail.parse(entry.data)
            except WarmerError as error:
                yield Piece((name,), "message", fault=str(error))
            else:
                yield from message.pieces(parsed, (name,), f"{entry.offset} {name}")


def picture(file: Path, details: Details, setting: Setting, longest: int) -> Pixels:
    """A message's picture."""
    offset, name, digest = (details.key or "").split()
    with documents.opened(file, setting) as box:
        return message.picture_in(_find(box, int(offset), name), digest, longest)


def original(file: Path, details: Details, setting: Setting) -> bytes:
    """A message, as a file of its own would hold it."""
    offset, name = (details.key or "").split()
    with documents.opened(file, setting) as box:
        return _find(box, int(offset), name).lstrip().partition(b"\n")[2]


def _find(box: BinaryIO, offset: int, name: str) -> bytes:
    """The box is searched only if the message has moved since it was indexed."""
    for start, most in ((offset, 1), (0, None)):
        with suppress(WarmerError):
            for entry in islice(mbox.entries(box, start), most):
                if entry.name == name:
                    return entry.data
    raise documents.changed()
