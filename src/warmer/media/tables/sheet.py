"""What a table format provides: a grid of text, and two ways to write one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer import limits
from warmer.errors import WarmerError
from warmer.media.tables.packed import Packed

type Cells = Sequence[str]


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


def pick(cells: Cells, rows: NDArray[np.intp]) -> Cells:
    """The cells in these rows."""
    return cells[rows] if isinstance(cells, Packed) else [cells[row] for row in rows.tolist()]


def transposed(rows: Sequence[Cells]) -> list[Cells]:
    """Rows of any lengths as columns."""
    check_span(len(rows), max(map(len, rows), default=0), filled=sum(map(len, rows)))
    return list(zip_longest(*rows, fillvalue=""))


def check_span(rows: int, columns: int, *, filled: int) -> None:
    """Refuse a grid before it is built. At most ``filled`` of its cells are in the file."""
    limits.check(rows, limits.ROWS, "rows", "Split it")
    limits.check(columns, limits.COLUMNS, "columns", "Put the samples of a series in one column")
    limits.check(rows * columns, limits.CELLS, "cells", "Split it")
    if rows * columns > max(2**25, 100 * filled):
        raise WarmerError(
            f"it spans {rows:,} rows and {columns:,} columns, nearly all empty. "
            "Delete the stray cells beside or below the table"
        )
