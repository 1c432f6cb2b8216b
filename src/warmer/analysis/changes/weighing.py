"""How likely each boundary between pieces is a true change, and where that change lies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from warmer.analysis.changes import Indices, Reals
from warmer.analysis.changes.cleaning import SPIKE
from warmer.analysis.changes.partition import moments
from warmer.analysis.changes.profile import Profiles
from warmer.analysis.changes.search import Pieces, slopes

NEARBY = 5
"""A change counts as found if a true one lies within this many samples."""

_CONVINCING = 0.75
_LAYERED = 8  # Abrupt changes that show a series to consist of layers.


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One entry for each inner bound.

    Attributes:
        at: The most likely first sample after the change.
        real: Whether it is taken for a change, and not for noise or a smooth bend.
        confidence: The probability that there is a change within ``NEARBY`` samples of ``at``.
        ranges: ``(bounds, 2)``, the samples between which it lies with 95% probability, if real.
    """

    at: Indices
    real: NDArray[np.bool_]
    confidence: Reals
    ranges: Indices

    @classmethod
    def none(cls) -> Verdicts:
        """For a series of one piece."""
        return cls(np.zeros(0, np.intp), np.zeros(0, bool), np.zeros(0), np.zeros((0, 2), np.intp))


def settle_bounds(x: Reals, values: Reals, pieces: Pieces) -> tuple[Indices, Verdicts]:
    """The bounds, with real changes moved to their best places, and the verdict on each.

    A quick passage from one level to another is one change, though it may be a piece of its own.
    """
    bounds, least_gain = pieces.bounds, pieces.noise.slope_gain(len(x))
    profiles = Profiles(x, values, pieces.noise)
    while True:
        summed = moments(x, values, bounds)
        sloping = np.count_nonzero(slopes(summed, least_gain), axis=0) > 0
        rises = np.diff(summed[..., 2], axis=0)
        fewer = _without_passages(bounds, rises, sloping[1:-1])
        if len(fewer) == len(bounds):
            verdicts = _weigh(profiles, bounds, sloping, rises)
            fewer = _without_passages(bounds, rises, ~verdicts.real[:-1] & ~verdicts.real[1:])
            if len(fewer) == len(bounds):
                inner = np.where(verdicts.real, verdicts.at, bounds[1:-1])
                return np.concatenate([[0], inner, [len(x)]]), verdicts
        bounds = fewer


def _without_passages(bounds: Indices, rises: Reals, suspects: NDArray[np.bool_]) -> Indices:
    """Shrink to its middle each spike, and each thin suspect between its neighbours' levels."""
    lengths = np.diff(bounds)
    thin = lengths[1:-1] <= np.sqrt(lengths[:-2] * lengths[2:]) / 3
    between = (rises[:-1] * rises[1:]).sum(axis=1) > 0
    passage = (suspects & thin & between) | (lengths[1:-1] <= SPIKE)
    passage[1:] &= ~passage[:-1]
    tops = np.flatnonzero(passage) + 1
    moved = bounds.copy()
    moved[tops] = (bounds[tops] + bounds[tops + 1] + 1) // 2
    return np.delete(moved, tops + 1)


def _weigh(
    profiles: Profiles, bounds: Indices, sloping: NDArray[np.bool_], rises: Reals
) -> Verdicts:
    """Test each inner bound on the two pieces that it divides."""
    if len(bounds) == 2:
        return Verdicts.none()
    # A bound may move a third into either piece, or up to half-way into a short one.
    inner, lengths = bounds[1:-1], np.diff(bounds)
    leeway = np.minimum(np.maximum(lengths // 3, 2 * NEARBY), (lengths - 1) // 2)
    reach = np.stack([inner - leeway[:-1], inner + leeway[1:] + 1], axis=1)
    noise, profile = (
        profiles.noise,
        profiles.within(np.column_stack([bounds[:-2], bounds[2:], reach])),
    )

    # From here on, the reaches are laid end to end.
    widths = reach[:, 1] - reach[:, 0]
    stops = np.cumsum(widths)
    starts = stops - widths
    samples = np.arange(stops[-1]) + np.repeat(reach[:, 0] - starts, widths)
    evidence = _in_any_column(profile[:, samples]) / noise.overlap
    peaks = np.maximum.reduceat(evidence, starts)
    evidence -= np.repeat(peaks, widths)
    tops = np.flatnonzero(evidence == 0)
    best = tops[np.searchsorted(tops, starts)]
    below = np.concatenate([[0], np.cumsum(np.exp(np.maximum(evidence, -50)))])
    mass = below[stops] - below[starts]
    near = below[np.minimum(best + NEARBY + 1, stops)] - below[np.maximum(best - NEARBY, starts)]
    ranges = np.searchsorted(below, below[starts, None] + mass[:, None] * [0.025, 0.975]) - 1

    chance = _chances(peaks + np.log(mass), lengths)
    real = chance > _CONVINCING
    if real.sum() >= max(_LAYERED, len(real) / 2):
        # In a series of layers, a strong contrast with a level piece is a contact even if gradual.
        strong = (rises**2 * (1 - noise.memory**2) > 1.5 * noise.variance).any(axis=1)
        gradual = ~real & strong & ~(sloping[:-1] & sloping[1:])
        chance[gradual] = np.maximum(chance[gradual], real.mean())
        real |= gradual
    return Verdicts(samples[best], real, np.minimum(chance * near / mass, 1), samples[ranges])


def _in_any_column(profiles: Reals) -> Reals:
    """The log of the mean Bayes factor over all subsets of the columns but the empty one."""
    some = profiles[0]
    for profile in profiles[1:]:
        some = np.logaddexp(some + np.logaddexp(0, profile), profile)
    return np.asarray(some - np.log(2.0 ** len(profiles) - 1))


def _chances(evidence: Reals, lengths: Indices) -> Reals:
    """Posterior probabilities, from log Bayes factors that are summed over each bound's reach.

    The series itself gives the prior: how far apart its changes lie, and what share of its bounds
    are abrupt. Among smooth bends a doubtful step is most likely one more, and among steps a step.
    """
    windows, shorter = lengths[:-1] + lengths[1:], np.minimum(lengths[:-1], lengths[1:])
    chances = np.full(len(evidence), 0.5)
    for _ in range(30):
        spacing = lengths.sum() / (chances.sum() + 1)
        # The two sides of a thin piece share one piece of evidence, and both must be paid from it.
        surprise = np.log(np.maximum(windows, spacing) * np.maximum(spacing / (4 * shorter), 1))
        chances = expit(evidence - surprise + logit((chances.sum() + 0.5) / (len(chances) + 1.5)))
    return chances
