"""Sequential forward selection of features, by leave-one-out cross-validation."""

import numpy as np
from numpy.typing import NDArray

from warmer.search.sharing import Vector

type Kernels = NDArray[np.float32]
type Weights = dict[int, float]
"""How much each of some features counts, on any scale."""

_SIGNAL, _CONSTANT = 0.25, 0.1
_FEWEST_EXAMPLES = 5  # Of either sort. With fewer, cross-validation would choose by luck.
# In standard errors. Few examples favour some features by chance, so only clear differences count.
_CLEAR = 2.5
_KNOWING = 3  # Left-out scores depend on each other, so chance goes further with them.
_FAR = np.log(5)  # A feature so much lighter than the chosen ones would go unheard among them.


def factors_of(weights: Vector) -> Vector:
    """The factor on each feature's kernel. Together they give about the variance of a target."""
    return np.asarray(_SIGNAL * weights / weights.sum())


def regress(
    kernels: Kernels, factors: Vector, targets: Vector, noises: Vector
) -> tuple[Vector, Vector, float]:
    """Gaussian-process regression of ``m`` targets, each with its own noise variance.

    Gives the coefficients of the kernels' columns, each target as the others predict it, and the
    constant that every prediction starts from.
    """
    covariances = np.tensordot(factors.astype(np.float32), kernels, 1) + np.diag(noises) + _CONSTANT
    precision = np.linalg.inv(covariances)
    alpha = precision @ targets
    return alpha, targets - alpha / precision.diagonal(), _CONSTANT * alpha.sum()


def select(kernels: Kernels, priors: Vector, belongs: NDArray[np.bool_], noises: Vector) -> Weights:
    """The features to use, in the order chosen. ``kernels`` is ``(features, m, m)``.

    Each step takes the feature that leaves the least error. It must either clearly lower the error,
    or know something of the concept by itself and not clearly do worse than the best so far. Its
    weight is its prior, unless it clearly does better as an equal of those before it.
    """
    left: Weights = {f: priors[f] for f in np.argsort(-priors, kind="stable").tolist()}
    if min(belongs.sum(), (~belongs).sum()) < _FEWEST_EXAMPLES:
        return left

    def held_out(weights: Weights) -> Vector:
        factors = factors_of(np.array(list(weights.values())))
        return regress(kernels[list(weights)], factors, belongs.astype(float), noises)[1]

    alone = {(f, prior): held_out({f: prior}) for f, prior in left.items()}
    knowing = {f for (f, _), scores in alone.items() if _separation(scores, belongs) > _KNOWING}

    def least_gain(feature: int, weight: float) -> float:
        if feature not in knowing:  # Even noise lowers the error a little, by tempering the rest.
            return 2 * _CLEAR
        return -_CLEAR if weight == priors[feature] else _CLEAR

    errors = {step: (scores - belongs) ** 2 for step, scores in alone.items()}
    chosen: Weights = {}
    best = min(errors.values(), key=np.sum)
    while errors and knowing:
        feature, weight = min(errors, key=lambda step: errors[step].sum())
        chosen[feature], best = weight, min(best, errors[feature, weight], key=np.sum)
        del left[feature]
        equal = float(np.mean(list(chosen.values())))
        steps = [*left.items(), *((f, equal) for f in left if abs(np.log(left[f] / equal)) > _FAR)]
        trials = {(f, w): (held_out(chosen | {f: w}) - belongs) ** 2 for f, w in steps}
        errors = {
            step: trial
            for step, trial in trials.items()
            if _significance(best - trial) > least_gain(*step)
        }
    return chosen or left


def ranked_right(scores: Vector, belongs: NDArray[np.bool_]) -> float:
    """The chance that an example scores above a counter-example: the area under the ROC curve."""
    signs = np.sign(scores[belongs, None] - scores[~belongs])
    return float(1 + signs.sum() / max(signs.size, 1)) / 2


def _separation(scores: Vector, belongs: NDArray[np.bool_]) -> float:
    """By how many standard errors the ranking beats chance (Mann and Whitney)."""
    variance = (len(belongs) + 1) / (12 * belongs.sum() * (~belongs).sum())
    return float((ranked_right(scores, belongs) - 0.5) / np.sqrt(variance))


def _significance(gains: Vector) -> float:
    return float(gains.mean() * np.sqrt(len(gains)) / (gains.std() + 1e-12))
