"""Masks as people draw and save them."""

from os import PathLike
from pathlib import Path

import numpy as np

from warmer.errors import WarmerError
from warmer.features.picture import ImageSource, Mask, Pixels, load_pixels

AUTO = "auto"
"""In place of a mask: find the defect."""
# Whole numbers that stay below this are taken for labels, all of which count, and not for shades.
_LABELS = 64


def load_masked(image: ImageSource, mask: ImageSource | None) -> tuple[Pixels, Mask | None]:
    """A picture with its mask at their full size, or a picture without one at the working size."""
    if mask is None:
        return load_pixels(image), None
    pixels = load_pixels(image, longest=None)
    return pixels, load_mask(mask, pixels)


def load_mask(source: ImageSource, pixels: Pixels) -> Mask:
    """The ``(H, W)`` mask for ``pixels``, from a file, an array or :data:`AUTO`.

    What is bright, or opaque in a mask with transparency, is inside. A soft edge is cut at half.
    """
    from warmer.media.formats import read_image

    if isinstance(source, str) and source == AUTO:
        from warmer.features.defects import find_defect

        return find_defect(pixels)
    if isinstance(source, str | PathLike):
        name, image = f"The mask {source}", read_image(Path(source)).shown()
        values = image.alpha if image.alpha is not None and np.ptp(image.alpha) else image.values
    else:
        name, values = "The mask", np.asarray(source)
    if values.shape[2:] in ((1,), (3,), (4,)):
        values = values[..., :3].max(2)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise WarmerError(f"{name} is no single picture. Give one of numbers, shaped (H, W).")
    if values.shape != pixels.shape[:2]:
        raise WarmerError(
            f"{name} is {values.shape[1]} × {values.shape[0]} pixels, but its image is "
            f"{pixels.shape[1]} × {pixels.shape[0]}. Save it at the image's size."
        )
    values = np.nan_to_num(values)
    top = values.max(initial=0)
    return np.asarray(values > (0 if values.dtype.kind != "f" and top < _LABELS else top / 2))
