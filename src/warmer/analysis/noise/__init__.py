"""A model of the noise in some data. The modules here find one from the data alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats
from warmer.diffusion.spectrum import Spectrum
from warmer.errors import WarmerError, check_number

LEAST_VARIANCE = 0.02
"""However dark a sample, its variance is at least this share of the average."""


@dataclass(frozen=True)
class Noise:
    """Noise that may grow with intensity, be correlated between colours and neighbours, or clip.

    Attributes:
        mixing: A square matrix with a row for each colour. Each column is the colour of one
            independent source of unit noise, so the covariance at ``level`` is the matrix times
            its transpose. For grey data it holds just the standard deviation.
        level: The data's mean intensity.
        growth: How the variance grows per unit of intensity, as a share of that at ``level``.
        spectra: Each source's spectrum along the last two axes, unless all are white.
        limits: The least and the greatest value, where the noise was cut off at them.
    """

    mixing: tuple[tuple[float, ...], ...]
    level: float = 0.0
    growth: float = 0.0
    spectra: tuple[Spectrum, ...] = ()
    limits: tuple[float | None, float | None] = (None, None)

    def __post_init__(self) -> None:
        for row in self.mixing:
            if len(row) != len(self.mixing):
                raise WarmerError("The noise's mixing matrix must be square.")
            for entry in row:
                check_number("noise", entry)
        if len(self.spectra) not in (0, len(self.mixing)):
            raise WarmerError("The noise needs one spectrum for each colour, or none.")
        for limit in self.limits:
            check_number("limit", limit or 0)
        check_number("level", self.level)
        check_number("growth", self.growth)

    @classmethod
    def apart(cls, deviations: Sequence[float]) -> Noise:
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
    def source_spectra(self) -> tuple[Spectrum, ...]:
        """The spectra of the :attr:`sources`."""
        return tuple(compress(self.spectra, np.any(self.mixing, axis=0)))

    @property
    def gain(self) -> float:
        """The slope of variance against intensity: for photon noise, the value of one photon."""
        return self.growth * self.std**2

    @property
    def photons(self) -> float:
        """How many photons a sample at ``level`` would hold if they were all its noise."""
        return (self.std / self.gain) ** 2 if self.gain else math.inf

    def relative_variance(self, intensity: Floats) -> Floats:
        """The variance at each intensity, over that at ``level``."""
        variance: Floats = 1 + self.growth * (intensity - self.level)
        return variance.clip(LEAST_VARIANCE)

    def deviations(self, values: NDArray[Any]) -> Floats:
        """The standard deviation at each of ``(colours, *grid)`` values."""
        by_colour = np.linalg.norm(self.mixing, axis=1).reshape(-1, *[1] * (values.ndim - 1))
        deviations: Floats = by_colour * np.sqrt(self.relative_variance(intensity(values[None])[0]))
        return deviations

    def record(self, values: Floats, random: np.random.Generator) -> Floats:
        """Clean ``(colours, *grid)`` values as they would be recorded, with Gaussian noise."""
        unit = random.standard_normal((1, *values.shape), np.float32).astype(values.dtype)
        for source, spectrum in enumerate(self.spectra):
            unit[:, source] = spectrum.shape(unit[:, source])
        unit *= np.sqrt(self.relative_variance(intensity(values[None])))
        low, high = self.limits
        noisy: Floats = values + mix(np.array(self.mixing), unit)[0]
        return noisy.clip(-np.inf if low is None else low, np.inf if high is None else high)

    def __str__(self) -> str:
        details = [f"noise of {self.std:.3g}"]
        if self.growth:
            details.append(f"variance {self.gain:+.3g} per unit of intensity")
        if self.spectra:
            details.append(f"correlated as by a blur of {self.spectra[0].blur:.2g} samples")
        deviations = np.linalg.norm(self.mixing, axis=1)
        if np.ptp(deviations) > 0.1 * self.std:
            details.append("by colour " + " / ".join(f"{d:.3g}" for d in deviations[:4]))
        if limits := [f"{limit:g}" for limit in self.limits if limit is not None]:
            details.append(f"clipped at {' and '.join(limits)}")
        return ", ".join(details)


def mix(matrix: Floats, values: NDArray[Any]) -> Floats:
    """Apply ``matrix`` across the channels of ``(batch, channels, *grid)`` values."""
    matrix = matrix.astype(values.dtype)
    mixed: Floats = (
        values * matrix if matrix.size == 1 else np.einsum("ij,bj...->bi...", matrix, values)
    )
    return mixed


def intensity(values: NDArray[Any]) -> Floats:
    """The brightness of ``(batch, channels, *grid)`` values, with one channel left."""
    if values.shape[1] == 1:
        return values
    mean: Floats = values.mean(axis=1, keepdims=True)
    return mean
