"""Data of any size that are read in parts, and the part of them that a filter is tuned on.

Arrays in memory are sampled in the same way, so both get the very same filter.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from warmer.analysis import tiles
from warmer.analysis.layout import Layout
from warmer.axes import Bands, regions
from warmer.diffusion.geometry import Frame, Geometry

_BUDGET = 2**24  # Values of one channel. Tuning itself looks closely at a small share of them.
# By the number of dimensions. The sides are multiples of those of the tiles that tuning draws, so
# none of these straddles two patches.
_PATCH = {1: (2**15,), 2: (256, 256), 3: (25, 100, 100)}
_MOST_SPANS = 512
_EXCERPT = {1: (2**16,), 2: (1024, 1024), 3: (8, 384, 384)}


@dataclass(frozen=True, eq=False)
class Source:
    """An array's shape and geometry, the type of its results, and what reads any of its bands."""

    shape: tuple[int, ...]
    geometry: Geometry
    real: type[np.floating]
    read: Callable[[Bands], ArrayLike]

    @cached_property
    def space(self) -> list[int]:
        """The axes of the array that are filtered along."""
        return self.geometry.filtered_axes(self.shape)

    def length(self, letter: str) -> int:
        """The length of an axis, or 1 if there is none such."""
        return dict(zip(self.geometry.axes, self.shape, strict=True)).get(letter, 1)

    def sample(self, channel: int) -> list[Frame]:
        """One channel's frames: whole, or else as mosaics of evenly spread patches."""
        wanted = {"C": [slice(channel, channel + 1)]}
        if math.prod(self.shape) <= _BUDGET * self.length("C") or self.geometry.x is not None:
            return self._layout(wanted).channels[0]
        letters = "T" + "".join(self.geometry.axes[axis] for axis in self.space)
        lengths = list(map(self.length, letters))
        sides = list(map(min, lengths, (1, *_PATCH[len(self.space)]), strict=True))
        budget = _BUDGET // self.length("S")
        spread = _spread(lengths, sides, budget)
        layout = self._layout(wanted | dict(zip(letters, spread, strict=True)))
        # A small specimen on a blank ground may lie between the patches.
        rest = regions(tiles.halving(lengths, [0, *sides[1:]], budget))
        while is_blank(layout.data) and (region := next(rest, None)):
            layout = self._layout(wanted | {a: [s] for a, s in zip(letters, region, strict=True)})
        return layout.channels[0]

    def middle(self) -> Layout:
        """The middle of the data at their middle time, about as much as a figure can show."""
        letters = [self.geometry.axes[axis] for axis in self.space]
        sides = {"T": 1} | dict(zip(letters, _EXCERPT[len(letters)], strict=True))
        starts = {a: max(self.length(a) - side, 0) // 2 for a, side in sides.items()}
        return self._layout(
            {a: [slice(at, min(at + sides[a], self.length(a)))] for a, at in starts.items()}
        )

    def _layout(self, chosen: dict[str, list[slice]]) -> Layout:
        bands = [chosen.get(a, [slice(0, self.length(a))]) for a in self.geometry.axes]
        return Layout.of(self.read(bands), self.geometry)


def select(array: Any, bands: Bands) -> Any:
    """The bands of a NumPy or Dask array."""
    array = array[tuple(slice(spans[0].start, spans[-1].stop) for spans in bands)]
    for axis, spans in enumerate(bands):
        if len(spans) > 1:
            before, first = (slice(None),) * axis, spans[0].start
            parts = [array[*before, span.start - first : span.stop - first] for span in spans]
            array = np.concatenate(parts, axis)
    return array


def is_blank(values: Any) -> bool:
    """Whether all known values are equal."""
    return not np.fmin.reduce(values, None) < np.fmax.reduce(values, None)


def _spread(lengths: Sequence[int], sides: Sequence[int], budget: int) -> list[list[slice]]:
    """Along each axis, as many evenly spread spans of its side as the budget allows."""
    places = [length // side for length, side in zip(lengths, sides, strict=True)]
    counts = [min(count, _MOST_SPANS) for count in places]
    while math.prod(counts) * math.prod(sides) > budget and max(counts) > 1:
        counts[counts.index(max(counts))] -= 1
    spans = []
    for side, room, count in zip(sides, places, counts, strict=True):
        middles = [(2 * number + 1) * room // (2 * count) for number in range(count)]
        spans.append([slice(place * side, (place + 1) * side) for place in middles])
    return spans
