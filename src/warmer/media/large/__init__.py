"""Reads and writes images that are larger than memory, a part at a time.

A format's module here has ``open_stored(path)`` and ``write(path, image, samples)``.
"""

import math
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from warmer import limits
from warmer.axes import Cuts
from warmer.media import formats
from warmer.media.image import Image
from warmer.media.large.spool import Spool
from warmer.media.large.stored import Stored, resized, samples_shape
from warmer.media.output import whole_file

_MODULES = {".zarr": "zarr", ".tif": "tiff", ".tiff": "tiff", ".npy": "npy"}
_LARGEST_PIECE = 2**27  # With larger chunks or strips, reading parts would save no memory.


def open_stored(path: Path) -> Stored | None:
    """An image that is left in its file, or ``None`` if that can only be read whole."""
    with formats.reading(path):
        module = _module(formats.format_of(path).suffixes[0])
        stored: Stored | None = module.open_stored(path.absolute()) if module else None
        if not stored or stored.image.values.dtype.kind not in "iuf" or 0 in stored.shape:
            return None
        limits.check(math.prod(stored.shape), limits.BLOCKWISE_SAMPLES, "samples", "Split it")
    return stored if stored.piece <= _LARGEST_PIECE else None


def takes_blocks(path: Path) -> bool:
    """Whether a file of this name can be written a part at a time."""
    return path.suffix.lower() in _MODULES


def write_blocks(path: Path, cuts: Cuts, blocks: Iterator[Image]) -> None:
    """Write, whole or not at all, an image whose blocks arrive in row-major order."""
    shape = [along[-1] for along in cuts]
    blocks = chain([first := next(blocks)], blocks)
    image, module = resized(first, shape), _module(path.suffix.lower())
    del first  # It would stay in memory to the end.
    assert module is not None
    if image.alpha is not None:
        cuts = [*cuts[: image.alpha.ndim], [0, samples_shape(image, shape)[-1]]]
    # Beside the output, since the system's folder for temporary files is often in memory.
    with whole_file(path) as draft, TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        samples = (block.samples() for block in blocks)
        module.write(draft, image, Spool(samples, cuts, image.values.dtype, Path(folder)))


def _module(suffix: str) -> ModuleType | None:
    return import_module(f"{__name__}.{_MODULES[suffix]}") if suffix in _MODULES else None
