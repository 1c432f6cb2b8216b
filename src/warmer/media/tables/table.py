"""A table with named columns, whose cells are read as numbers or dates only on request."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.errors import WarmerError
from warmer.media.tables import dates, numbers
from warmer.media.tables.layout import Layout
from warmer.media.tables.numbers import BLANKS, CellError
from warmer.media.tables.sheet import Cells, Sheet, pick

type Replacements = Mapping[int, NDArray[np.floating]]
"""New values for the data rows of some columns. Where one is NaN, the cell keeps its text."""


@dataclass(frozen=True, eq=False)
class Table:
    """The table in a file. Columns are known by their index."""

    path: Path
    sheet: Sheet
    layout: Layout

    def name(self, column: int) -> str:
        """A column's name, or its number from 1 if it has none."""
        return self.layout.names[column] or f"column {column + 1}"

    def heading(self, column: int, suffix: str = "") -> str:
        """A column's name, any ``suffix``, and its unit."""
        unit = self.layout.units[column]
        return self.name(column) + suffix + f" ({unit})" * bool(unit)

    def find(self, name: str) -> int:
        """The column with this name, with or without its unit and in any case, or this number."""
        columns = range(len(self.sheet.columns))
        for spelling in (str, _folded):
            for label in (self.heading, self.name, lambda column: str(column + 1)):
                found = [c for c in columns if spelling(label(c)) == spelling(name)]
                if len(found) == 1:
                    return found[0]
                if found:
                    raise WarmerError(
                        f"{self.path} has several columns {name!r}. Give the number of one: "
                        f"{', '.join(str(column + 1) for column in found)}."
                    )
        names = ", ".join(self.name(column) for column in self.layout.valued)
        raise WarmerError(f"{self.path} has no column {name!r}. Choose from: {names}.")

    def cells(self, column: int) -> Cells:
        """The text in a column's data rows."""
        cells, rows = self.sheet.columns[column], self.layout.rows
        if rows[-1] - rows[0] == len(rows) - 1:
            return cells[rows[0] : rows[-1] + 1]
        return pick(cells, rows)

    def kind(self, column: int) -> str:
        """What a column mostly holds: ``numbers``, ``dates``, ``times`` of day, or ``text``."""
        return self._kinds.get(column, "text")

    @cached_property
    def _kinds(self) -> dict[int, str]:
        tests: dict[str, Callable[[str], object]] = {
            "numbers": numbers.is_number,
            "dates": dates.is_date,
            "times": dates.CLOCK.match,
        }

        def kind(sample: list[str]) -> str:
            return max(tests, key=lambda kind: sum(bool(tests[kind](cell)) for cell in sample))

        return {column: kind(self._sample(column)) for column in self.layout.valued}

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the table's numbers show, or else that its format implies."""
        cells = (cell for column in self.layout.valued for cell in self._sample(column))
        return numbers.decimal_mark(filter(numbers.is_number, cells)) or self.sheet.decimal

    def numbers(self, column: int, blanks: Collection[str] = BLANKS) -> NDArray[np.float64]:
        """A column's values, with NaN for ``blanks`` and for the file's declared null."""
        with self._reading(column) as cells:
            values = numbers.to_numbers(cells, self.decimal, blanks)
        if self.sheet.null is not None:
            values[values == self.sheet.null] = np.nan
        return values

    def dates(self, column: int, blanks: Collection[str] = BLANKS) -> dates.Moments:
        """A column's dates, with NaT for ``blanks``."""
        with self._reading(column) as cells:
            return dates.to_dates(cells, blanks)

    def seconds(self, column: int, blanks: Collection[str] = BLANKS) -> NDArray[np.float64]:
        """A column's times of day, in seconds."""
        with self._reading(column) as cells:
            return dates.to_seconds(cells, blanks)

    def in_own_form(self, new: Replacements) -> dict[int, Cells]:
        """The sheet's whole columns with ``new`` values, written as its other numbers are."""
        changed: dict[int, Cells] = {}
        for column, values in new.items():
            old, known = self.sheet.columns[column], ~np.isnan(values)
            cells, kept = np.empty(len(old), object), np.ones(len(old), bool)
            kept[self.layout.rows[known]] = False
            cells[kept] = np.array(list(pick(old, np.flatnonzero(kept))), object)
            cells[~kept] = np.array(numbers.to_text(values[known], self.decimal or "."), object)
            changed[column] = cells.tolist()
        return changed

    def in_plain_form(self, column: int, new: Replacements) -> Cells:
        """A column's data rows for another format, which knows only decimal points and no null."""
        cells: Cells = [cell.strip() for cell in self.cells(column)]
        if self.kind(column) == "numbers":
            with suppress(WarmerError):  # A column that is not all numbers goes over as text.
                plain = numbers.PLAIN_NUMBER.fullmatch if self.decimal != "," else str.isdecimal
                cells = [
                    "" if np.isnan(value) else cell if plain(cell) else repr(value)
                    for cell, value in zip(cells, self.numbers(column).tolist(), strict=True)
                ]
        if column in new:
            texts = numbers.to_text(new[column])
            cells = [text or cell for text, cell in zip(texts, cells, strict=True)]
        return cells

    def _sample(self, column: int) -> list[str]:
        cells, rows = self.sheet.columns[column], self.layout.rows
        spread = list(filter(None, map(str.strip, pick(cells, rows[:: len(rows) // 300 + 1]))))
        return spread or list(filter(None, map(str.strip, self.cells(column))))[:300]

    @contextmanager
    def _reading(self, column: int) -> Iterator[Cells]:
        cells = self.cells(column)
        try:
            yield cells
        except CellError as error:
            where = "data row" if self.sheet.headings else "row"
            raise WarmerError(
                f"{self.path}, {where} {self.layout.rows[error.index] + 1}: {self.name(column)} is "
                f"{cells[error.index].strip()[:60]!r}, and {error}."
            ) from error


def _folded(name: str) -> str:
    return "".join(
        unicodedata.normalize("NFKC", name).casefold().replace("[", "(").replace("]", ")").split()
    )
