"""Picking the best of many scores."""

import math

import numpy as np
from numpy.typing import NDArray


def highest(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The positions of the ``count`` highest scores, best first, and equal ones in order."""
    if not 0 < count < len(scores):
        return np.argsort(-scores, kind="stable")[:count]
    # The best of a sample are no better than the best of all, and rule out most at little cost.
    sample = scores[:: max(math.isqrt(len(scores) // count), 1)]
    contenders = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    if len(sample) < len(scores):
        left = scores[contenders]
        contenders = contenders[left >= np.partition(left, -count)[-count]]
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
