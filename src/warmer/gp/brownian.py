"""The likelihood of noisy Brownian motion along every line of a grid, and its gradient."""

from typing import NamedTuple

import numpy as np

from warmer.diffusion import Floats
from warmer.jit import kernel


class Fit(NamedTuple):
    """For each link, two terms whose half difference is ``∂L/∂c``, with ``c`` its variance.

    Attributes:
        seen: The squared innovation across the link, averaged over channels.
        expected: What the model expects of it.
        log_likelihood: ``L`` of each member of the batch and one channel, up to a constant.
    """

    seen: Floats
    expected: Floats
    log_likelihood: Floats


def fit_lines(fields: Floats, variances: Floats, axis: int, *, likelihood: bool = False) -> Fit:
    """Fit ``fields`` with unit noise along one grid axis.

    ``variances`` is shaped like links, and holds the variance of the motion's step across each.
    The log-likelihood is zero unless asked for.
    """
    batch, channels = fields.shape[:2]
    values = np.ascontiguousarray(fields.swapaxes(0, 1).swapaxes(1, 2 + axis))
    steps = np.ascontiguousarray(variances.swapaxes(0, 1 + axis))
    seen, expected = np.zeros((2, *steps.shape), steps.dtype)
    lines = (len(steps), -1)
    costs = np.zeros(steps.shape[1:])
    arrays = steps.reshape(lines), seen.reshape(lines), expected.reshape(lines)
    _fit(values.reshape(channels, *lines), *arrays, costs.reshape(-1), likelihood)
    by_member = costs.swapaxes(0, axis).reshape(batch, -1).sum(axis=1)
    return Fit(seen.swapaxes(0, 1 + axis), expected.swapaxes(0, 1 + axis), -by_member / 2)


@kernel
def _fit(
    values: Floats, steps: Floats, seen: Floats, expected: Floats, costs: Floats, likelihood: bool
) -> None:
    """The differences of a line have a tridiagonal covariance: factor it forward, solve it back."""
    channels, length, lanes = values.shape
    real = values.dtype.type
    two, share = real(2), real(1 / channels)
    inverse, whitened = np.empty_like(steps), np.empty_like(steps)
    first, second = np.empty(lanes, steps.dtype), np.empty(lanes, steps.dtype)
    for channel in range(channels):
        for j in range(lanes):
            first[j] = second[j] = 0
        for i in range(length - 1):
            for j in range(lanes):
                inverse[i, j] = first[j] = real(1) / (steps[i, j] + two - first[j])
                innovation = values[channel, i + 1, j] - values[channel, i, j] + second[j]
                whitened[i, j] = second[j] = innovation * first[j]
        if likelihood:
            for i in range(length - 1):
                for j in range(lanes):
                    cost = whitened[i, j] ** 2 / inverse[i, j] - np.log(inverse[i, j])
                    costs[j] += share * cost
        for j in range(lanes):
            first[j] = second[j] = 0
        for back in range(length - 1):
            i = max(length - 2 - back, 0)
            for j in range(lanes):
                expected[i, j] = first[j] = inverse[i, j] + inverse[i, j] ** 2 * first[j]
                second[j] = whitened[i, j] + inverse[i, j] * second[j]
                seen[i, j] += share * second[j] ** 2
