"""Text files that are written back in the encoding and with the line ends that they came with."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from warmer.errors import WarmerError


@dataclass(frozen=True)
class Encoding:
    """How lines become bytes."""

    codec: str = "utf-8"
    marked: bool = False
    newline: str = "\n"

    def write(self, path: Path, lines: Iterable[str]) -> None:
        """Write ``lines``, each followed by a line end."""
        mark = "\ufeff" if self.marked and self.codec == "utf_8" else ""  # Other codecs add theirs.
        path.write_text(mark + "\n".join(lines) + "\n", self.codec, newline=self.newline)


def read_lines(path: Path) -> tuple[list[str], Encoding]:
    """A file's lines without their ends."""
    # Numbers and symbols look like a mess to the default threshold, even in valid UTF-8.
    match = charset_normalizer.from_path(path, threshold=0.5).best()
    if match is None:
        raise WarmerError("it is not text. Save the table as CSV")
    text = str(match)
    encoding = Encoding(match.encoding, match.bom, "\r\n" if "\r\n" in text else "\n")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    return lines, encoding
