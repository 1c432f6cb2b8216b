"""Haralick's statistics of grey-level co-occurrence matrices."""

import numpy as np
from numpy.typing import NDArray

from warmer.features.pairs import count_pairs
from warmer.features.picture import Picture

_LEVELS = 32
_OFFSETS = np.array([(0, 1), (1, 1), (1, 0), (1, -1)])
_FIRST, _SECOND = np.indices((_LEVELS, _LEVELS)).reshape(2, -1)
_GAP = (_FIRST - _SECOND) ** 2
_WEIGHTS = np.stack([_GAP, 1 / (1 + _GAP), _FIRST, _FIRST**2], axis=1)


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """Contrast, homogeneity, energy, entropy and correlation, ``(5, 3, 4)`` flattened.

    Each is taken from the symmetric matrix of 32 levels, at full, half and quarter size, for the
    neighbours to the east, south-east, south and south-west.
    """
    scales = zip(picture.scales, picture.near, strict=True)
    counts = np.concatenate(
        [count_pairs(grey // (256 // _LEVELS), _OFFSETS, _LEVELS, near) for grey, near in scales]
    )
    counts[~counts.any((1, 2)), 0, 0] = 1  # A mask too small to hold a pair is flat.
    shares = (counts + counts.mT).reshape(len(counts), -1) / (2 * counts.sum((1, 2))[:, None])
    contrast, homogeneity, mean, square = (shares @ _WEIGHTS).T
    energy = np.sqrt((shares**2).sum(1))
    entropy = -(shares * np.log(np.maximum(shares, 1e-12))).sum(1)
    correlation = 1 - contrast / np.maximum(2 * (square - mean**2), 1e-12)
    return np.concatenate([contrast, homogeneity, energy, entropy, correlation])


def vector(picture: Picture) -> NDArray[np.floating]:
    """The same statistics, each on a logarithmic scale, so that none drowns the others."""
    contrast, homogeneity, energy, entropy, correlation = descriptor(picture).reshape(5, -1)
    logs = np.log([contrast + 0.01, homogeneity, energy, 1.001 - correlation])
    return np.append(logs, entropy / 2)
