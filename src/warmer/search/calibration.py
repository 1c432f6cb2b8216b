"""From scores to probabilities, and to an estimate of what is left.

A logistic fit of the marks to their held-out scores says what a score has been worth so far. That
alone promises too much, because the marks come from the top of the ranking and a rare class runs
out. So an item's log odds also heed its rank and how the latest marks went, with coefficients
that ``benchmarks/calibration.py --fit`` takes from simulated searches.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

# A Gaussian prior on the log odds at a score of ½ and on their slope. It decides while marks are
# few, and keeps the fit finite when they are all alike or perfectly separated.
_PRIOR_MEAN = np.array([-1.5, 7.0])
_PRIOR_PRECISION = np.diag([1.0, 0.25])
_STEPS = 30
_MEMORIES = (8, 30)  # A mark this many marks ago counts 1/e towards the recent hit rates.
# The simulated searches go this far. Beyond, counts are held there and not extrapolated.
_MOST_MARKS = 300

# A row for each of ``item_terms``, and a column for each of ``TrackRecord.terms``.
_ITEM_COEFFICIENTS = np.array([[-0.501, -0.32, 0.048, 1.407, -1.969, 1.068], [2.938, 1.518, 2.839, -4.312, 5.869, -1.737], [0.55, -0.197, -0.386, 0.466, -0.79, 0.114], [-0.861, -0.22, -0.029, -0.104, 0.116, -0.245]])
# For the log odds that anything is left: ``end_terms``.
_END_COEFFICIENTS = np.array([3.667, 0.432, -0.487, -0.974])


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
    has_lead: bool = True

    @cached_property
    def line(self) -> Vector:
        """The log odds of a mark at a score of ½, and their slope."""
        design = np.column_stack([np.ones_like(self.held_out), self.held_out - 0.5])
        # The logistic's slope is at most ¼. Steps under that bound never overshoot.
        step = np.linalg.inv(design.T @ design / 4 + _PRIOR_PRECISION)
        line = _PRIOR_MEAN
        for _ in range(_STEPS):
            gradient = (self.targets - _logistic(design @ line)) @ design
            line = line + step @ (gradient - _PRIOR_PRECISION @ (line - _PRIOR_MEAN))
        return line

    @cached_property
    def terms(self) -> Vector:
        """1, the log odds of two recent hit rates, and the log counts of hits, misses and the
        misses since the last hit."""
        ages = np.arange(len(self.targets))[::-1]
        rates = [
            np.log((weights @ self.targets + 0.2) / (weights @ (1 - self.targets) + 0.5))
            for weights in np.exp(-ages / np.c_[list(_MEMORIES)])
        ]
        hits, drought = self.targets.sum(), ages[self.targets > 0].min(initial=len(ages))
        counts = np.clip([hits - 1, len(ages) - hits, drought], 0, _MOST_MARKS)
        return np.array([1, *rates, *np.log1p(counts)])


def item_terms(scores: Vector, ranks: Vector, record: TrackRecord) -> Vector:
    """``(n, 4)``: 1, the score, the log odds that the marks give it, and the log rank."""
    odds = record.line[0] + max(record.line[1], 0) * (scores - 0.5)
    return np.column_stack([np.ones_like(scores), scores, odds, np.log(ranks + 4)])


def end_terms(expected: float, record: TrackRecord) -> Vector:
    """1, the log of the expected number, and the log counts of hits and of the latest misses."""
    return np.array([1, np.log(expected), record.terms[3], record.terms[5]])


def chances(scores: Vector, ranks: Vector, record: TrackRecord) -> Vector:
    """The probability that each item is relevant. ``ranks`` count from 1 among the unseen."""
    if not record.has_lead:  # Any item is as good as another, and each miss lowers the hope.
        return np.full(len(scores), 1 / (len(record.targets) + 20))
    level, by_score, by_odds, by_rank = _ITEM_COEFFICIENTS @ record.terms
    # A higher score never means a lower probability, and neither does a better rank.
    by_score += max(-(by_score + by_odds * max(record.line[1], 0)), 0)
    slopes = np.array([level, by_score, by_odds, min(by_rank, 0)])
    return _logistic(item_terms(scores, ranks, record) @ slopes)


def remaining(scores: Vector, stands_for: Vector, record: TrackRecord) -> Remaining:
    """What is left among items of falling ``scores``, each of which stands for some number."""
    expected = float(stands_for @ chances(scores, np.cumsum(stands_for), record))
    if expected == 0:
        return Remaining(0.0, 0.0)
    # Items stand or fall together, so the chance of any is less than independence would give.
    independent = -np.expm1(-expected)
    together = _logistic(_END_COEFFICIENTS @ end_terms(expected, record))
    return Remaining(expected, float(min(independent, together)))


def _logistic(odds: Vector) -> Vector:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))
