"""How probable the data are under the Gaussian process of a diffusion: Eq. 11."""

import math

import numpy as np

from warmer.diffusion import Floats
from warmer.gp import chain, probing
from warmer.gp.smoother import Smoother


class Estimate(float):
    """A number with its standard ``error``, which is zero if it is exact."""

    error: float

    def __new__(cls, value: float, error: float = 0.0) -> Estimate:
        estimate = super().__new__(cls, value)
        estimate.error = float(error)
        return estimate

    def __repr__(self) -> str:
        return float.__repr__(self) + (f" ± {self.error:.2g}" if self.error else "")


def log_determinant(smoother: Smoother, *, rough: bool = False) -> tuple[Estimate, int]:
    """``ln pdet(I − A)``, and the number of zero eigenvalues that it leaves out.

    A ``rough`` estimate takes one probe, which is enough to compare settings on the same data.
    """
    if len(smoother.grid.spacing) == 1:
        value, zeros = chain.log_pseudo_determinant(smoother)
        return Estimate(value), zeros
    if rough:
        value, error, zeros = probing.log_pseudo_determinant(smoother, 1, repeats=1, tolerance=5e-3)
        return Estimate(value), zeros
    for effort in 2**19, 2**22:
        value, error, zeros = probing.log_pseudo_determinant(smoother, effort)
        if error <= 0.004 * abs(value):
            break
    return Estimate(value, error), zeros


def log_evidence(
    data: Floats, mean: Floats, variance: float, determinant: Estimate, zeros: int
) -> Estimate:
    """Eq. 11 for fields, with ``C⁻¹ = (I − A)/θ₀`` and a flat prior on each piece's level.

    A missing sample is a piece of its own, and so counts for nothing.
    """
    channels = data.shape[1]
    # The residual sums to zero, so centring changes nothing but the rounding.
    centred = data - data.mean(axis=tuple(range(2, data.ndim)), keepdims=True)
    misfit = float(np.sum(centred * (data - mean), dtype=np.float64)) / variance
    freedom = data.size - channels * zeros
    value = (channels * determinant - misfit - freedom * math.log(2 * math.pi * variance)) / 2
    return Estimate(value, channels * determinant.error / 2)
