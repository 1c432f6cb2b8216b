"""Reads and writes tables. ``delimited``, ``excel`` and ``las`` each add one :class:`Format`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from warmer import limits
from warmer.errors import WarmerError, check_choice
from warmer.media.input import first_bytes, unreadable
from warmer.media.output import whole_file
from warmer.media.tables import delimited, excel, las
from warmer.media.tables.layout import find_layout
from warmer.media.tables.sheet import Cells, Format, Sheet
from warmer.media.tables.table import Replacements, Table

_FORMATS = (delimited.FORMAT, excel.FORMAT, las.FORMAT)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}

SUFFIXES = frozenset(_BY_SUFFIX)
"""The lower-case extensions of table files."""


def read_table(path: Path) -> Table:
    """Read a table of measurements, whose format is told by its content."""
    sheet = _read_sheet(path)
    layout = find_layout(sheet)
    if not layout.rows.size:
        raise WarmerError(f"{path} has no rows of numbers. Check that it is the right file.")
    return Table(path, sheet, layout)


def read_cells(path: Path) -> list[list[str]]:
    """The rows that hold anything, with cells stripped of spaces and all rows equally long."""
    rows = zip(*_read_sheet(path).columns, strict=True)
    return [cells for row in rows if any(cells := [cell.strip() for cell in row])]


def written_suffix(source: Path) -> str:
    """The extension under which a table is best written again."""
    with suppress(OSError, WarmerError):  # Reading it will say what is wrong.
        return _own_suffix(source) or _format_of(source).suffixes[0]
    return source.suffix


def check_writable(path: Path, source: Path | None = None) -> None:
    """Refuse a file name that a new table, or that from ``source``, cannot be written under."""
    suffix = path.suffix.lower()
    if source is None or not _is_same_format(path, source):
        writable = [s for s, f in _BY_SUFFIX.items() if f.write and s not in f.read_only]
        check_choice("format for this table", suffix, writable)


def write_table(path: Path, headings: Cells, columns: Sequence[Cells]) -> None:
    """Write a new table, whole or not at all, in the format that the extension names."""
    check_writable(path)
    write = _BY_SUFFIX[path.suffix.lower()].write
    assert write is not None
    with whole_file(path) as draft:
        write(draft, headings, columns)


def rewrite_table(path: Path, table: Table, new: Replacements) -> None:
    """Write ``table`` with ``new`` values: as it was in its own format, and bare in another."""
    if _is_same_format(path, table.path):
        with whole_file(path) as draft:
            table.sheet.rewrite(draft, table.in_own_form(new))
        return
    columns = {c: table.in_plain_form(c, new) for c in range(len(table.sheet.columns))}
    used = [c for c, cells in columns.items() if table.layout.names[c] or any(cells)]
    write_table(path, [table.heading(c) for c in used], [columns[c] for c in used])


def _is_same_format(path: Path, source: Path) -> bool:
    own = _own_suffix(source)
    return own is not None and path.suffix.lower() == own.lower()


def _own_suffix(source: Path) -> str | None:
    """The extension under which a file can be written again as it is, if there is one."""
    format, suffix = _format_of(source), source.suffix.lower()
    if format is excel.FORMAT and (suffix in format.read_only or not excel.is_xlsx(source)):
        return None
    if _BY_SUFFIX.get(suffix, delimited.FORMAT) is format:
        return source.suffix
    return None if format is delimited.FORMAT else format.suffixes[0]


def _format_of(path: Path) -> Format:
    """Instruments often call their text ``.xls``, and logs travel as ``.txt``."""
    start = first_bytes(path, 4096) if path.is_file() else b""  # A pipe can be read only once.
    if excel.is_workbook(start):
        return excel.FORMAT
    return las.FORMAT if las.is_log(start) or path.suffix.lower() == ".las" else delimited.FORMAT


def _read_sheet(path: Path) -> Sheet:
    try:
        limits.check(path.stat().st_size, limits.TABLE_BYTES, "bytes", "Split it")
        return _format_of(path).read(path)
    except Exception as error:  # Parsers meet damaged files with every kind of exception.
        raise unreadable(path, error) from error
