"""From a score to a probability, by a logistic fit to the marks given so far."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

# A Gaussian prior on the log odds at a score of ½ and on their slope. It decides while marks are
# few, and keeps the fit finite when they are all alike or perfectly separated. It leans to "no",
# because what is wanted is rare and the first examples were picked, not drawn.
_PRIOR_MEAN = np.array([-1.5, 7.0])
_PRIOR_PRECISION = np.diag([1.0, 0.25])
_STEPS = 30


@dataclass(frozen=True)
class Remaining:
    """What a search has yet to find."""

    expected: float
    """The expected number of relevant items that have not been shown."""
    probability: float
    """The chance that there is any."""


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """The marks so far, oldest first, and the score that each gets from the others."""

    held_out: Vector
    targets: Vector


def chances(scores: Vector, ranks: Vector, record: TrackRecord) -> Vector:
    """The probability that each item is relevant."""
    return probabilities(scores, record.held_out, record.targets)


def remaining(scores: Vector, stands_for: Vector, record: TrackRecord) -> Remaining:
    """What is left among items of falling ``scores``, each of which stands for some number."""
    expected = float(stands_for @ chances(scores, np.cumsum(stands_for), record))
    return Remaining(expected, float(-np.expm1(-expected)))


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
