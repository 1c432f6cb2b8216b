"""A picture in the forms that descriptors share, so that each form is made once."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]

# Collections reduce pictures to this many pixels a side, which bounds the cost of each.
WORKING_SIDE = 512
# Smaller pictures are enlarged, so that every window and offset fits at every scale.
_SHORTEST_SIDE = 16


@dataclass(frozen=True)
class Picture:
    """Contiguous 8-bit pixels."""

    rgb: Pixels
    """``(H, W, 3)``."""
    scales: tuple[Pixels, Pixels, Pixels]
    """The grey picture ⌊(R + G + B) / 3⌋ at full, half and quarter size."""

    @property
    def grey(self) -> Pixels:
        """``(H, W)``."""
        return self.scales[0]

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        """Prepare ``(H, W)`` or ``(H, W, 3)`` pixels."""
        for axis, side in enumerate(pixels.shape[:2]):
            if side < _SHORTEST_SIDE:
                pixels = pixels.repeat(-(-_SHORTEST_SIDE // side), axis)
        # Always a fresh copy: Numba would compile anew for read-only or strided arrays.
        if pixels.ndim == 2:
            grey = np.array(pixels, order="C")
            rgb = np.stack([grey] * 3, axis=-1)
        else:
            rgb = np.array(pixels, order="C")
            grey = ((rgb[..., 0].astype(np.uint16) + rgb[..., 1] + rgb[..., 2]) // 3).astype("u1")
        half = _halve(grey)
        return cls(rgb, (grey, half, _halve(half)))


def load_pixels(
    image: str | PathLike[str] | ArrayLike, *, longest: int | None = WORKING_SIDE
) -> Pixels:
    """A file or an array as a person would see it, ``(H, W)`` or ``(H, W, 3)``."""
    # A search among a collection's own items should not wait for the image libraries.
    from warmer.media.pictures import as_picture, read_picture

    if isinstance(image, str | PathLike):
        return read_picture(Path(image), longest=longest)
    return as_picture(np.asarray(image), longest=longest)


def _halve(grey: Pixels) -> Pixels:
    rows = grey[:-1:2].astype(np.uint16) + grey[1::2]
    return np.asarray((rows[:, :-1:2] + rows[:, 1::2] + 2) // 4, np.uint8)
