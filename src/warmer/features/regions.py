"""The regions of a picture: nested segments, and patches around interest points.

A region is described by what lies in its box, and not by where that is or how large. So a box that
a user draws is a region like any other, and finds its like anywhere in a picture.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer.features.patches import describe_boxes
from warmer.features.picture import Picture, Pixels
from warmer.features.proposals import propose

_WHOLE = np.array([[0.0, 0.0, 1.0, 1.0]])


def find(pixels: Pixels) -> tuple[list[str], NDArray[np.float64], NDArray[np.float32]]:
    """The names, ``(k, 4)`` boxes and ``(k, d)`` vectors of about twenty regions.

    A box is ``(left, top, right, bottom)``, in fractions of the picture's width and height.
    """
    image = Image.fromarray(pixels).convert("RGB")
    names, boxes = propose(image)
    return names, boxes, describe_boxes(image, boxes)


def descriptor(picture: Picture) -> NDArray[np.float32]:
    """The whole picture as one region."""
    return np.ravel(describe_boxes(Image.fromarray(picture.rgb), _WHOLE))


def vector(picture: Picture) -> NDArray[np.floating]:
    """The same."""
    return descriptor(picture)
