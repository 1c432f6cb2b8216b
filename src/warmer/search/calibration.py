"""From a score to a probability, by a logistic fit to the marks given so far."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

# A Gaussian prior on the log odds at a score of ½ and on their slope. It decides while marks are
# few, and keeps the fit finite when they are all alike or perfectly separated. It leans to "no",
# because what is wanted is rare and the first examples were picked, not drawn.
_PRIOR_MEAN = np.array([-1.5, 7.0])
_PRIOR_PRECISION = np.diag([1.0, 0.25])
_STEPS = 30


def probabilities(scores: Vector, held_out: Vector, targets: Vector) -> Vector:
    """The probability at each of ``scores``, given the marks and their held-out scores."""
    design = np.column_stack([np.ones_like(held_out), held_out - 0.5])
    # The logistic's slope is at most ¼. Steps under that bound on the curvature never overshoot.
    step = np.linalg.inv(design.T @ design / 4 + _PRIOR_PRECISION)
    line = _PRIOR_MEAN
    for _ in range(_STEPS):
        gradient = (targets - _logistic(design @ line)) @ design
        line = line + step @ (gradient - _PRIOR_PRECISION @ (line - _PRIOR_MEAN))
    # A higher score never means a lower probability.
    return _logistic(line[0] + max(line[1], 0) * (scores - 0.5))


def _logistic(odds: Vector) -> Vector:
    return np.asarray((1 + np.tanh(odds / 2)) / 2)
