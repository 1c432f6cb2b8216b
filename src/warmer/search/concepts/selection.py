"""Sequential forward selection of features, by leave-one-out cross-validation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.search.sharing import Vector

Kernels = NDArray[np.float32]

_SIGNAL, _CONSTANT = 0.25, 0.1
_FEWEST_EXAMPLES = 5  # Of either sort. With fewer, cross-validation would choose by luck.
# In standard errors. Few examples favour some features by chance, so only clear differences count.
_CLEAR = 2.5


def weights(priors: Vector, chosen: Sequence[int]) -> Vector:
    """The factor on each feature's kernel: the chosen ones share the variance by their priors."""
    shares = np.zeros(len(priors))
    shares[list(chosen)] = priors[list(chosen)]
    return np.asarray(_SIGNAL * shares / shares.sum())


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


def select(
    kernels: Kernels, priors: Vector, belongs: NDArray[np.bool_], noises: Vector
) -> list[int]:
    """The features to use, in the order chosen. ``kernels`` is ``(features, m, m)``.

    Each step takes the feature that leaves the least error. It must either clearly lower the error,
    or know something of the concept by itself and not clearly do worse than the best so far.
    """
    left = np.argsort(-priors, kind="stable").tolist()
    if min(belongs.sum(), (~belongs).sum()) < _FEWEST_EXAMPLES:
        return list(left)

    def held_out(features: list[int]) -> Vector:
        return regress(kernels, weights(priors, features), belongs.astype(float), noises)[1]

    alone = {feature: held_out([feature]) for feature in left}
    knowing = {f for f, scores in alone.items() if _separation(scores, belongs) > _CLEAR}
    errors = {feature: (scores - belongs) ** 2 for feature, scores in alone.items()}
    chosen: list[int] = []
    best = min(errors.values(), key=np.sum)
    while errors and knowing:
        chosen.append(min(errors, key=lambda feature: errors[feature].sum()))
        left.remove(chosen[-1])
        best = min(best, errors[chosen[-1]], key=np.sum)
        trials = {feature: (held_out([*chosen, feature]) - belongs) ** 2 for feature in left}
        errors = {
            feature: trial
            for feature, trial in trials.items()
            if _significance(best - trial) > (-_CLEAR if feature in knowing else _CLEAR)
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
