"""Text files that are written back in the encoding and with the line ends that they came with."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from io import IncrementalNewlineDecoder
from pathlib import Path

from bs4.dammit import UnicodeDammit

from warmer.errors import WarmerError

# Bytes that cannot be decoded get a message of ours.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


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


def read_text(path: Path) -> tuple[str, Encoding]:
    """A file's text, with a line feed after each line."""
    data = path.read_bytes()
    decoded = UnicodeDammit(data, user_encodings=["utf-8"])
    text, codec = decoded.unicode_markup, decoded.original_encoding
    if text is None or (text and decoded.contains_replacement_characters) or "\0" in text:
        raise WarmerError("it is not text. Save the table as CSV, in UTF-8")
    marked = len(decoded.markup) < len(data)
    ends = IncrementalNewlineDecoder(None, translate=True)
    text = ends.decode(text, final=True)
    newline = "\r\n" if "\r\n" in (ends.newlines or ()) else "\n"
    return text if text.endswith("\n") else text + "\n", Encoding(codec or "utf-8", marked, newline)
