"""A picture in the forms that descriptors share, so that each form is made once."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from warmer.features.cutout import Region

type Pixels = NDArray[np.uint8]
type Mask = NDArray[np.bool_]
type ImageSource = str | PathLike[str] | ArrayLike

# Collections reduce pictures to this many pixels a side, which bounds the cost of each.
WORKING_SIDE = 512
# Smaller pictures are enlarged, so that every window and offset fits at every scale.
SHORTEST_SIDE = 16


@dataclass(frozen=True)
class Picture:
    """Contiguous 8-bit pixels: a whole picture, or the part of one that a mask cuts out."""

    rgb: Pixels
    """``(H, W, 3)``."""
    scales: tuple[Pixels, Pixels, Pixels]
    """The grey picture ⌊(R + G + B) / 3⌋ at full, half and quarter size."""
    is_grey: bool
    """Whether all three channels are equal, as in most inspection images. Colour is quick then."""
    region: Region | None = None

    @cached_property
    def grey_counts(self) -> NDArray[np.intp]:
        """How many pixels within the mask have each of the 256 grey values."""
        return np.bincount(self.inside(self.grey).ravel(), minlength=256)

    @property
    def grey(self) -> Pixels:
        """``(H, W)``."""
        return self.scales[0]

    @property
    def near(self) -> tuple[Mask | None, ...]:
        """For each of ``scales``, the pixels in or beside the mask. ``None`` stands for all."""
        if self.region is None:
            return (None,) * len(self.scales)
        half = _halve(self.region.near.view(np.uint8) * np.uint8(255))
        return self.region.near, half > 0, _halve(half) > 0

    def inside(self, values: Pixels) -> Pixels:
        """Of ``(H, W, ...)`` values, those within the mask, as one row of pixels or as they are."""
        return values if self.region is None else values[self.region.mask][None]

    @classmethod
    def of(cls, pixels: Pixels, mask: Mask | None = None, *, longest: int | None = None) -> Self:
        """Prepare ``(H, W)`` or ``(H, W, 3)`` pixels, at most ``longest`` a side.

        A mask cuts before the picture is reduced, so a small defect keeps its detail. An empty mask
        leaves the picture whole.
        """
        region = None
        if mask is not None and mask.any():
            from warmer.features.cutout import cut

            pixels, region = cut(pixels, mask, longest)
        elif longest is not None and max(pixels.shape[:2]) > longest:
            pixels = load_pixels(pixels, longest=longest)
        for axis, side in enumerate(pixels.shape[:2]):
            if side < SHORTEST_SIDE:
                pixels = pixels.repeat(-(-SHORTEST_SIDE // side), axis)
        # Always a fresh copy: Numba would compile anew for read-only or strided arrays.
        rgb = np.stack([pixels] * 3, axis=-1) if pixels.ndim == 2 else np.array(pixels, order="C")
        grey = rgb[..., 0].copy()
        is_grey = pixels.ndim == 2 or all(np.array_equal(grey, rgb[..., c]) for c in (1, 2))
        grey = grey if is_grey else to_grey(rgb)
        half = _halve(grey)
        return cls(rgb, (grey, half, _halve(half)), is_grey, region)


def load_pixels(image: ImageSource, *, longest: int | None = WORKING_SIDE) -> Pixels:
    """A file or an array as a person would see it, ``(H, W)`` or ``(H, W, 3)``."""
    # A search among a collection's own items should not wait for the image libraries.
    from warmer.media.pictures import as_picture, read_picture

    if isinstance(image, str | PathLike):
        return read_picture(Path(image), longest=longest)
    return as_picture(np.asarray(image), longest=longest)


def to_grey(pixels: Pixels) -> Pixels:
    """A new ``(H, W)`` array."""
    if pixels.ndim == 2:
        return np.array(pixels, order="C")
    total = pixels[..., 0].astype(np.uint16) + pixels[..., 1] + pixels[..., 2]
    return np.asarray(total // 3, np.uint8, order="C")


def _halve(grey: Pixels) -> Pixels:
    rows = grey[:-1:2].astype(np.uint16) + grey[1::2]
    return np.asarray((rows[:, :-1:2] + rows[:, 1::2] + 2) // 4, np.uint8)
