"""Picking the best of many scores."""

import numpy as np
from numpy.typing import NDArray


def highest(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The positions of the ``count`` highest scores, best first, and equal ones in order."""
    contenders = np.arange(len(scores))
    if 0 < count < len(scores):
        contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
