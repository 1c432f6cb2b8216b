"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from warmer.media.tables.packed import Packed

PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)

BLANKS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#nv"}
)
"""What a cell without a value says, in lower case."""

UNIT = re.compile(
    r"\S*[/%°²³Ωµ^]\S*|[kmcun]?(?:m|g|s|v|a|w|wh|pa|hz|l|bar)|ft|in|min|h|sec|deg ?[cfk]?|[ck]"
    r"|g?api|cps|ohm\.?m?|pp[mb]|psi|rpm|db|usd|eur|counts?|days?",
    re.IGNORECASE,
)
"""The units that are known without brackets around them."""

_WITH_UNIT = re.compile(rf"(.*\d)(\s(?:{UNIT.pattern}))\s*", re.IGNORECASE)

# A mark is decimal for certain if it cannot be one between thousands, and the other way round.
_TELLS = {
    mark: re.compile(
        rf"[{mark}](?<![{mark}]\d\d\d[{mark}])(?!\d\d\d(?!\d))\d|(?<!\d)0[{mark}]\d"
        rf"|\d{{4}}[{mark}]\d|[{other} ']\d\d\d[{mark}]\d|[{other}]\d\d\d[{other}]\d\d\d"
    )
    for mark, other in (".,", ",.")
}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} ']\d\d\d)+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class CellError(ValueError):
    """A cell that cannot be read. ``index`` is its place in its column."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def to_number(cell: str, decimal: str) -> float | None:
    """The number in a cell, if there is one."""
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-").replace("’", "'")
    text = text.removesuffix("%").strip("$€£¥ ")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    elif decimal == "," and "." in text:
        return None
    text = text.replace(decimal, ".")
    return float(text) if PLAIN_NUMBER.fullmatch(text) else None


def is_number(cell: str) -> bool:
    """Whether a cell holds a number with either decimal mark, and perhaps a unit."""
    if PLAIN_NUMBER.fullmatch(cell):
        return True
    cell = match[1] if (match := _WITH_UNIT.fullmatch(cell)) else cell
    return any(to_number(cell, mark) is not None for mark in ".,")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of those numbers show which leave no doubt."""
    text = "\n".join(cells)
    counts = {mark: len(tell.findall(text)) for mark, tell in _TELLS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def to_numbers(
    cells: Sequence[str], decimal: str | None, blanks: Collection[str] = BLANKS
) -> NDArray[np.float64]:
    """A column's numbers, with NaN for ``blanks``.

    ``decimal`` is the mark to assume where the column's own cells leave a doubt.
    """
    if isinstance(cells, Packed):
        mark = decimal_mark(_sample(cells)) or decimal or "."
        if (values := _packed_numbers(cells, mark, blanks)) is not None:
            return values
        cells = list(cells)
    if match := _WITH_UNIT.fullmatch(next(filter(is_number, cells), "")):
        # Only this unit is taken off, so that a cell in another one is refused.
        cells = [cell.rstrip().removesuffix(match[2]) for cell in cells]
    text = "\n".join(cells)
    may_be_comma = "," in text or decimal == ","
    decimal = (decimal_mark(_sample(cells)) or decimal) if may_be_comma else "."
    if decimal is None:
        index = next(index for index, cell in enumerate(cells) if "," in cell)
        if is_number(cells[index]):
            raise CellError(
                index,
                "its comma could mark decimals or thousands. Save the numbers with decimal points",
            )
    plain = cells
    if decimal == ",":  # A point must fail here, to be looked at closely below.
        plain = [cell.replace(".", "x").replace(",", ".") for cell in cells]
    with suppress(ValueError):
        values = np.fromiter(map(float, plain), np.float64, len(plain))
        if not np.isinf(values).any() and "_" not in text:
            return values

    values = np.empty(len(cells))
    for index, cell in enumerate(plain):
        value = float(cell) if PLAIN_NUMBER.fullmatch(cell) else None
        if value is None and cells[index].strip().casefold() in blanks:
            value = np.nan
        elif value is None:
            value = to_number(cells[index], decimal or ".")
        if value is None or value in (np.inf, -np.inf):
            raise CellError(
                index, "that is not a finite number. Correct it, or name it with --missing"
            )
        values[index] = value
    return values


def _sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: len(cells) // 2000 + 1]


def _packed_numbers(
    cells: Packed, decimal: str, blanks: Collection[str]
) -> NDArray[np.float64] | None:
    """The numbers, if every cell is blank or a plain number with this mark."""
    values = cells.numbers(decimal)
    doubtful = np.flatnonzero(np.isnan(values))
    if "" in blanks:
        doubtful = doubtful[cells.ends[doubtful] > cells.starts[doubtful]]
    for index, cell in zip(doubtful.tolist(), map(str.strip, cells[doubtful]), strict=True):
        plain = cell if decimal == "." else cell.replace(".", "x").replace(",", ".")
        if PLAIN_NUMBER.fullmatch(plain):
            values[index] = float(plain)
        elif cell.casefold() not in blanks:
            return None
    return None if np.isinf(values).any() else values


def to_text(values: NDArray[np.floating], decimal: str = ".", *, digits: int = 6) -> list[str]:
    """Numbers with ``digits`` beyond those that they all share. NaN is an empty cell."""
    known = values[~np.isnan(values)].astype(np.float64)
    spread = known.std() if known.size else 0
    digits = min(digits + int(np.log10(np.abs(known).max() / spread + 1)), 17) if spread else 10
    text = f"%.{digits}g\n" * len(values) % tuple(values.tolist())
    return text.replace("nan", "").replace(".", decimal).split("\n")[:-1]
