"""Tells a sheet's header and data from the titles, notes and totals around them."""

import re
from dataclasses import dataclass
from string import digits

import numpy as np
from numpy.typing import NDArray

from warmer.media.tables.dates import CLOCK, is_date
from warmer.media.tables.numbers import BLANKS, UNIT, is_number
from warmer.media.tables.packed import Packed
from warmer.media.tables.sheet import Cells, Sheet, pick

_HEAD = 1000  # Rows within which the data must start.
_TOTAL = re.compile(r"(grand |sub)?totals?\b.*|(sum|summe|gesamt|mean|average|avg):?", re.I)
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[（](.*)[)\]）]")
_UNIT = re.compile(rf"[(\[].*[)\]]|-*|units?|y+-?m+-?d+|{UNIT.pattern}", re.IGNORECASE)
_SLIP = re.compile(r"(?<![\w.])\d|^[-+]?inf", re.IGNORECASE)  # A failed try at a number.


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the table lies in a sheet.

    Attributes:
        names: Of each column, without its unit. Empty where there is none.
        units: Of each column.
        rows: Those that hold data.
        valued: The columns that mostly hold numbers, dates or times.
        footer: The first row of totals or notes below the data, if there is one.
    """

    names: tuple[str, ...]
    units: tuple[str, ...]
    rows: NDArray[np.intp]
    valued: tuple[int, ...]
    footer: int | None = None


def find_layout(sheet: Sheet) -> Layout:
    """Locate the table. A sheet with no values has no rows."""
    width = len(sheet.columns)
    valued = tuple(index for index, cells in enumerate(sheet.columns) if _is_valued(cells))
    if sheet.headings is not None:
        names, units = zip(*sheet.headings, strict=True)
        return Layout(names, units, np.arange(len(sheet)), valued)
    if not valued:
        return Layout(("",) * width, ("",) * width, np.arange(0), ())

    header = _header_row(sheet, valued)
    names, units = _headings(sheet, header) if header >= 0 else (("",) * width,) * 2
    stop = len(sheet)
    while stop > header + 1 and _is_footer(sheet.row(stop - 1), valued):
        stop -= 1
    keep = np.arange(len(sheet)) < stop
    keep[: header + 1] = False
    repeated = sheet.row(header) if header >= 0 else None
    for row in _doubtful_rows(sheet, valued[0], repeated):
        cells = sheet.row(row)
        remark = cells[0].startswith("#") and not any(_is_value(cells[i]) for i in valued)
        if not any(cells) or cells == repeated or (remark and cells[0].casefold() not in BLANKS):
            keep[row] = False
    footer = next((row for row in range(stop, len(sheet)) if any(sheet.row(row))), None)
    return Layout(names, units, np.flatnonzero(keep), valued, footer)


def _doubtful_rows(sheet: Sheet, column: int, header: list[str] | None) -> list[int]:
    """The few rows that could be empty, a remark or the header again, judged by one column."""
    cells = sheet.columns[column]
    if isinstance(cells, Packed):
        rows = np.flatnonzero(~cells.end_in_digits())
    else:
        rows = np.flatnonzero([not cell or cell[-1] not in digits for cell in cells])
    unvalued = ("", header[column] if header else "")
    pairs = zip(rows.tolist(), pick(cells, rows), pick(sheet.columns[0], rows), strict=True)
    return [row for row, cell, first in pairs if cell.strip() in unvalued or "#" in first]


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or bool(CLOCK.fullmatch(cell))


def _is_text(cell: str) -> bool:
    return cell.casefold() not in BLANKS and not _is_value(cell)


def _is_valued(cells: Cells) -> bool:
    """Whether most of a column holds values, from its first value on."""
    sample = [cell.strip() for cell in cells[:: len(cells) // 200 + 1] if cell.strip()]
    if len(sample) < 20:
        sample = [cell.strip() for cell in cells if cell.strip()][-200:]
    values = [_is_value(cell) for cell in sample if cell.casefold() not in BLANKS]
    return any(values) and 2 * sum(values) >= len(values) - min(values.index(True), 5)


def _header_row(sheet: Sheet, valued: tuple[int, ...]) -> int:
    """The last row above the data that names the columns, or −1."""
    header, exact = -1, False
    for row in range(min(len(sheet), _HEAD)):
        cells = [sheet.columns[index][row].strip() for index in valued]
        texts, values = sum(map(_is_text, cells)), sum(map(_is_value, cells))
        if exact and row == header + 1 and any(map(_SLIP.search, cells)):
            break
        if exact and row == header + 1 and set(filter(None, cells)) == {"-"}:
            header = row  # Units, of which there are none.
        if not texts and (2 * values > len(cells) or (values and exact)):
            break
        # Some headings are numbers, but below a header of words such a row is data with a slip.
        words = not values and 2 * texts >= len(cells)
        full = texts + values == len(cells)
        if texts and (words or not (exact and full)):
            header, exact = row, words and (full or 2 * texts > len(cells))
    return header


def _headings(sheet: Sheet, row: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Names and units, from a header with units in brackets or in a row below the names."""
    names = [" ".join(cell.split()) for cell in sheet.row(row)]
    names[0] = names[0].lstrip("# ")
    below = [""] * len(names)
    if row > 0:
        above = [" ".join(cell.split()) for cell in sheet.row(row - 1)]
        named = [name for name in above if name]
        units = [cell for cell, name in zip(names, above, strict=True) if name]
        covers = all(name or not cell for cell, name in zip(names, above, strict=True))
        unit_like = sum(bool(_UNIT.fullmatch(unit)) for unit in units)
        if covers and len(set(named)) == len(named) and 2 * unit_like >= len(units):
            names, below = above, [unit.strip("()[]-") for unit in names]
    split = [m.groups() if (m := _NAME_AND_UNIT.fullmatch(n)) else (n, "") for n in names]
    return (
        tuple(name for name, _ in split),
        tuple(own or unit for (_, own), unit in zip(split, below, strict=True)),
    )


def _is_footer(cells: list[str], valued: tuple[int, ...]) -> bool:
    if any(map(_TOTAL.fullmatch, cells)):
        return True
    own = [cells[index] for index in valued]
    return not any(map(_is_value, own)) and (any(map(_is_text, own)) or not any(own))
