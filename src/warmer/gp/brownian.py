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
    values = np.ascontiguousarray(np.moveaxis(fields, (1, 2 + axis), (0, 1)))
    steps = np.ascontiguousarray(np.moveaxis(variances, 1 + axis, 0))
    seen, expected = np.zeros_like(steps), np.zeros_like(steps)
    lines = (len(steps), -1)
    costs = np.zeros(steps[0].size)
    arrays = (array.reshape(lines) for array in (steps, seen, expected))
    _fit(values.reshape(channels, *lines), *arrays, costs, likelihood)
    seen, expected = (np.moveaxis(array, 0, 1 + axis) for array in (seen, expected))
    return Fit(seen, expected, -0.5 * costs.reshape(batch, -1).sum(axis=1))


@kernel
def _fit(
    values: Floats, steps: Floats, seen: Floats, expected: Floats, costs: Floats, likelihood: bool
) -> None:
    """The differences of a line have a tridiagonal covariance: factor it forward, solve it back."""
    channels, length, lanes = values.shape
    real = values.dtype.type
    two, share = real(2), real(1 / channels)
    inverse, whitened = np.empty_like(steps), np.empty_like(steps)
    carry = np.zeros(lanes, steps.dtype)
    for i in range(length - 1):
        for j in range(lanes):
            inverse[i, j] = carry[j] = real(1) / (steps[i, j] + two - carry[j])
    carry[:] = 0
    for back in range(length - 1):
        i = np.uint64(max(length - 2 - back, 0))
        for j in range(lanes):
            expected[i, j] = carry[j] = inverse[i, j] + inverse[i, j] ** 2 * carry[j]
    for channel in range(channels):
        carry[:] = 0
        for i in range(length - 1):
            for j in range(lanes):
                innovation = values[channel, i + 1, j] - values[channel, i, j] + carry[j]
                whitened[i, j] = carry[j] = innovation * inverse[i, j]
        if likelihood:
            for i in range(length - 1):
                for j in range(lanes):
                    costs[j] += share * (
                        whitened[i, j] ** 2 / inverse[i, j] - np.log(inverse[i, j])
                    )
        carry[:] = 0
        for back in range(length - 1):
            i = np.uint64(max(length - 2 - back, 0))
            for j in range(lanes):
                carry[j] = whitened[i, j] + inverse[i, j] * carry[j]
                seen[i, j] += share * carry[j] ** 2
