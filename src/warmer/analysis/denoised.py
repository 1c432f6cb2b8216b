"""What :func:`warmer.denoise` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warmer.analysis.noise import Noise
from warmer.analysis.settings import Settings
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Geometry


@dataclass(frozen=True, eq=False)
class Trace:
    """The stopping criterion of one channel over diffusion time, the first entry being the data's.

    Attributes:
        criterion: Its name.
        times: The diffusion time after each step.
        values: For ``sure``, the estimated mean squared error in the data's squared units.
    """

    criterion: str
    times: NDArray[np.float64]
    values: NDArray[np.float64]

    @property
    def best(self) -> int:
        """The number of steps at which the criterion is least."""
        return int(np.argmin(self.values))


@dataclass(frozen=True, eq=False)
class Denoised:
    """Denoised data, and how they came about. ``np.asarray`` gives the values.

    Attributes:
        values: The result, shaped like the data and in their units.
        settings: The tuned filter, which ``denoise(other, settings=...)`` repeats.
        traces: The criterion over time, for each index along the ``C`` axis.
        data: The data as they were given.
        geometry: Their axes and spacing.
    """

    values: Floats = field(repr=False)
    settings: Settings
    traces: tuple[Trace, ...] = field(repr=False)
    data: NDArray[Any] = field(repr=False)
    geometry: Geometry = field(repr=False)

    @property
    def noise(self) -> Noise:
        """The noise that was found. Separate channels each have their own, in ``settings``."""
        first, *others = (channel.noise for channel in self.settings.channels)
        return Noise.apart([noise.std for noise in (first, *others)]) if others else first

    @property
    def trace(self) -> Trace:
        """The criterion over time, for the first channel."""
        return self.traces[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)
