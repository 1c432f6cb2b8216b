"""Finding the defect on a surface, for pictures that come without masks."""

import numpy as np
from PIL import Image
from scipy import ndimage

from warmer.features.picture import Mask, Pixels, load_pixels, to_grey


def find_defect(pixels: Pixels) -> Mask:
    """The region that stands out most from the surface. A clean surface gives an empty mask."""
    grey = ndimage.gaussian_filter(to_grey(load_pixels(pixels)).astype(np.float32), 1.5)
    residual = grey - ndimage.gaussian_filter(grey, 20)
    strength = np.abs(residual) / (1.4826 * np.median(np.abs(residual)) + 0.1)
    pieces, _ = ndimage.label(strength > 3)
    peak = pieces.flat[strength.argmax()]
    found = (pieces == peak) & (strength.max() > 6)
    return np.array(Image.fromarray(found).resize(pixels.shape[1::-1]))
