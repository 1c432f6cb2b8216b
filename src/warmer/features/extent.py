"""What cutting a defect out would lose: its size, its place, and how it stands out."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.picture import Picture


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """Width, height and root of the area, the gaps to the nearest side and end, and the contrast.

    Lengths are in pixels. The contrast is the mean grey value inside the mask over that of its rim.
    With no mask, the defect is the whole picture.
    """
    region = picture.region
    if region is None:
        height, width = picture.grey.shape
        return np.array([width, height, np.sqrt(width * height), 0, 0, 1])
    left, top, right, bottom = region.box
    width, height = right - left, bottom - top
    filled = region.mask.sum() / (region.mask.any(0).sum() * region.mask.any(1).sum())
    gaps = min(left, region.frame[0] - right), min(top, region.frame[1] - bottom)
    inside, rim = picture.grey[region.mask], picture.grey[region.near & ~region.mask]
    contrast = (inside.mean() + 1) / (rim.mean() + 1) if rim.size else 1
    return np.array([width, height, np.sqrt(width * height * filled), *gaps, contrast])


def vector(picture: Picture) -> NDArray[np.floating]:
    """Logarithms of the same, with the two gaps as the lesser one."""
    *sizes, across, down, contrast = descriptor(picture)
    return np.log([*sizes, np.sqrt(4 + min(across, down)), contrast**2])
