"""The messages of a mailbox, one at a time."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from warmer import limits, progress
from warmer.errors import WarmerError

_BLOCK = 2**20
# Not every program quotes a "From " in a body, so a time (or nothing) and a header must follow.
_SEPARATOR = re.compile(rb"\nFrom (?:.{0,900}\d:\d\d.{0,90}|\S{0,900}\r?)\n(?=>?[!-9;-~]{1,76}:)")
_OVERLAP = 1100
_QUOTED = re.compile(rb"\n>(>*From )")
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_LASTING = re.compile(rb"^(?:message-id|date|from|to|subject):.*(?:\n[ \t].*)*", re.I | re.M)


@dataclass(frozen=True)
class Entry:
    """A message, and where it lies."""

    offset: int
    size: int
    data: bytes
    """Only its start, if ``size`` is past the limit."""

    @property
    def name(self) -> str:
        """Depends on the message alone, and not on the flags that mail programs write into it.

        Its ``Message-ID`` would not do: many have none, and some share one.
        """
        headers, *body = _END_OF_HEADERS.split(self.data, maxsplit=1)
        lasting = b"\n".join([*_LASTING.findall(headers), *body]).replace(b"\r", b"").rstrip()
        return hashlib.sha256(lasting).hexdigest()[:16]


def entries(box: BinaryIO, offset: int = 0) -> Iterator[Entry]:
    """The messages from the one that starts at ``offset``."""
    box.seek(offset)
    if not (start := box.read(_BLOCK)).strip():
        return
    if not start.lstrip(b"\xef\xbb\xbf\r\n").startswith(b"From "):
        raise WarmerError('it is not a mailbox, as it does not start with "From "')
    held, dropped, searched = bytearray(start), 0, start.index(b"From ")
    while True:
        if found := _SEPARATOR.search(held, searched):
            end = found.start() + 1
        elif block := box.read(_BLOCK):
            progress.alive()
            if len(held) > limits.DOCUMENT_BYTES:
                dropped += len(held[_BLOCK:-_OVERLAP])
                del held[_BLOCK:-_OVERLAP]
            searched = max(len(held) - _OVERLAP, searched if len(held) < _OVERLAP else 0)
            held += block
            continue
        else:
            end = len(held)
        yield Entry(offset, dropped + end, _QUOTED.sub(rb"\n\1", held[:end]))
        if not found:
            return
        del held[:end]
        offset, dropped, searched = offset + dropped + end, 0, 0
