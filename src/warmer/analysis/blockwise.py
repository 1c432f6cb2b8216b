"""Filters data of any size in blocks, each with a margin around it that is then cut away.

The blocks depend only on the data's shape, so the result is the same wherever they are filtered.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from warmer import parallel, progress
from warmer.analysis import error_bars, tiles
from warmer.analysis.denoised import Denoised
from warmer.analysis.layout import Layout
from warmer.analysis.sampling import Source, is_blank
from warmer.analysis.settings import Settings
from warmer.axes import Cuts, Region, region_of
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Geometry

# By the number of dimensions. What lies further off than the margin hardly moves a value.
_MARGIN = {1: 4096, 2: 32, 3: 16}
_SMALLEST = {1: 2**18, 2: 2**18, 3: 2**20}  # Below this many samples, margins would dominate.
_LARGEST = 2**25  # Bytes of a block's result. Its thread then needs about 0.4 GB.
_ENOUGH = 16  # Data are cut into at least this many blocks, if these are not too small.


@dataclass(frozen=True, eq=False)
class Blocks:
    """Where an array is cut, and the margin that each block is given along each axis."""

    cuts: Cuts
    margins: tuple[int, ...]

    @classmethod
    def of(cls, source: Source) -> Blocks:
        """Blocks of one channel with all its colours, and of many times if frames are small."""
        axes, dimensions = source.geometry.axes, len(source.space)
        margins = [_MARGIN[dimensions] * (axis in source.space) for axis in range(len(axes))]
        if dimensions == 3:  # Slices are often far apart, and then fewer are in reach.
            depth, *rest = source.geometry.spacing
            margins[source.space[0]] = 4 * math.ceil(_MARGIN[3] / 4 * min(min(rest) / depth, 1))
        colours, channels = source.length("S"), source.length("C")
        most = _LARGEST // np.dtype(source.real).itemsize // colours
        # With hundreds of colours, even the smallest block would be too large.
        least = min(_SMALLEST[dimensions], max(most, _SMALLEST[dimensions] // 16))
        volume = max(min(math.prod(source.shape) // colours // _ENOUGH, most), least)
        lengths = [1 if a in "CS" else n for a, n in zip(axes, source.shape, strict=True)]
        cuts = tiles.halving(lengths, margins, volume)
        whole = {"C": list(range(channels + 1)), "S": [0, colours]}
        return cls([whole.get(a, along) for a, along in zip(axes, cuts, strict=True)], (*margins,))

    @property
    def count(self) -> int:
        return math.prod(len(along) - 1 for along in self.cuts)

    def widened(self, index: Sequence[int]) -> tuple[Region, Region]:
        """A block with its margins, as far as the data reach, and where it lies within that."""
        block = region_of(index, self.cuts)
        wide = tiles.widened(block, self.margins, [along[-1] for along in self.cuts])
        return wide, tiles.within(block, wide)


def filter_block(
    values: ArrayLike, block_id: Sequence[int], *, geometry: Geometry, settings: Settings, std: bool
) -> Floats:
    """A block denoised, or else its error bars, quietly and on this thread alone.

    ``block_id`` is its index, under the name by which Dask passes that.
    """
    layout = Layout.of(values, geometry)
    channel = dict(zip(geometry.axes, block_id, strict=True)).get("C", 0)
    own = Settings(settings.dimensions, settings.channels[channel : channel + 1])
    if not std and is_blank(layout.data):  # Much of a large volume is often empty.
        return layout.data.astype(layout.real)

    def work() -> Floats:
        if std:
            return error_bars.deviations(layout, own)
        return Denoised.of(layout, own).values

    with progress.watched_by(None):
        return parallel.alone(work)
