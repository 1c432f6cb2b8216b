"""The cells of a long table as places in its bytes. A string for each would take far longer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from warmer import parallel

SHORTEST = 2**19
"""The length of text from which loading compiled code pays."""

_BATCH = 2**14


@dataclass(frozen=True, eq=False)
class Packed(Sequence[str]):
    """Cells that lie in UTF-8 ``data``, which ends with a line end. No cell holds one."""

    data: NDArray[np.uint8]
    starts: NDArray[np.signedinteger]
    ends: NDArray[np.signedinteger]

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> Packed: ...
    def __getitem__(self, index: int | slice | NDArray[Any]) -> str | Packed:
        if isinstance(index, slice | np.ndarray):
            return Packed(self.data, self.starts[index], self.ends[index])
        return self.data[self.starts[index] : self.ends[index]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), _BATCH):
            batch = self[first : first + _BATCH]
            lengths = batch.ends - batch.starts + 1
            stops = np.cumsum(lengths)
            joined = self.data[np.arange(stops[-1]) + np.repeat(batch.ends + 1 - stops, lengths)]
            joined[stops - 1] = ord("\n")
            yield from joined[:-1].tobytes().decode().split("\n")

    def end_in_digits(self) -> NDArray[np.bool_]:
        """Which cells do."""
        last = self.data[self.ends - 1]
        return (self.ends > self.starts) & (last >= ord("0")) & (last <= ord("9"))

    def numbers(self, decimal: str) -> NDArray[np.float64]:
        """The plain numbers, with NaN for every cell that needs a closer look."""
        from warmer.media.tables.scanning import parse_numbers

        values = np.empty(len(self))

        def parse(start: int, stop: int) -> None:
            for first in range(start, stop, _BATCH):
                rows = slice(first, min(first + _BATCH, stop))
                places = self.starts[rows].copy(), self.ends[rows].copy()  # One layout to compile.
                parse_numbers(self.data, *places, ord(decimal), values[rows])

        parallel.split(parse, len(self), grain=2**16)
        return values

    def as_rows(self) -> NDArray[np.uint8] | None:
        """``(cells, bytes)``, if all cells are equally long."""
        lengths = self.ends - self.starts
        if not lengths.size or np.ptp(lengths) or not lengths[0]:
            return None
        windows = np.lib.stride_tricks.sliding_window_view(self.data, int(lengths[0]))
        return np.asarray(windows[self.starts])

    def columns(self, counts: NDArray[np.signedinteger]) -> list[Packed]:
        """Arrange the cells of rows that have so many each. Short rows get empty ones."""
        width = int(counts.max())
        if counts.min() == width:
            return [self[column::width] for column in range(width)]
        firsts, columns = np.cumsum(counts) - counts, []
        for column in range(width):
            cells = self[np.minimum(firsts + column, len(self) - 1)]
            np.copyto(cells.ends, cells.starts, where=counts <= column)
            columns.append(cells)
        return columns


def split(text: bytes, delimiter: str) -> tuple[Packed, NDArray[np.signedinteger]] | None:
    """All cells, and each line's number of them. ``None`` if the text is short or needs care.

    The text is UTF-8 and ends with a line end. A space as ``delimiter`` stands for any run of
    spaces and tabs.
    """
    if len(text) < SHORTEST or not delimiter.isascii():
        return None
    from warmer.media.tables.scanning import find_cells

    data = np.frombuffer(text, np.uint8)
    lines = _count(data, "\n")
    marks = _count(data, " \t" if delimiter == " " else delimiter)
    offset: type[np.signedinteger] = np.int32 if len(data) < 2**31 else np.int64
    starts, ends = np.empty((2, lines + marks), offset)
    counts = np.empty(lines, offset)
    count = find_cells(data, ord(delimiter), starts, ends, counts)
    return None if count <= 0 else (Packed(data, starts[:count], ends[:count]), counts)


def _count(data: NDArray[np.uint8], marks: str) -> int:
    """Block by block, which stays in the processor's cache."""
    blocks = np.array_split(data, len(data) // 2**17 + 1)
    return sum(int(np.count_nonzero(block == mark)) for block in blocks for mark in marks.encode())
