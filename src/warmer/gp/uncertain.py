"""What every estimate with error bars can do."""

from abc import ABC, abstractmethod
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warmer.diffusion import Floats
from warmer.errors import WarmerError


class Uncertain(ABC):
    """Estimated ``values``, which ``np.asarray`` gives, and how far off they may be."""

    values: Floats

    @abstractmethod
    def std(self) -> Floats:
        """The standard deviation of each value's error."""

    def interval(self, level: float = 0.9) -> tuple[Floats, Floats]:
        """The lower and upper bounds between which the share ``level`` of true values lie."""
        if not isinstance(level, Real) or not 0 < level < 1:
            raise WarmerError(f"The level is {level!r}. Give a share between 0 and 1, such as 0.9.")
        reach = NormalDist().inv_cdf(0.5 + level / 2) * self.std()
        return self.values - reach, self.values + reach

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)
