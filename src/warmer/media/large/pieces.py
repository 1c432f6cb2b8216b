"""Reads any part of an array that is kept in pieces, one piece in memory at a time."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warmer.axes import Bands, Cuts, Region, region_of

type Take = Callable[[Bands], NDArray[Any]]
"""Reads stored samples. It holds no open file, so it may be sent to another machine."""

_RUN = 2**20  # Samples of a plain file that are mapped at once.


def gather(
    bands: Bands, cuts: Cuts, dtype: DTypeLike, load: Callable[[tuple[int, ...]], NDArray[Any]]
) -> NDArray[Any]:
    """The ``bands`` of an array, given a function that loads each piece by its index."""
    whole = np.empty([sum(span.stop - span.start for span in spans) for spans in bands], dtype)
    for index, parts in overlaps(bands, cuts):
        piece = load(index)
        for source, target in parts:
            whole[target] = piece[source]
    return whole


def overlaps(
    bands: Bands, cuts: Cuts
) -> Iterator[tuple[tuple[int, ...], list[tuple[Region, ...]]]]:
    """Each piece that the bands touch, with where its parts lie in it and in the joined bands."""
    touched = list(map(_along_axis, bands, cuts, strict=True))
    for index in product(*touched):
        parts = product(*(along[number] for along, number in zip(touched, index, strict=True)))
        yield index, [tuple(zip(*part, strict=True)) for part in parts]


def regular(shape: Sequence[int], sides: Sequence[int]) -> Cuts:
    """Pieces of one size, of which the last along each axis may be smaller."""
    return [[*range(0, length, side), length] for length, side in zip(shape, sides, strict=True)]


def runs(shape: Sequence[int], unit: Sequence[int], volume: int) -> Cuts:
    """Pieces of whole ``unit``s and about ``volume`` samples, which follow the stored order."""
    sides = np.minimum(unit, shape).tolist()
    for axis in reversed(range(len(shape))):
        sides[axis] = min(sides[axis] * max(volume // int(np.prod(sides)), 1), shape[axis])
    return regular(shape, sides)


@dataclass(frozen=True)
class Plain:
    """Samples that lie uncompressed and in order in a file."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __call__(self, bands: Bands) -> NDArray[Any]:
        cuts = runs(self.shape, [1] * len(self.shape), _RUN)

        def load(index: tuple[int, ...]) -> NDArray[Any]:
            # Mapped anew for each piece, since all that a map has touched counts as our memory.
            mapped = np.memmap(self.path, self.dtype, "r", self.offset, self.shape)
            return mapped[region_of(index, cuts)]

        return gather(bands, cuts, self.dtype.newbyteorder("="), load)


def _along_axis(spans: Sequence[slice], cuts: Sequence[int]) -> dict[int, list[Region]]:
    touched: dict[int, list[Region]] = {}
    done = 0
    for span in spans:
        for number in range(bisect_right(cuts, span.start) - 1, bisect_right(cuts, span.stop - 1)):
            start, stop = max(span.start, cuts[number]), min(span.stop, cuts[number + 1])
            inside = slice(start - cuts[number], stop - cuts[number])
            touched.setdefault(number, []).append(
                (inside, slice(done, done := done + stop - start))
            )
    return touched
