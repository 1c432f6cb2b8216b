"""One level of a trained map."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Level:
    """A square grid of units, with the items placed on it. Units are numbered row by row."""

    codebook: NDArray[np.float32]
    """Each unit's model vector, ``(side, side, d)``."""
    units: NDArray[np.int32]
    """Each item's best-matching unit, ``(n,)``."""
    labels: NDArray[np.int32]
    """The item that stands for each unit, ``(side, side)``."""

    @property
    def side(self) -> int:
        return len(self.codebook)

    def gaps(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Distances from each unit to the one below, ``(side - 1, side)``, and to its right."""
        down, right = (np.linalg.norm(np.diff(self.codebook, axis=a), axis=-1) for a in (0, 1))
        return down, right
