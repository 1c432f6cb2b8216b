"""The samples of NumPy's own files, a run at a time."""

from pathlib import Path

import numpy as np

from warmer.axes import default_axes, regions
from warmer.media.image import Image
from warmer.media.large import pieces
from warmer.media.large.spool import Spool
from warmer.media.large.stored import Stored, placeholder

_AT_ONCE = 2**22


def open_stored(path: Path) -> Stored | None:
    """The array, unless it is in Fortran's order."""
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    if not mapped.flags.c_contiguous:
        return None
    shape, dtype = mapped.shape, mapped.dtype
    image = Image(placeholder(shape, dtype), default_axes(shape) or "Q" * len(shape))
    take = pieces.Plain(path, mapped.offset, shape, dtype)
    return Stored.of(path, image, take, piece=1, chunked=False)


def write(path: Path, image: Image, samples: Spool) -> None:
    """Write the samples, which is all that the format holds."""
    header = np.lib.format.header_data_from_array_1_0(np.empty(0, samples.dtype))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": samples.shape})
        for region in regions(pieces.runs(samples.shape, [1] * len(samples.shape), _AT_ONCE)):
            file.write(samples[region].data)
