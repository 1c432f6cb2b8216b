"""From a concept's scores to the chance of belonging, with no need for counter-examples.

The chance is a logistic curve of the score. If the examples are drawn at random from all that
belongs, the density of their scores is the collection's times that curve, up to a factor. This is
the likelihood that ecologists use for sightings with no record of absences.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.search.sharing import Vector

# The curves that are weighed, on a scale from the usual non-member at 0 to the usual example at 1.
_MIDPOINTS, _HIGHEST = 31, 2.0
_WIDTHS = np.geomspace(0.04, 0.4, 6)
# The midpoint is expected at least so many deviations above the usual non-member, and one as low as
# that non-member loses so much log probability. Without this, examples that have little in common
# would be explained by tagging much of the collection.
_MARGIN, _DOUBT = 2.7, 12
_STRAYS = 1e-4  # The chance of belonging whatever the score, so that one odd example does no harm.
_FEWEST_COUNTER_EXAMPLES = 5
_KNOTS = 400


@dataclass(frozen=True, eq=False)
class Curve:
    """The chance of belonging at some rising scores. It rises strictly, so it keeps a ranking."""

    scores: Vector
    chances: Vector

    @classmethod
    def fit(cls, examples: Vector, counter_examples: Vector, others: Vector, count: int) -> Self:
        """The posterior mean of the curves, given scores that were all predicted unseen.

        ``others`` stands for the ``count`` objects of which nothing was said.
        """
        usual, deviation = _bulk(others if len(others) else counter_examples)
        if len(counter_examples) >= _FEWEST_COUNTER_EXAMPLES:  # Most of the others may belong.
            known = float(counter_examples.mean()), float(counter_examples.std())
            usual, deviation = min((usual, deviation), known, key=lambda b: b[0] + _MARGIN * b[1])
        span = max(examples.mean() - usual, 2 * deviation, 1e-3)
        margin = _MARGIN * deviation / span
        midpoints = np.linspace(0, max(_HIGHEST, margin + 0.5), _MIDPOINTS)[:, None, None]

        def curves(scores: Vector) -> NDArray[np.float64]:
            odds = ((scores - usual) / span - midpoints) / _WIDTHS[:, None]
            return np.asarray(_STRAYS + (1 - _STRAYS) * (1 + np.tanh(odds / 2)) / 2)

        everything = np.concatenate([examples, counter_examples, others])
        amounts = np.ones(len(everything))
        amounts[len(everything) - len(others) :] = count / max(len(others), 1)
        counts, edges = np.histogram(everything, _KNOTS, weights=amounts)
        totals = curves((edges[1:] + edges[:-1]) / 2) @ counts
        logs = np.log(curves(examples)).sum(-1) - len(examples) * np.log(totals)
        logs += np.log(1 + _STRAYS - curves(counter_examples)).sum(-1)
        logs -= _DOUBT * (1 - midpoints[..., 0] / max(margin, 1e-9)).clip(0) ** 2
        logs -= np.log(_WIDTHS)  # Gentle curves fit few examples too easily.
        posterior = np.exp(logs - logs.max())
        knots = np.concatenate([[-1e3], usual + span * np.linspace(-2, 5, _KNOTS), [1e3]])
        chances = np.tensordot(posterior / posterior.sum(), curves(knots))
        return cls(knots, (1 - _STRAYS) * chances + np.linspace(0, 1e-6, len(knots)))

    def __call__(self, scores: Vector) -> Vector:
        return np.asarray(np.interp(scores, self.scores, self.chances))


def _bulk(scores: Vector) -> tuple[float, float]:
    """The mean and deviation of a normal curve through the low scores, of which none belongs."""
    low, high = np.quantile(scores, [0.05, 0.35]) if len(scores) else (0, 0)
    deviation = (high - low) / 1.26
    return float(high + 0.385 * deviation), float(deviation)
