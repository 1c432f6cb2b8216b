"""What :func:`warmer.changepoints` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.changes import Indices, Reals
from warmer.analysis.legend import Legend

Position = float | np.datetime64 | np.timedelta64


@dataclass(frozen=True, eq=False)
class Layer:
    """The stretch between two changes.

    Attributes:
        top: Its least position, which is that of the change before it.
        base: The top of the next layer, or the last position of all.
        mean: Of its known values: a number, or one for each column.
        std: Their standard deviation.
        samples: The number of rows with a known value.
    """

    top: Position
    base: Position
    mean: float | Reals
    std: float | Reals
    samples: int


@dataclass(frozen=True, eq=False)
class Changes:
    """The changes in a series, in order of position. ``len`` gives their number.

    Attributes:
        indices: The row of the first sample after each change.
        positions: That sample's ``x``, or its row if there was no ``x``.
        sizes: The jump in level, ``(changes,)`` or ``(changes, columns)``. Where only the slope
            changes, it is small.
        confidence: The probability that a true change lies within five samples.
        ranges: ``(changes, 2)``, the positions between which each lies with 95% probability.
        layers: The stretches that the changes divide.
        fitted: The flat or sloping pieces that were fitted, shaped like the data.
        data: The data as they were given.
        x: The position of every row.
        legend: Names and units, for plots.
    """

    indices: Indices
    positions: NDArray[Any]
    sizes: Reals
    confidence: Reals
    ranges: NDArray[Any] = field(repr=False)
    layers: tuple[Layer, ...] = field(repr=False)
    fitted: Reals = field(repr=False)
    data: Reals = field(repr=False)
    x: NDArray[Any] = field(repr=False)
    legend: Legend = field(default=Legend(), repr=False)

    def __len__(self) -> int:
        return len(self.indices)
