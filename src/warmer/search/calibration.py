"""From scores to probabilities, and to an estimate of what is left.

An item's log odds follow from its score, its rank, and how that score compares with those that the
hits so far get from the other marks. What each of these is worth depends on how the search has
gone. ``benchmarks/calibration.py --fit`` takes the coefficients from simulated searches. A fit to
one search's own marks would promise too much, as they come from the top and a rare class runs out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Vector = NDArray[np.float64]

_MEMORIES = (8, 30)  # A mark this many marks ago counts 1/e towards the recent hit rates.
# The simulated searches go this far. Beyond, counts are held there and not extrapolated.
_MOST_MARKS = 240
_COMPARED_HITS, _SOFTNESS = 64, 0.05

# A row for each of ``item_terms``, and a column for each of ``search_terms``.
_ITEM_COEFFICIENTS = np.array(
    [
        [-1.551, 0.111, 0.864, -0.161, 0.382, 0.435, 1.23, 3.655],
        [0.97, 0.192, 0.275, -0.249, 0.06, -0.373, -2.563, 1.991],
        [-1.071, -0.081, 0.131, -0.27, 0.323, -0.116, -0.062, -0.192],
        [0.256, 0.064, -0.083, 0.112, -0.057, 0.099, -0.64, 0.175],
    ]
)
# For the log odds that anything is left: ``end_terms``.
_END_COEFFICIENTS = np.array([0.321, 1.719, -0.156, 0.575, -0.788, 0.292, 0.605, 0.59])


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


def item_terms(scores: Vector, ranks: Vector, record: TrackRecord) -> Vector:
    """``(n, 4)``: 1, the score, the log rank, and the log share of hits that score lower."""
    hits = np.sort(record.held_out[record.targets > 0])
    count = min(len(hits), _COMPARED_HITS)
    compared = hits[((np.arange(count) + 0.5) * len(hits) / max(count, 1)).astype(int)]
    lower = _logistic((scores[:, None] - compared) / _SOFTNESS).sum(1)
    shares = (lower + 0.1) / (count + 0.5)
    return np.column_stack([np.ones_like(scores), scores, np.log(ranks + 4), np.log(shares)])


def search_terms(best: float, record: TrackRecord) -> Vector:
    """What tells how a search stands, given the best score that is left.

    That is 1; the log odds of two recent hit rates; the log counts of hits, of misses and of the
    misses since the last hit; how well the hits predict each other; and the score itself.
    """
    targets, wanted = record.targets, record.targets > 0
    ages = np.arange(len(targets))[::-1]
    rates = [
        np.log((weights @ targets + 0.2) / (weights @ (1 - targets) + 0.5))
        for weights in (np.exp(-ages / memory) for memory in _MEMORIES)
    ]
    counts = [targets.sum() - 1, len(ages) - targets.sum(), ages[wanted].min(initial=len(ages))]
    coherence = (record.held_out[wanted].sum() + 0.4) / (wanted.sum() + 2)
    return np.array([1, *rates, *np.log1p(np.clip(counts, 0, _MOST_MARKS)), coherence, best])


def end_terms(expected: float, best: float, record: TrackRecord) -> Vector:
    """The log number expected, the search's terms but the rates, and the best item's share."""
    share = item_terms(np.array([best]), np.ones(1), record)[0, -1]
    return np.array([np.log(expected), *np.delete(search_terms(best, record), [1, 2]), share])


def chances(scores: Vector, ranks: Vector, record: TrackRecord) -> Vector:
    """The probability that each item is relevant. Scores fall, and ranks count from 1."""
    if not (record.has_lead and len(scores)):  # Any item may do, and each miss lowers the hope.
        return np.full(len(scores), 1 / (len(record.targets) + 20))
    odds = item_terms(scores, ranks, record) @ _ITEM_COEFFICIENTS @ search_terms(scores[0], record)
    return _logistic(np.minimum.accumulate(odds))  # A lower score never has a higher probability.


def remaining(scores: Vector, stands_for: Vector, record: TrackRecord) -> Remaining:
    """What is left among items of falling ``scores``, each of which stands for some number."""
    expected = float(stands_for @ chances(scores, np.cumsum(stands_for), record))
    if expected == 0:
        return Remaining(0.0, 0.0)
    # Items stand or fall together, so the chance of any is less than independence would give.
    independent = -np.expm1(-expected)
    together = _logistic(_END_COEFFICIENTS @ end_terms(expected, scores[0], record))
    return Remaining(expected, float(min(independent, together if record.has_lead else 1)))


def _logistic(odds: Vector) -> Vector:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))
