"""Compiled loops over the bytes of a long table: where its cells lie, and their numbers."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from warmer.jit import kernel

type Bytes = NDArray[np.uint8]
type Offsets = NDArray[np.signedinteger]

_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _E = b'\t\n\r "+-0e'
_REACH = 280  # Powers of ten that keep every result a normal float.
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


def _powers() -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
    """Each power of ten as its leading 64 bits, and the power of two that they stand before."""
    tens = [Fraction(10) ** power for power in range(-_REACH, _REACH + 1)]
    twos = [Fraction(2) ** int(np.frexp(float(ten))[1]) for ten in tens]
    leading = [int(ten / two * 2**64) for ten, two in zip(tens, twos, strict=True)]
    return np.array(leading, np.uint64), np.array(twos, np.float64)


_LEADING, _SCALES = _powers()


@kernel
def find_cells(data: Bytes, delimiter: int, starts: Offsets, ends: Offsets, counts: Offsets) -> int:
    """Fill in each cell's place and each line's number of cells, and return the number of all.

    ``data`` ends with a line end. A space as ``delimiter`` stands for any run of spaces and tabs.
    The result is −1 for a lone carriage return, and for quotes that do anything but enclose a whole
    cell within one line.
    """
    cell = first = line = start = quotes = 0
    spaced = delimiter == _SPACE
    other = _TAB if spaced else delimiter
    for at, byte in enumerate(data):
        if byte > _QUOTE and byte != delimiter:
            continue
        if byte == _QUOTE:
            quotes += 1
        elif byte == _RETURN and data[at + 1] != _NEWLINE:
            return -1
        elif byte == _NEWLINE or ((byte == delimiter) | (byte == other) and quotes != 1):
            end = at - (at > start and data[at - 1] == _RETURN)
            if quotes and (quotes != 2 or data[start] != _QUOTE or data[end - 1] != _QUOTE):
                return -1
            if end > start or not spaced:
                starts[cell], ends[cell] = start + quotes // 2, end - quotes // 2
                cell += 1
            start, quotes = at + 1, 0
            if byte == _NEWLINE:
                counts[line], first = cell - first, cell
                line += 1
    return cell


@kernel
def parse_numbers(
    data: Bytes, starts: Offsets, ends: Offsets, mark: int, values: NDArray[np.float64]
) -> None:
    """Give each plain number the value that ``float`` would, and leave NaN where there is doubt."""
    for cell in range(len(values)):
        values[cell] = np.nan
        at, end = np.int64(starts[cell]), np.int64(ends[cell])
        while at < end and data[at] == _SPACE:
            at += 1
        while at < end and data[end - 1] == _SPACE:
            end -= 1
        negative = data[at] == _MINUS
        at += negative | (data[at] == _PLUS)
        whole, first, point, full = np.uint64(0), at, np.int64(-1), False
        while at < end:
            digit = np.uint64(np.int64(data[np.uint64(at)]) - _ZERO)
            if digit < np.uint64(10):
                full |= bool(whole >= np.uint64(10**18))
                whole = whole * np.uint64(10) + digit
            elif data[at] == mark and point < 0:
                point = at
            else:
                break
            at += 1
        if full or at - first <= (point >= 0):
            continue
        power = 0 if point < 0 else point + 1 - at
        if at < end:
            if data[at] | 32 != _E:
                continue
            sign = -1 if data[at + 1] == _MINUS else 1
            at += 1 + ((data[at + 1] == _MINUS) | (data[at + 1] == _PLUS))
            exponent, first = 0, at
            while at < min(end, first + 4) and _ZERO <= data[at] <= _ZERO + 9:
                exponent = 10 * exponent + int(data[at]) - _ZERO
                at += 1
            if at < end or at == first:
                continue
            power += sign * exponent
        value = _nearest(whole, int(power))
        values[cell] = -value if negative else value


@kernel
def _nearest(whole: np.uint64, power: int) -> float:
    """The float nearest to ``whole × 10^power``, or NaN if 64 bits cannot tell which that is."""
    if whole == 0:
        return 0.0
    if whole < np.uint64(2**53) and abs(power) < len(_EXACT_POWERS):  # Only one step rounds.
        exact, ten = float(whole), _EXACT_POWERS[abs(power)]
        return float(exact / ten if power < 0 else exact * ten)
    if abs(power) > _REACH:
        return np.nan
    scale, leading = _SCALES[power + _REACH], _LEADING[power + _REACH]
    while whole < np.uint64(2**63):
        whole, scale = whole + whole, scale / 2
    half, low = np.uint64(32), np.uint64(2**32 - 1)
    upper = (whole >> half) * (leading >> half)
    upper += ((whole >> half) * (leading & low) >> half) + (
        (whole & low) * (leading >> half) >> half
    )
    # What was cut off adds less than 4.
    rounded = float(upper)
    return float(rounded * scale) if rounded == float(upper + np.uint64(4)) else np.nan
