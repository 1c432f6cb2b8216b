"""Text whose cells are divided by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np

from warmer.media.tables.numbers import PLAIN_NUMBER
from warmer.media.tables.sheet import Cells, Format, Sheet, transposed
from warmer.media.tables.text import Encoding, read_lines

_SAMPLE = 500  # Lines that are enough to tell the delimiter.
_QUOTED = re.compile(r'"[^"]*"')
_STARTS_WITH_NUMBER = re.compile(r"\s*[-+−(]?[.,]?\d")
_ONE_VALUE = re.compile(r"\s*[-+−]?[\d.\u00a0\u202f]+(,\d+)?([eE][-+]?\d+)?\s*")
# Between spaces, a unit in brackets belongs to its name, and a time of day to its date.
_WORD = re.compile(r'"[^"]*"|[^ \t]+(?: [(\[][^\d)\]][^)\]]*[)\]]| \d\d?:\d\d[^ \t]*)?')


def _read(path: Path) -> Sheet:
    lines, encoding = read_lines(path)
    delimiter = _delimiter(lines[:_SAMPLE])
    verbatim: dict[int, str] = {}
    if delimiter == " ":
        columns = transposed([_words(line) for line in lines])
        verbatim = dict(enumerate(lines))
    elif '"' in "".join(lines):
        ended = (line + "\n" for line in lines)
        rows = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=False)
        columns = transposed(list(map(tuple, rows)))
    else:
        # Splitting all lines at once is several times faster than splitting each.
        counts = list(map(str.count, lines, repeat(delimiter)))
        most = max(counts)
        verbatim = {row: lines[row] for row in np.flatnonzero(np.less(counts, most)).tolist()}
        for row in verbatim:
            lines[row] += delimiter * (most - counts[row])
        cells = delimiter.join(lines).split(delimiter)
        columns = [cells[column :: most + 1] for column in range(most + 1)]
    rewrite = partial(_rewrite, columns, verbatim, delimiter, encoding)
    return Sheet(columns, rewrite, decimal={",": ".", ";": ","}.get(delimiter))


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
    verbatim: Mapping[int, str],
    delimiter: str,
    encoding: Encoding,
    path: Path,
    changed: Mapping[int, Cells],
) -> None:
    lines = _lines([changed.get(index, cells) for index, cells in enumerate(columns)], delimiter)
    for row, line in verbatim.items():
        if all(cells[row] == columns[index][row] for index, cells in changed.items()):
            lines[row] = line
        elif delimiter == " ":
            lines[row] = lines[row].rstrip()
    encoding.write(path, lines)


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
