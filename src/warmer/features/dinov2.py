"""DINOv2 (Oquab et al. 2023): what a picture shows, as a network learned it without labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.features import networks
from warmer.features.picture import Picture

_SIDE = 224
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def embed(pictures: Sequence[Picture], model: str) -> NDArray[np.float32]:
    """The class tokens, ``(n, d)``."""
    network = networks.load(model, "Dinov2Model")
    return networks.run(network, pixel_values=networks.squares(pictures, _SIDE, _MEAN, _SPREAD))
