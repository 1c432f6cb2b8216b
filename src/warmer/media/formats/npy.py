"""NumPy's own files."""

from pathlib import Path

import numpy as np

from warmer.axes import default_axes
from warmer.media.image import Format, Image, check_size, starting


def _read(path: Path, preview: int | None) -> Image:
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    check_size(stored.size)
    axes = default_axes(stored.shape) or "Q" * stored.ndim
    return Image.from_samples(np.array(stored), axes, has_alpha=False)


def _write(path: Path, image: Image) -> None:
    with path.open("wb") as file:
        np.save(file, image.samples())


FORMAT = Format((".npy",), starting(b"\x93NUMPY"), _read, _write)
