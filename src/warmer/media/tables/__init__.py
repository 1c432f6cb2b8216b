"""Reads and writes tables. ``delimited``, ``excel`` and ``las`` each add one :class:`Format`."""

from collections.abc import Sequence
from pathlib import Path

from warmer.errors import WarmerError, check_choice
from warmer.media.output import whole_file
from warmer.media.tables import delimited, excel, las
from warmer.media.tables.layout import find_layout
from warmer.media.tables.sheet import MAX_BYTES, Cells, Sheet
from warmer.media.tables.table import Replacements, Table

_FORMATS = (delimited.FORMAT, excel.FORMAT, las.FORMAT)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}

SUFFIXES = frozenset(_BY_SUFFIX)
"""The lower-case extensions of table files."""


def read_table(path: Path) -> Table:
    """Read a table of measurements. An unknown extension means delimited text."""
    sheet = _read_sheet(path)
    layout = find_layout(sheet)
    if not layout.rows.size:
        raise WarmerError(f"{path} has no rows of numbers. Check that it is the right file.")
    return Table(path, sheet, layout)


def read_cells(path: Path) -> list[list[str]]:
    """The rows that hold anything, with cells stripped of spaces and all rows equally long."""
    sheet = _read_sheet(path)
    return [cells for row in range(len(sheet)) if any(cells := sheet.row(row))]


def written_suffix(source: Path) -> str:
    """The extension under which a table is best written again."""
    format = _BY_SUFFIX.get(source.suffix.lower(), delimited.FORMAT)
    return format.suffixes[0] if source.suffix.lower() in format.read_only else source.suffix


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
    return path.suffix.lower() == source.suffix.lower() == written_suffix(source).lower()


def _read_sheet(path: Path) -> Sheet:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise WarmerError(f"it is past the limit of {MAX_BYTES >> 30} GiB. Split it")
        return _BY_SUFFIX.get(path.suffix.lower(), delimited.FORMAT).read(path)
    except Exception as error:  # Parsers meet damaged files with every kind of exception.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise WarmerError(f"Cannot read {path}: {reason.rstrip('.')}.") from error
