"""The histogram of grey values."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.picture import Picture


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """The share of pixels at each of the 256 grey values."""
    return np.asarray(picture.grey_counts / picture.grey_counts.sum())


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the shares in 32 bins, wide enough to forgive a slight change of light."""
    return np.asarray(np.sqrt(descriptor(picture).reshape(32, -1).sum(1)))
