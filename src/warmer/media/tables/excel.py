"""Workbooks. The table is the first visible sheet with numbers, or failing that with anything."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from warmer import limits
from warmer.errors import WarmerError
from warmer.media.tables.numbers import PLAIN_NUMBER
from warmer.media.tables.sheet import Cells, Format, Sheet, check_span, transposed

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_MOST_ROWS = 2**20
_TOO_MANY = re.compile(r"limit exceeded \((\d+) cells")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?")
_CODE = re.compile(r"0\d.*|\d{16,}")  # Digits that would not survive as a number.


def is_workbook(start: bytes) -> bool:
    """Whether a file starts as a ZIP archive does, or as Office's older container."""
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def is_xlsx(path: Path) -> bool:
    """Whether a workbook is of the one kind that can be written again."""
    return "xl/workbook.xml" in _members(path)


def _members(path: Path) -> dict[str, int]:
    """The unpacked size of each, if the file is an archive."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {member.filename: member.file_size for member in archive.infolist()}
    return {}


def _read(path: Path) -> Sheet:
    size = sum(_members(path).values()) or path.stat().st_size
    limits.check(size, limits.TABLE_BYTES, "bytes when unpacked", "Save the table as CSV")
    try:
        name, rows = _best_sheet(path, size)
    except BaseException as error:
        if asked := _TOO_MANY.search(str(error)):
            limits.check(int(asked[1]), limits.SHEET_CELLS, "cells", "Delete any stray ones")
        if type(error).__name__ == "PanicException":  # Rust's, which is no ``Exception``.
            raise ValueError(error) from error
        raise
    columns = transposed([tuple(map(_text, row)) for row in rows])
    return Sheet(columns, partial(_rewrite, path, name, columns), decimal=".")


def _open(path: Path) -> CalamineWorkbook:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:  # Given a path, calamine would go by its extension.
            return CalamineWorkbook.from_filelike(file)
    except CalamineError:  # Only then, though, does it say what is wrong.
        return CalamineWorkbook.from_path(path)


def _best_sheet(path: Path, size: int) -> tuple[str, Sequence[Sequence[object]]]:
    from python_calamine import SheetVisibleEnum

    best: tuple[tuple[bool, bool], str, Sequence[Sequence[object]]] = ((False, False), "", [])
    with _open(path) as book:
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and not best[0][0]:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                last_row, last_column = sheet.end or (0, 0)
                check_span(last_row + 1, last_column + 1, filled=size)
                rows = sheet.to_python(skip_empty_area=False)
                numeric = sum(any(isinstance(c, int | float) for c in row) for row in rows[:500])
                if (rank := (numeric > 2, bool(rows))) > best[0]:
                    best = rank, about.name, rows
    return best[1:]


def _text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _rewrite(
    source: Path, name: str, columns: Sequence[Cells], path: Path, changed: Mapping[int, Cells]
) -> None:
    import openpyxl

    # A formula would be saved without its result, which only a spreadsheet can compute again.
    with source.open("rb") as file:
        book = openpyxl.load_workbook(file, data_only=True)
    for index, cells in changed.items():
        for row, (old, new) in enumerate(zip(columns[index], cells, strict=True)):
            if new != old:
                book[name].cell(row + 1, index + 1, float(new.replace(",", ".")))
    book.save(path)


def _write(path: Path, headings: Cells, columns: Sequence[Cells]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(columns[0]) >= _MOST_ROWS:
        raise WarmerError(f"A workbook holds up to {_MOST_ROWS:,} rows. Write a .csv file.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(cell: str) -> object:
        written = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", cell))
        written.data_type = "s"  # Never a formula.
        return written

    def as_value(cell: str) -> object:
        if PLAIN_NUMBER.fullmatch(cell) and not _CODE.fullmatch(cell):
            return float(cell)
        if _ISO_DATE.fullmatch(cell) and cell >= "1900":
            with suppress(ValueError):
                moment = datetime.fromisoformat(cell)
                return moment if len(cell) > len("2000-01-01") else moment.date()
        return as_text(cell) if cell else None

    sheet.append(list(map(as_text, headings)))
    for row in zip(*columns, strict=True):
        sheet.append(list(map(as_value, row)))
    book.save(path)


_READ_ONLY = (".xlsm", ".xlsb", ".xls", ".ods")
FORMAT = Format((".xlsx", *_READ_ONLY), _read, _write, _READ_ONLY)
