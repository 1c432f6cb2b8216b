"""Lets a writer take samples in its file's order while they arrive in blocks of another shape."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.axes import Cuts, Region, indices
from warmer.media.large.pieces import overlaps
from warmer.media.output import save_array


class Spool:
    """An array whose every sample can be read once.

    Blocks are drawn from ``blocks``, in row-major order, only as they are needed. Each waits in
    ``folder`` until all of it has been read, so memory holds one, and the disk about one layer.
    """

    def __init__(
        self, blocks: Iterable[NDArray[Any]], cuts: Cuts, dtype: np.dtype[Any], folder: Path
    ) -> None:
        self.shape = tuple(along[-1] for along in cuts)
        self.dtype = dtype
        self._cuts, self._folder = cuts, folder
        self._arrivals = zip(indices(cuts), blocks, strict=True)
        self._unread: dict[tuple[int, ...], int] = {}

    def __getitem__(self, region: Region) -> NDArray[Any]:
        whole = np.empty([span.stop - span.start for span in region], self.dtype)
        for index, [(source, target)] in overlaps([[span] for span in region], self._cuts):
            while index not in self._unread:
                arrived, block = next(self._arrivals)
                save_array(self._path(arrived), block)
                self._unread[arrived] = block.size
            whole[target] = np.load(self._path(index), mmap_mode="r")[source]
            self._unread[index] -= math.prod(span.stop - span.start for span in source)
            if not self._unread[index]:
                self._path(index).unlink()
        return whole

    def _path(self, index: Sequence[int]) -> Path:
        return self._folder / f"{'-'.join(map(str, index))}.npy"
