"""What a table format provides: a grid of text, and two ways to write one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from warmer.errors import WarmerError

MAX_BYTES = 2**30
"""The largest table file that is read."""

Cells = Sequence[str]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Every cell of a file as text, titles and empty rows included.

    Attributes:
        columns: All equally long.
        rewrite: Takes a path and new cells for some columns, and writes the file again with those.
        decimal: The decimal mark that the format implies, for where the cells leave a doubt.
        null: The number that the file declares to mean "missing".
        headings: Each column's name and unit, in a log, which holds them apart from its cells and
            whose first column is the position.
    """

    columns: Sequence[Cells]
    rewrite: Callable[[Path, Mapping[int, Cells]], None]
    decimal: str | None = None
    null: float | None = None
    headings: Sequence[tuple[str, str]] | None = None

    def row(self, index: int) -> list[str]:
        """One row's cells, without the spaces around them."""
        return [column[index].strip() for column in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0


@dataclass(frozen=True)
class Format:
    """A family of table files.

    Attributes:
        suffixes: Its lower-case extensions.
        read: Takes a path.
        write: Takes a path, headings and columns, in which numbers have a decimal point and dates
            are in ISO form. ``None`` if a file can only be rewritten.
        read_only: Those extensions that cannot be written at all.
    """

    suffixes: tuple[str, ...]
    read: Callable[[Path], Sheet]
    write: Callable[[Path, Cells, Sequence[Cells]], None] | None
    read_only: tuple[str, ...] = ()


def transposed(rows: Sequence[Cells]) -> list[Cells]:
    """Rows of any lengths as columns."""
    if len(rows) * max(map(len, rows), default=0) > MAX_BYTES // 4:
        raise WarmerError(f"it spans more than {MAX_BYTES // 4:,} cells")
    return list(zip_longest(*rows, fillvalue=""))
