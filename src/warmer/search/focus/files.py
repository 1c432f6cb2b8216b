"""A heatmap as a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.media.formats import check_writable, write_image
from warmer.media.image import Image
from warmer.media.output import check_outputs

_OF_FLOATS = ".tif", ".tiff", ".npy"


def check_target(
    path: Path, collection: Collection, *, inputs: Sequence[Path], beside: Path | None, force: bool
) -> None:
    """Refuse, before any work is done, a name that cannot be written or would replace a picture."""
    check_outputs([path, beside], inputs=[path] if collection.id_of(path) else inputs, force=force)
    check_writable(path, _image(path, np.zeros((2, 2), np.float32)))


def write_heatmap(path: Path, heat: NDArray[np.float32]) -> None:
    """Write floats where the format holds them, and otherwise grey levels."""
    write_image(path, _image(path, heat))


def _image(path: Path, heat: NDArray[np.float32]) -> Image:
    as_floats = path.suffix.lower() in _OF_FLOATS
    return Image(heat if as_floats else np.rint(255 * heat).astype(np.uint8), "YX")
