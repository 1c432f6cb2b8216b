"""A Zarr store's samples by chunk, in and out."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.axes import Bands, regions
from warmer.media.formats import zarr
from warmer.media.image import Image
from warmer.media.large import pieces
from warmer.media.large.spool import Spool
from warmer.media.large.stored import Stored, placeholder

_AT_ONCE = 2**22  # Samples in one write. Zarr encodes their chunks side by side.


def open_stored(path: Path) -> Stored:
    """The array, or the finest level of an OME-Zarr image."""
    root, array = zarr.open_store(path)
    image = zarr.described(root, array, placeholder(array.shape, array.dtype))
    return Stored.of(path, image, _Chunks(path), piece=math.prod(array.chunks), chunked=True)


def write(path: Path, image: Image, samples: Spool) -> None:
    """Write what ``image`` says about its samples, and then them, in whole chunks."""
    array = zarr.create(path, image)
    for region in regions(pieces.runs(array.shape, array.shards or array.chunks, _AT_ONCE)):
        array[region] = samples[region]


@dataclass(frozen=True)
class _Chunks:
    path: Path

    def __call__(self, bands: Bands) -> NDArray[Any]:
        chosen = tuple(spans[0] if len(spans) == 1 else np.r_[*spans] for spans in bands)
        return np.asarray(zarr.open_store(self.path)[1].oindex[chosen])
