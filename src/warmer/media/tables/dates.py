"""Dates and times of day as people and spreadsheets write them."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from warmer.media.tables.numbers import BLANKS, CellError
from warmer.media.tables.packed import Packed

type Moments = NDArray[np.datetime64]

CLOCK = re.compile(r"(\d+):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?: ?([ap])m)?", re.IGNORECASE)

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"\d{4}[-/]\d\d?$|\d{4}[- ]?q[1-4]$|\d\d?/\d{4}$|\d{1,4}([-/.])\d\d?\1\d{1,4}(?![\d.,])"
    rf"|(\w+, )?(\d\d?\.?[- ]?)?{_MONTH}\.?[-, ]*\d",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)(.*)")
_QUARTER = re.compile(r"(\d{4})[- ]?q([1-4])", re.IGNORECASE)
_ZONE = re.compile(r":\d\d(\.\d+)? ?[-+Z]")
_ISO = re.compile(r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)(?:Z|([-+]\d\d:\d\d))?")
_DAY = 86_400


def is_date(cell: str) -> bool:
    """Whether a cell starts like a date."""
    return bool(_DATE.match(cell))


def to_dates(cells: Sequence[str], blanks: Collection[str] = BLANKS) -> Moments:
    """A column's dates, with NaT for ``blanks``. Those with a time zone are given in UTC."""
    if isinstance(cells, Packed) and (stamps := _stamps(cells)) is not None:
        return coarsest(stamps)
    cells = ["" if (cell := raw.strip()).casefold() in blanks else cell for raw in cells]
    if _YEAR_LAST.match(next(filter(None, cells), "")) or _YEAR_LAST.match(cells[-1]):
        cells = _with_year_first(cells)
    if not _ZONE.search("\n".join(cells)) and all(cell[4:5] == "-" for cell in cells if cell):
        with suppress(ValueError):
            return coarsest(np.array(cells, "datetime64[us]"))
    cells = _with_year_first(cells)
    moments = [_parse(index, cell) if cell else None for index, cell in enumerate(cells)]
    return coarsest(np.array(moments, "datetime64[us]"))


def to_seconds(cells: Sequence[str], blanks: Collection[str] = BLANKS) -> NDArray[np.float64]:
    """Times of day as seconds since midnight."""
    seconds = np.full(len(cells), np.nan)
    for index, cell in enumerate(map(str.strip, cells)):
        if match := CLOCK.fullmatch(cell):
            hours = int(match[1]) % 12 + 12 * (match[4] in "pP") if match[4] else int(match[1])
            rest = float((match[3] or "0").replace(",", "."))
            seconds[index] = 3600 * hours + 60 * int(match[2]) + rest
        elif cell.casefold() not in blanks:
            raise CellError(index, "that is not a time such as 14:30:05. Correct it")
    return seconds


def past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Count on where a clock that otherwise only advances starts again."""
    known = ~np.isnan(seconds)
    steps = np.diff(seconds[known], prepend=seconds[known][:1])
    if (steps[steps < 0] < -_DAY / 2).all():
        seconds = seconds.copy()
        seconds[known] += _DAY * np.cumsum(steps < 0)
    return seconds


def from_numbers(values: NDArray[np.float64]) -> Moments | None:
    """The dates that numbers under a heading such as "date" stand for, if they can be dates."""
    known = values[~np.isnan(values)]
    if ((known > 10_000) & (known < 80_000)).all():  # A spreadsheet's days, 1927 to 2119.
        return later(np.full(len(values), np.datetime64("1899-12-30")), (values * _DAY).round(3))
    if ((known > 1000_00_00) & (known < 3000_00_00)).all():
        with suppress(CellError):
            return to_dates([f"{value:.0f}" for value in values])
    return None


def later(dates: Moments, seconds: NDArray[np.float64]) -> Moments:
    """Each date plus its seconds."""
    return coarsest(dates + (seconds * 1e6).round().astype("timedelta64[us]"))


def coarsest(moments: Moments) -> Moments:
    """The same moments in days or seconds where that loses nothing, so that they print short."""
    for unit in ("D", "s", "ms"):
        coarse = moments.astype(f"datetime64[{unit}]")
        if ((coarse == moments) | np.isnat(moments)).all():
            return coarse
    return moments


def _stamps(cells: Packed) -> Moments | None:
    """The dates, if all are in one ISO form, as a logger writes them."""
    form, rows = _ISO.fullmatch(cells[0]), cells.as_rows()
    if form is None or rows is None:
        return None
    is_digit = (rows >= ord("0")) & (rows <= ord("9"))
    if not np.where(is_digit[0], is_digit, rows == rows[0]).all():
        return None
    length = form.end(1)
    try:
        moments = np.ascontiguousarray(rows[:, :length]).view(f"S{length}")[:, 0].astype("M8[us]")
    except ValueError:
        return None
    if form[2]:  # Each has its own time zone, which summer changes.
        minutes = (rows[:, [-5, -4, -2, -1]] - ord("0")) @ np.array([600, 60, 10, 1])
        moments -= (-minutes if form[2][0] == "-" else minutes).astype("m8[m]")
    return moments


def _with_year_first(cells: list[str]) -> list[str]:
    """Turn 31/01/2024 and 1/31/2024 round, by the order that the whole column shows."""
    found = {index: m.groups() for index, cell in enumerate(cells) if (m := _YEAR_LAST.match(cell))}
    day_first = any(int(parts[0]) > 12 or parts[1] == "." for parts in found.values())
    if not day_first and not any(int(parts[2]) > 12 for parts in found.values()):
        for index, parts in found.items():
            if int(parts[0]) != int(parts[2]):
                raise CellError(
                    index, "no date shows if days or months come first. Write them as 2024-01-31"
                )
    turned = list(cells)
    for index, (first, _, second, year, rest) in found.items():
        day, month = (first, second) if day_first else (second, first)
        century = "" if len(year) == 4 else "19" if year > "68" else "20"
        turned[index] = f"{century}{year}-{month:0>2}-{day:0>2}{rest}"
    return turned


def _parse(index: int, cell: str) -> datetime:
    from dateutil import parser

    if quarter := _QUARTER.fullmatch(cell):
        return datetime(int(quarter[1]), 3 * int(quarter[2]) - 2, 1)
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        try:
            # Year 1 shows that the cell had no year of its own.
            moment = parser.parse(cell, default=datetime.min)
        except ValueError, OverflowError:
            moment = datetime.min
    if moment.year == 1:
        raise CellError(index, "that is not a date with a year. Write it as 2024-01-31")
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
