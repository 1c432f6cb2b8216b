"""The weights of a sum of kernels, chosen by the evidence for the marks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space

type Matrix = NDArray[np.float64]

# The weights' log-normal prior: its medians add up to about the variance of a mark.
_PRIOR_TOTAL = 0.25
_PRIOR_SPREAD = 1.4
_LEAST_PRIOR = 1 / 200  # Of the greatest. From there, a few pages of marks can raise any feature.
_STEPS = 10


def priors_of(spaces: Sequence[Space]) -> Matrix:
    """The proportions in which the spaces count before there are marks."""
    priors = np.array([space.recipe.prior for space in spaces], np.float64)
    return np.asarray(np.maximum(priors, _LEAST_PRIOR * priors.max()))


def fit_weights(kernels: Matrix, rest: Matrix, targets: Matrix, priors: Matrix) -> Matrix:
    """The most probable ``w`` when ``targets ~ N(0, rest + Σ w_f kernels_f)``.

    ``kernels`` is ``(features, m, m)``, and ``priors`` gives the proportions expected of ``w``.
    The search is Newton's in ``log w``, with the average information for the curvature, which
    needs no more than the gradient does.
    """
    prior = np.log(_PRIOR_TOTAL * priors / priors.sum())
    logs = prior.copy()
    for _ in range(_STEPS):
        weights = np.exp(logs)
        precision = np.linalg.inv(np.tensordot(weights, kernels, 1) + rest)
        alpha = precision @ targets
        parts = weights[:, None] * (kernels @ alpha)
        gradient = (parts @ alpha - weights * np.tensordot(kernels, precision)) / 2
        gradient -= (logs - prior) / _PRIOR_SPREAD**2
        # Adding the gradient's size shortens steps that would overshoot, and fades at the optimum.
        damping = np.diag(_PRIOR_SPREAD**-2 + np.abs(gradient))
        step = np.linalg.solve(parts @ precision @ parts.T / 2 + damping, gradient)
        logs += step
        if np.abs(step).max() < 0.15:
            break
    return np.asarray(np.exp(logs))
