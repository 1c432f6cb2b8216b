"""How a picture is put together: which segments of what size and shape lie where.

Regions forget their place, so that a box finds its like anywhere. This keeps it. The vector is a
mean of random Fourier features over the segments, so the dot product of two pictures tells how well
their segments match up, with no need to pair them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from warmer.analysis.segments.scales import Scale
from warmer.features.picture import Picture
from warmer.features.segments import survey

_SIDE = 96
_SCALES = Scale(0.7, fewest=45), Scale(2, fewest=15)
# How far segments may differ and still match: across, down, in size, in elongation and in colour.
_TOLERANCES = np.array([0.1, 0.1, 1, 1.5, 0.7, 0.6, 0.6])
# Multiples of irrational numbers are spread more evenly than random ones, and never change.
_EVEN = np.outer(np.sqrt([2, 3, 5, 7, 11, 13, 17]), np.arange(1, 161)) % 1
_FREQUENCIES = ndtri(_EVEN) / _TOLERANCES[:, None]


def descriptor(picture: Picture) -> NDArray[np.float32]:
    """320 numbers. Segments count more if they are central, large and of a colour of their own."""
    said = survey(picture.rgb, _SIDE, _SCALES)[1]
    across, down, size, scatter = said["across"], said["down"], said["size"], said["scatter"]
    places = np.column_stack([across, down, size, said["shape"][:, 0], said["colour"]])
    phases = (places @ _FREQUENCIES).astype(np.float32)
    weights = np.exp(-16 * (across**2 + (down - 0.5) ** 2) + 0.3 * (size - scatter.clip(-9)))
    waves = np.hstack([np.cos(phases), np.sin(phases)])
    return np.asarray(weights @ waves / weights.sum(), np.float32)


def vector(picture: Picture) -> NDArray[np.floating]:
    """The same."""
    return descriptor(picture)
