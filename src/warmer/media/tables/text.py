"""Text files that are written back in the encoding and with the line ends that they came with."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from io import IncrementalNewlineDecoder
from pathlib import Path

from warmer.errors import WarmerError

# Bytes that cannot be decoded get a message of ours.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_NOT_TEXT = "it is not text. Save the table as CSV, in UTF-8"


@dataclass(frozen=True)
class Encoding:
    """How lines become bytes."""

    codec: str = "utf-8"
    marked: bool = False
    newline: str = "\n"

    def write(self, path: Path, lines: Iterable[str]) -> None:
        """Write ``lines``, each followed by a line end."""
        mark = "\ufeff" * self.marked
        path.write_text(mark + "\n".join(lines) + "\n", self.codec, newline=self.newline)


@dataclass(frozen=True, eq=False)
class Text:
    """A file as UTF-8 that ends with a line end, and the encoding that it came in."""

    data: bytes
    encoding: Encoding

    @classmethod
    def read(cls, path: Path) -> Text:
        """Read a file in any encoding."""
        data, codec, marked = path.read_bytes(), "utf-8", False
        if not data.isascii():
            data, codec, marked = _as_utf8(data)
        if b"\0" in data:
            raise WarmerError(_NOT_TEXT)
        newline = "\r\n" if b"\r" in data and b"\r\n" in data else "\n"
        return cls(data if data.endswith(b"\n") else data + b"\n", Encoding(codec, marked, newline))

    def string(self, stop: int | None = None) -> str:
        """The text before byte ``stop``, with a line feed for each line end."""
        return IncrementalNewlineDecoder(None, True).decode(self.data[:stop].decode(), final=True)

    def end_of_lines(self, count: int) -> int:
        """The byte at which the first ``count`` lines end."""
        return next(re.finditer(rb"(?:[^\r\n]*+(?:\r\n?|\n)){1,%d}" % count, self.data)).end()


def _as_utf8(data: bytes) -> tuple[bytes, str, bool]:
    """Also the codec, and whether a byte-order mark named it."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8"])
    text = decoded.unicode_markup
    if text is None or (text and decoded.contains_replacement_characters):
        raise WarmerError(_NOT_TEXT)
    return text.encode(), decoded.original_encoding or "utf-8", len(decoded.markup) < len(data)
