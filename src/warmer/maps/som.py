"""The tree-structured self-organizing map (Koikkalainen and Oja 1990)."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.blas import serial_blas
from warmer.errors import WarmerError
from warmer.maps.level import Level
from warmer.maps.matching import descend, place
from warmer.maps.rows import checked
from warmer.maps.sides import side_for
from warmer.maps.training import train

_LARGEST_SIDE = 1024


class TreeSOM:
    """A stack of square maps, each with four times the side of the one above it.

    A level starts from its parent, and an item looks for its unit only under its parent unit, so
    matching an item costs the logarithm of the number of units. ``side`` is that of the finest
    level; by default it suits the number of items. The same ``seed`` gives the same map.

    >>> items = np.random.default_rng(0).normal(size=(1000, 5))
    >>> som = TreeSOM(side=16).fit(items)
    >>> [level.side for level in som.levels], som.codebook.shape, som.predict(items).shape
    ([4, 16], (16, 16, 5), (1000,))
    """

    def __init__(self, side: int | None = None, *, seed: int = 0) -> None:
        if side is not None and not (isinstance(side, Integral) and 2 <= side <= _LARGEST_SIDE):
            raise WarmerError(
                f"A map cannot have side {side!r}. Give a whole number from 2 to {_LARGEST_SIDE}."
            )
        self._side, self._seed = side, seed
        self._levels: tuple[Level, ...] = ()

    def fit(self, data: ArrayLike) -> Self:
        """Train on ``(n, d)`` items, and label every unit with one of them."""
        items = checked(data, "The map's data")
        side = int(self._side or side_for(len(items)))
        with serial_blas():
            self._levels = place(train(items, side, self._seed), items)
        return self

    def predict(self, data: ArrayLike) -> NDArray[np.int32]:
        """The finest level's unit for each of ``(n, d)`` items, as ``row * side + column``."""
        items, trained = checked(data, "The map's data"), self.codebook.shape[-1]
        if items.shape[1] != trained:
            raise WarmerError(
                f"The data has {items.shape[1]} columns, but the map was fitted on {trained}. "
                "Pass vectors of the same kind."
            )
        with serial_blas():
            return np.asarray(descend([level.codebook for level in self.levels], items)[-1])

    @property
    def levels(self) -> tuple[Level, ...]:
        """All levels, from coarse to fine."""
        if not self._levels:
            raise WarmerError("This map has not been trained. Call its fit method first.")
        return self._levels

    @property
    def codebook(self) -> NDArray[np.float32]:
        """The finest level's model vectors, ``(side, side, d)``."""
        return self.levels[-1].codebook

    @property
    def labels(self) -> NDArray[np.int32]:
        """The row of the training data that stands for each finest unit, ``(side, side)``."""
        return self.levels[-1].labels
