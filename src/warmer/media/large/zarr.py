"""A Zarr store's samples by chunk, in and out."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from warmer.axes import Bands, Cuts, region_of, regions
from warmer.media.formats import zarr
from warmer.media.image import Image
from warmer.media.large import pieces
from warmer.media.large.spool import Spool
from warmer.media.large.stored import Stored, placeholder


def open_stored(path: Path) -> Stored:
    """The array, or the finest level of an OME-Zarr image."""
    root, array = zarr.open_store(path)
    image = zarr.described(root, array, placeholder(array.shape, array.dtype))
    return Stored.of(path, image, _Chunks(path), piece=math.prod(array.chunks), chunked=True)


def write(path: Path, image: Image, samples: Spool) -> None:
    """Write what ``image`` says about its samples, and then them, in whole chunks."""
    array = zarr.create(path, image)
    for region in regions(_groups(array.shape, array.shards or array.chunks)):
        array[region] = samples[region]


@dataclass(frozen=True)
class _Chunks:
    path: Path

    def __call__(self, bands: Bands) -> NDArray[Any]:
        _, array = zarr.open_store(self.path)
        cuts, dtype = _groups(array.shape, array.chunks), array.dtype.newbyteorder("=")
        return pieces.gather(bands, cuts, dtype, lambda index: array[region_of(index, cuts)])


def _groups(shape: tuple[int, ...], chunks: tuple[int, ...]) -> Cuts:
    """Large chunks one by one, since Zarr would hold ten at once, and small ones together."""
    return pieces.runs(shape, chunks, 2**18)
