"""Text whose cells are divided by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from io import StringIO
from operator import eq
from pathlib import Path

import numpy as np

from warmer import limits
from warmer.media.tables import packed
from warmer.media.tables.numbers import PLAIN_NUMBER
from warmer.media.tables.sheet import Cells, Format, Sheet, check_span, transposed
from warmer.media.tables.text import Encoding, Text

_SAMPLE = 500  # Lines that are enough to tell the delimiter.
_QUOTED = re.compile(r'"[^"]*"')
_STARTS_WITH_NUMBER = re.compile(r"\s*[-+−(]?[.,]?\d")
_ONE_VALUE = re.compile(r"\s*[-+−]?[\d.\u00a0\u202f]+(,\d+)?([eE][-+]?\d+)?\s*")
# Between spaces, a unit in brackets belongs to its name, and a time of day to its date.
_WORD = re.compile(r'"[^"]*"|[^ \t]+(?: [(\[][^\d)\]][^)\]]*[)\]]| \d\d?:\d\d[^ \t]*)?')


def _read(path: Path) -> Sheet:
    text = Text.read(path)
    if len(text.data) > limits.ROWS:
        limits.check(text.data.count(b"\n"), limits.ROWS, "rows", "Split it")
    delimiter = _delimiter(text.string(text.end_of_lines(_SAMPLE)).split("\n")[:-1])
    columns = _packed_columns(text, delimiter) or transposed(_rows(text.string(), delimiter))
    rewrite = partial(_rewrite, columns, text, delimiter)
    return Sheet(columns, rewrite, decimal={",": ".", ";": ","}.get(delimiter))


def _rows(text: str, delimiter: str) -> list[Cells]:
    if delimiter == " ":
        return [_words(line) for line in text[:-1].split("\n")]
    if '"' in text:
        rows = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
        return list(map(tuple, rows))
    return [line.split(delimiter) for line in text[:-1].split("\n")]


def _packed_columns(text: Text, delimiter: str) -> Sequence[Cells] | None:
    """What :func:`_rows` would find, for long text that is plain enough."""
    data = text.data
    if delimiter == " ":  # Only the first lines may have words that hold spaces.
        stop = text.end_of_lines(_SAMPLE)
        if any(data.find(mark, stop) >= 0 for mark in b'"#%([:'):
            return None
        head = (" ".join(f'"{word}"' for word in row) for row in _rows(text.string(stop), " "))
        data = "\n".join([*head, ""]).encode() + memoryview(data)[stop:]
    if (found := packed.split(data, delimiter)) is None:
        return None
    cells, counts = found
    check_span(len(counts), int(counts.max()), filled=len(cells))
    return cells.columns(counts)


def _delimiter(lines: Sequence[str]) -> str:
    """The mark that divides most lines into equally many cells."""
    if declared := re.fullmatch(r'"?sep=(.)"?', lines[0], re.IGNORECASE):
        return declared[1]
    lines = [_QUOTED.sub("0", line) for line in lines if line.strip()]
    # Titles may hold any mark, so only the line just above the first number counts.
    first = next((row for row, line in enumerate(lines) if _STARTS_WITH_NUMBER.match(line)), 0)
    lines = lines[max(first - 1, 0) :] if 2 * first < len(lines) + 2 else lines
    numeric = [line for line in lines if _STARTS_WITH_NUMBER.match(line)]
    if numeric and "," not in lines[0] and all(map(_ONE_VALUE.fullmatch, numeric)):
        return "\t"  # One column, perhaps with decimal commas.

    def agreement(counts: Iterable[int]) -> int:
        return max(Counter(filter(None, counts)).values(), default=0)

    # Commas come last, because they may also be decimal marks.
    scores = {mark: agreement(line.count(mark) for line in lines) for mark in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    words = [_words(line) for line in lines]
    if best == "," or 2 * scores[best] < len(lines):
        spaced = [row for row in words if len(row) > 1 and any(map(_ONE_VALUE.fullmatch, row))]
        bare = all(_ONE_VALUE.fullmatch(word) for row in spaced for word in row if "," in word)
        if bare and agreement(map(len, spaced)) >= max(scores[best], len(lines) / 2):
            return " "
    return best


def _words(line: str) -> list[str]:
    """The cells between spaces. A comment has none, unless it could be the header."""
    if line.startswith(("#", "%")) and any(map(PLAIN_NUMBER.fullmatch, line.split())):
        return []
    return [word.strip('"') for word in _WORD.findall(line.lstrip("#% \t"))]


def _rewrite(
    columns: Sequence[Cells],
    text: Text,
    delimiter: str,
    path: Path,
    changed: Mapping[int, Cells],
) -> None:
    columns = [list(cells) for cells in columns]
    lines = _lines([changed.get(index, cells) for index, cells in enumerate(columns)], delimiter)
    if delimiter == " ":
        lines = list(map(str.rstrip, lines))
    originals = text.string()[:-1].split("\n")
    if len(originals) == len(lines):  # Otherwise some cell holds a line end.
        same = np.ones(len(lines), bool)
        for index, cells in changed.items():
            same &= np.fromiter(map(eq, cells, columns[index], strict=True), bool, len(lines))
        for row in np.flatnonzero(same).tolist():
            lines[row] = originals[row]
    text.encoding.write(path, lines)


def _lines(columns: Sequence[Cells], delimiter: str) -> list[str]:
    def special(text: str) -> bool:
        return delimiter in text or '"' in text or "\n" in text or "\r" in text

    quoted = [
        ['"' + cell.replace('"', '""') + '"' if special(cell) else cell for cell in cells]
        if special("".join(cells))
        else cells
        for cells in columns
    ]
    return list(map(delimiter.join, zip(*quoted, strict=True)))


def _write(path: Path, headings: Cells, columns: Sequence[Cells]) -> None:
    safe = [
        list(map(_as_text, [heading, *cells]))
        for heading, cells in zip(headings, columns, strict=True)
    ]
    lines = _lines(safe, "," if path.suffix.lower() == ".csv" else "\t")
    # Without the mark, Excel would not read the file as UTF-8.
    Encoding(marked=not all(map(str.isascii, lines))).write(path, lines)


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    risky = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not PLAIN_NUMBER.fullmatch(cell)
    return "'" + cell if risky else cell


FORMAT = Format((".csv", ".tsv", ".tab", ".txt", ".dat"), _read, _write)
