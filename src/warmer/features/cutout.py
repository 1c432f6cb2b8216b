"""Cutting a defect out of its picture."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter

from warmer.features.picture import SHORTEST_SIDE, Mask, Pixels

# A defect's edge is part of its look, so edge and texture features see this far beyond the mask.
_RIM = 2


@dataclass(frozen=True)
class Region:
    """The mask of a cut-out picture, and where that lay."""

    mask: Mask
    """``(H, W)``, like the cut-out."""
    near: Mask
    """The mask with its rim."""
    box: tuple[int, int, int, int]
    """The mask's left, top, right and bottom in the whole picture."""
    frame: tuple[int, int]
    """The whole picture's width and height."""


def cut(pixels: Pixels, mask: Mask, longest: int | None) -> tuple[Pixels, Region]:
    """The box around a mask that is not empty. Nothing beyond its rim is left to be seen."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    left, top, right, bottom = (
        int(columns[0]),
        int(rows[0]),
        int(columns[-1]) + 1,
        int(rows[-1]) + 1,
    )
    frame = mask.shape[1], mask.shape[0]
    window = np.s_[max(top - _RIM, 0) : bottom + _RIM, max(left - _RIM, 0) : right + _RIM]
    pixels, mask = pixels[window].copy(), mask[window]
    near = _with_rim(mask)
    rim = near & ~mask
    backdrop = np.rint(pixels[rim if rim.any() else mask].mean(0)).astype(np.uint8)
    pixels[~near] = backdrop

    if longest is not None and (scale := longest / max(mask.shape)) < 1:
        size = max(1, round(mask.shape[1] * scale)), max(1, round(mask.shape[0] * scale))
        pixels = np.asarray(Image.fromarray(pixels).resize(size))
        # Any share of a pixel counts, so that a hairline survives.
        mask = (
            np.asarray(Image.fromarray(mask.astype(np.float32)).resize(size, Image.Resampling.BOX))
            > 0
        )
        near = _with_rim(mask)
    lacking = [max(SHORTEST_SIDE - side, 0) for side in mask.shape]
    if any(lacking):
        margins = [(lack // 2, lack - lack // 2) for lack in lacking]
        inner = np.pad(np.ones_like(mask), margins)
        padded = np.full(inner.shape + pixels.shape[2:], backdrop)
        padded[inner] = pixels.reshape(-1, *pixels.shape[2:])
        pixels, mask, near = padded, np.pad(mask, margins), np.pad(near, margins)
    return pixels, Region(mask, near, (left, top, right, bottom), frame)


def _with_rim(mask: Mask) -> Mask:
    return np.asarray(maximum_filter(mask, 2 * _RIM + 1), bool)
