"""A model of the noise in some data, and the change of units that makes it standard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats
from warmer.errors import WarmerError, check_number

LEAST_VARIANCE = 0.02
"""However dark a sample, its variance is at least this share of the average."""


@dataclass(frozen=True)
class Noise:
    """Independent noise, whose variance may be linear in intensity as photon noise is.

    Attributes:
        mixing: A square matrix with a row for each colour. Each column is the colour of one
            independent source of unit noise, so the covariance at ``level`` is the matrix times
            its transpose. For grey data it holds just the standard deviation.
        level: The data's mean intensity.
        growth: How the variance grows per unit of intensity, as a share of that at ``level``.
    """

    mixing: tuple[tuple[float, ...], ...]
    level: float = 0.0
    growth: float = 0.0

    def __post_init__(self) -> None:
        for row in self.mixing:
            if len(row) != len(self.mixing):
                raise WarmerError("The noise's mixing matrix must be square.")
            for entry in row:
                check_number("noise", entry)
        check_number("level", self.level)
        check_number("growth", self.growth)

    @classmethod
    def apart(cls, deviations: Sequence[float]) -> "Noise":
        """Constant noise that is independent between colours."""
        return cls(tuple(map(tuple, np.diag(deviations).astype(float).tolist())))

    @property
    def std(self) -> float:
        """The root mean square noise of a sample, in the data's units."""
        return math.hypot(*chain(*self.mixing)) / math.sqrt(len(self.mixing))

    @property
    def sources(self) -> NDArray[np.float64]:
        """The columns of ``mixing`` that are not zero."""
        mixing = np.array(self.mixing)
        return mixing.compress(mixing.any(axis=0), axis=1)

    @property
    def gain(self) -> float:
        """The slope of variance against intensity: for photon noise, the value of one photon."""
        return self.growth * self.std**2

    def relative_variance(self, intensity: Floats) -> Floats:
        """The variance at each intensity, over that at ``level``."""
        variance: Floats = 1 + self.growth * (intensity - self.level)
        return variance.clip(LEAST_VARIANCE)

    def deviations(self, values: NDArray[Any]) -> Floats:
        """The standard deviation at each of ``(colours, *grid)`` values."""
        by_colour = np.linalg.norm(self.mixing, axis=1).reshape(-1, *[1] * (values.ndim - 1))
        deviations: Floats = by_colour * np.sqrt(self.relative_variance(intensity(values[None])[0]))
        return deviations

    def draw(self, values: Floats, random: np.random.Generator) -> Floats:
        """Gaussian noise of this model, for ``(colours, *grid)`` clean values."""
        unit = random.standard_normal((1, *values.shape), np.float32).astype(values.dtype)
        unit *= np.sqrt(self.relative_variance(intensity(values[None])))
        noise: Floats = mix(np.array(self.mixing), unit)[0]
        return noise

    def __str__(self) -> str:
        growth = f", whose variance changes by {self.gain:.3g} per unit of intensity"
        return f"noise of {self.std:.3g}" + (growth if self.growth else "")


def mix(matrix: NDArray[np.float64], values: NDArray[Any]) -> Floats:
    """Apply ``matrix`` across the channels of ``(batch, channels, *grid)`` values."""
    if matrix.shape == (1, 1):
        return values * float(matrix.item())
    mixed: Floats = np.einsum("ij,bj...->bi...", matrix.astype(values.dtype), values)
    return mixed


def intensity(values: NDArray[Any]) -> Floats:
    """The brightness of ``(batch, channels, *grid)`` values, with one channel left."""
    if values.shape[1] == 1:
        return values
    mean: Floats = values.mean(axis=1, keepdims=True)
    return mean
