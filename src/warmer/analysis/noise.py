"""A model of the noise in some data, and the change of units that makes it standard."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats
from warmer.errors import check_number

LEAST_VARIANCE = 0.02
"""However dark a sample, its variance is at least this share of the average."""


@dataclass(frozen=True)
class Noise:
    """Independent noise, whose variance may be linear in intensity as photon noise is.

    Attributes:
        components: The standard deviation at ``level`` of each row of :func:`colour_basis`.
        level: The data's mean intensity.
        growth: How the variance grows per unit of intensity, as a share of that at ``level``.
    """

    components: tuple[float, ...]
    level: float = 0.0
    growth: float = 0.0

    def __post_init__(self) -> None:
        for deviation in self.components:
            check_number("noise", deviation, least=0)
        check_number("level", self.level)
        check_number("growth", self.growth)

    @property
    def std(self) -> float:
        """The root mean square noise of a sample, in the data's units."""
        return math.hypot(*self.components) / math.sqrt(len(self.components))

    @property
    def gain(self) -> float:
        """The slope of variance against intensity: for photon noise, the value of one photon."""
        return self.growth * self.std**2

    def relative_variance(self, intensity: Floats) -> Floats:
        """The variance at each intensity, over that at ``level``."""
        return np.maximum(1 + self.growth * (intensity - self.level), LEAST_VARIANCE)

    def __str__(self) -> str:
        growth = f", whose variance changes by {self.gain:.3g} per unit of intensity"
        return f"noise of {self.std:.3g}" + (growth if self.growth else "")


def colour_basis(colours: int) -> NDArray[np.float64]:
    """Orthonormal rows that part brightness from hue: the cosine basis, or opponent colours.

    A fourth of four channels may be alpha, and stays apart.
    """
    mixed = 3 if colours == 4 else colours
    rows = np.cos(np.pi * np.outer(np.arange(mixed), np.arange(mixed) + 0.5) / mixed)
    basis = np.eye(colours)
    basis[:mixed, :mixed] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return basis


def mix(matrix: NDArray[np.float64], values: NDArray[Any]) -> Floats:
    """Apply ``matrix`` across the channels of ``(batch, channels, *grid)`` values."""
    if matrix.shape == (1, 1):
        return values * matrix.item()
    mixed: Floats = np.einsum("ij,bj...->bi...", matrix.astype(values.dtype), values)
    return mixed


def intensity(values: NDArray[Any]) -> Floats:
    """The brightness of ``(batch, channels, *grid)`` values, with one channel left."""
    if values.shape[1] == 1:
        return values
    mean: Floats = values[:, : 3 if values.shape[1] == 4 else None].mean(axis=1, keepdims=True)
    return mean
