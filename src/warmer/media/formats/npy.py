"""NumPy's own files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.axes import default_axes
from warmer.media.image import Extent, Format, Image, check_size, shown_part, starting
from warmer.media.output import save_array


def _open(path: Path) -> tuple[NDArray[Any], str]:
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    return stored, default_axes(stored.shape) or "Q" * stored.ndim


def _measure(path: Path) -> Extent:
    stored, axes = _open(path)
    return Extent.of(stored.shape, axes)


def _read(path: Path, preview: int | None) -> Image:
    stored, axes = _open(path)
    stored = stored[shown_part(stored.shape, axes)] if preview else stored
    check_size(stored.size)
    return Image.from_samples(np.array(stored), axes, has_alpha=False)


def _write(path: Path, image: Image) -> None:
    save_array(path, image.samples())


FORMAT = Format((".npy",), starting(b"\x93NUMPY"), _read, _write, measure=_measure)
