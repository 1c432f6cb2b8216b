"""A cropped face as a tiny picture. Its principal axes are the eigenfaces."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.face import standard
from warmer.features.picture import Picture

_SIDE = 24


def descriptor(picture: Picture) -> NDArray[np.float32]:
    """24 × 24 grey values with mean 0 and deviation 1, flattened."""
    return standard(picture, _SIDE).ravel()


vector = descriptor
