"""The measurements in a table: which columns they are, where they lie, and which are missing."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.errors import WarmerError
from warmer.media.tables import dates
from warmer.media.tables.nulls import hidden_nulls
from warmer.media.tables.numbers import BLANKS, to_number
from warmer.media.tables.table import Table

_DEPTH = re.compile(r"(depth?|md|tvd|tiefe|profondeur)([\W_].*)?", re.IGNORECASE)
_DATE = re.compile(r"(date|datum|fecha)([\W_]?time)?", re.IGNORECASE)
_COUNTER = re.compile(r"year|month|week|day|hour|index|id|row|sample|no\.?|#", re.IGNORECASE)
# Names of positions, the most telling first.
_POSITIONS = (
    _DATE,
    _DEPTH,
    re.compile(r"(time|timestamp|zeit|elapsed)([\W_].*)?|t|seconds", re.IGNORECASE),
    re.compile(r"(x|position|distance|wavelength)([\W_].*)?", re.IGNORECASE),
    _COUNTER,
)


@dataclass(frozen=True)
class Selection:
    """What a user said about a table. What is left out is found from the table itself.

    Attributes:
        columns: The names of the measurements.
        x: The name of the positions, or ``none`` for the order of the rows.
        missing: Numbers or words that mean "missing". ``none`` stops the search for hidden nulls.
    """

    columns: Sequence[str] = ()
    x: str | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Series:
    """Measurements, in the table's row order.

    Attributes:
        columns: Their indices in the table.
        values: ``(rows, columns)``, with NaN where a value or its row's position is missing.
        x_column: The index of the positions' column, if there is one.
        x: Numbers or dates. A row that has none repeats another's.
        is_depth: Whether the positions are depths.
        notes: What was assumed, for the user to read.
    """

    columns: tuple[int, ...]
    values: NDArray[np.float64]
    x_column: int | None
    x: NDArray[Any] | None
    is_depth: bool
    notes: tuple[str, ...]


def select(table: Table, selection: Selection) -> Series:
    """Read the measurements that ``selection`` names, or else all that there are."""
    words = {word.strip().casefold() for word in selection.missing}
    blanks = BLANKS | words
    nulls = [n for w in words if (n := to_number(w, "," if "," in w else ".")) is not None]
    named = list(dict.fromkeys(map(table.find, selection.columns)))
    x_column, x = _choose_positions(table, selection.x, named, blanks)
    columns = named or _measurements(table, x_column, blanks)
    if x_column in columns:
        raise WarmerError(f"{table.name(x_column)} cannot be both --x and a --column.")

    notes = []
    if (footer := table.layout.footer) is not None:
        start = next(filter(None, table.sheet.row(footer)))
        notes.append(f"From row {footer + 1} ({start[:30]!r}) on, the rows are not data.")
    values = np.empty((len(table.layout.rows), len(columns)), order="F")
    for column, own in zip(columns, values.T, strict=True):
        own[:] = table.numbers(column, blanks)
        own[np.isin(own, nulls)] = np.nan
        if named and np.isnan(own).all():
            raise WarmerError(f"{table.path} has no values in {table.name(column)}.")
        is_log = table.sheet.headings is not None
        for null in [] if "none" in words else hidden_nulls(own, zero=is_log):
            notes.append(
                f"{table.name(column)} is {null:.10g} in {np.count_nonzero(own == null)} rows, far "
                "outside its other values. They count as missing (--missing none keeps them)."
            )
            own[own == null] = np.nan
    if x is not None and x_column is not None:
        lost = np.isnan(x) | (x.dtype.kind == "f" and np.isin(x, nulls))
        if lost.all():
            raise WarmerError(f"{table.path} has no values in {table.name(x_column)}.")
        if count := np.count_nonzero(lost & ~np.isnan(values).all(axis=1)):
            notes.append(f"Rows without {table.name(x_column)} are left out: {count}.")
        values[lost], x[lost] = np.nan, x[~lost][0]
    is_depth = x_column is not None and bool(_DEPTH.fullmatch(table.name(x_column)))
    return Series(tuple(columns), values, x_column, x, is_depth, tuple(notes))


def _choose_positions(
    table: Table, name: str | None, taken: Collection[int], blanks: Collection[str]
) -> tuple[int | None, NDArray[Any] | None]:
    if name is not None:
        column = None if name.casefold() == "none" else table.find(name)
        return column, None if column is None else _positions(table, column, blanks)
    free = [column for column in table.layout.valued if column not in taken]
    if len(table.layout.valued) < 2 or not free:
        return None, None
    if table.sheet.headings is not None:
        return (0, table.numbers(0, blanks)) if 0 in free else (None, None)
    likely = [c for kind in ("dates", "times") for c in free if table.kind(c) == kind]
    likely += [c for names in _POSITIONS for c in free if names.fullmatch(table.name(c))]
    for column in dict.fromkeys(likely):
        x = _positions(table, column, blanks)
        # A year beside a month, say, is in order but too coarse to place the rows.
        if not ((x[1:] >= x[:-1]).all() and 2 * np.count_nonzero(x[1:] != x[:-1]) < len(x) - 2):
            return column, x
    first = table.layout.valued[0]
    if first in free and not likely:
        steps = np.diff(x := table.numbers(first, blanks))
        even = len(steps) > 1 and np.allclose(steps, steps[0], rtol=0.02, atol=0)
        if ((steps > 0).all() or (steps < 0).all()) and (even or not table.layout.names[first]):
            return first, x
    return None, None


def _positions(table: Table, column: int, blanks: Collection[str]) -> NDArray[Any]:
    kind = table.kind(column)
    if kind == "times":
        return dates.past_midnight(table.seconds(column, blanks))
    if kind == "dates":
        moments = table.dates(column, blanks)
    else:
        values = table.numbers(column, blanks)
        serial = dates.from_numbers(values) if _DATE.fullmatch(table.name(column)) else None
        if serial is None:
            return values
        moments = serial
    if moments.dtype == "datetime64[D]" and column + 1 in table.layout.valued:
        beside = table.kind(column + 1)
        if beside == "times":
            return dates.later(moments, table.seconds(column + 1, blanks))
    return moments


def _measurements(table: Table, x_column: int | None, blanks: Collection[str]) -> list[int]:
    numeric = [c for c in table.layout.valued if c != x_column and table.kind(c) == "numbers"]
    measured = [
        column
        for column in numeric
        if table.layout.names[column] or not any(table.layout.names) or len(numeric) == 1
        if not _only_counts(table, column, blanks)
    ]
    if not numeric:
        raise WarmerError(f"{table.path} has no column of measurements. It needs one of numbers.")
    return measured or numeric


def _only_counts(table: Table, column: int, blanks: Collection[str]) -> bool:
    """Whether a column is one more position. A depth that rises and falls is a measurement."""
    name = table.name(column)
    if not any(names.fullmatch(name) for names in _POSITIONS):
        return False
    if _COUNTER.fullmatch(name):
        return True
    steps = np.diff(table.numbers(column, blanks))
    return not ((steps > 0).any() and (steps < 0).any())
