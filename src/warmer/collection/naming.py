"""Tables that say something about items, which they name as people do: by id, path or file name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from warmer.collection.ids import to_path
from warmer.errors import WarmerError

BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null"}
"""The spellings of nothing."""


@dataclass(frozen=True)
class ItemTable:
    """A table with a column of items, which is the one that names the most of them."""

    path: Path
    above: list[list[str]]
    """The rows before the first item."""
    rows: list[list[str]]
    ids: list[str | None]
    """The item that each row names, if it is one."""
    column: int

    @classmethod
    def read(cls, path: Path, ids: Sequence[str], what: str) -> Self:
        """Read a table that gives ``what`` for some of these items."""
        from warmer.media.tables import read_cells

        rows, finder = read_cells(path), Finder(ids)
        named = [[finder.find(cell) for cell in row] for row in rows]
        counts = Counter(at for at, _ in {p for ids in named for p in enumerate(ids) if p[1]})
        if not counts:
            raise WarmerError(
                f"{path} names no item of the collection. It needs a column of ids such as "
                f"{ids[0]!r}, and one of {what}."
            )
        column = min(counts, key=lambda position: (-counts[position], position))
        first = next(number for number, found in enumerate(named) if found[column])
        above = rows[:first]
        body = [n for n in range(first, len(rows)) if rows[n][column] and rows[n] not in above]
        return cls(path, above, [rows[n] for n in body], [named[n][column] for n in body], column)

    @property
    def others(self) -> list[int]:
        """The other columns that hold anything."""
        columns = enumerate(zip(*self.rows, strict=True))
        return [position for position, cells in columns if position != self.column and any(cells)]

    def headed(self, headings: Iterable[str]) -> int | None:
        """The one other column that has the first of these headings to occur."""
        others = self.others
        for heading in headings:
            matches = {p for p in others for row in self.above if spelling(row[p]) == heading}
            if len(matches) == 1:
                return matches.pop()
        return None

    @property
    def headings(self) -> str:
        """Those of the other columns, for a message."""
        if not self.above:
            return "it has no heading row"
        return ", ".join(repr(self.above[-1][position]) for position in self.others)


class Finder:
    """Finds an item by its id, by a path that ends in it, or by an ending that no other has."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._paths = {_plain(to_path(id)): id for id in ids}
        self._endings = defaultdict(list)
        for path, id in self._paths.items():
            for ending in _endings(path):
                self._endings[ending].append(id)

    def find(self, cell: str) -> str | None:
        if cell in self._ids:
            return cell
        path = _plain(cell).replace("\\", "/")
        for ending in _endings(path):
            if ending in self._paths:
                return self._paths[ending]
        matches = self._endings.get(path, [])
        return matches[0] if len(matches) == 1 else None


def spelling(word: str) -> str:
    """One spelling for each label or keyword. A spreadsheet may write class 3 as "3.0".

    >>> spelling(" Red  Trousers"), spelling("3.0")
    ('red trousers', '3')
    """
    text = unicodedata.normalize("NFKC", _plain(word)).casefold()
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", text)


def _endings(path: str) -> Iterator[str]:
    steps = path.split("/")
    return ("/".join(steps[start:]) for start in range(len(steps)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
