"""Fisher's linear discriminant, regularised, as a plain projection of several features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Floats
from warmer.collection.tree import Rows

# In units of the joined features' total variance. Results change little from 0.03 to 1.
_RIDGE = 0.3
_MOST_AXES = 64
_SPARE = 0.2  # The length of the spare axis, beside discriminants of length 1.


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Takes the joined vectors ``x`` to ``x @ weights + offset``, where classes lie apart."""

    weights: Floats
    """``(d, k)``."""
    offset: Floats
    """``(k,)``."""
    corners: Floats
    """Where an ideal object of each class would lie, ``(classes, k)``."""
    accuracy: Floats
    """The share of the labelled objects that get their own class when they are left out."""

    @classmethod
    def fit(cls, sources: Sequence[Floats], classes: Rows, count: int) -> Self:
        """Learn from one ``(m, d_f)`` matrix for each feature, and classes below ``count``.

        Ridge regression on the classes' indicators spans the same axes as Fisher's criterion with
        a shrunken covariance does, and gives them a scale that suits unseen objects: that of the
        expected indicator.
        """
        means = [vectors.mean(0, dtype=np.float64) for vectors in sources]
        centred = [vectors - mean for vectors, mean in zip(sources, means, strict=True)]
        spreads = np.array([np.sqrt(part.var(0).sum() * len(sources)) for part in centred])
        # Rounding is all that varies in a constant feature.
        spreads[spreads <= 1e-6 * np.array(list(map(np.linalg.norm, means)))] = np.inf
        gains = np.repeat(1 / spreads, list(map(len, means)))
        joined = np.hstack(centred) * gains

        sizes = np.bincount(classes, minlength=count)
        codes = np.eye(count)[:, sizes > 0]
        codes -= codes[classes].mean(0)
        solver = _ridge(joined)
        weights = solver @ codes[classes]
        fitted = joined @ weights
        leverages = np.einsum("ij,ji->i", joined, solver)[:, None] + 1 / len(joined)
        held_out = (fitted - leverages * codes[classes]) / (1 - leverages).clip(1e-12)

        # The indicators add up to a constant, so one axis holds nothing.
        axes = np.linalg.eigh(fitted.T @ fitted)[1][:, :0:-1][:, :_MOST_AXES]
        weights, corners = weights @ axes, codes @ axes
        corners[sizes == 0] = np.inf
        accuracy = np.mean(nearest(held_out @ axes, corners) == classes)
        if axes.shape[1] == 1:  # Two classes give a line, and a map needs a surface.
            spare = _SPARE * (fitted @ axes).std() * _main_axis(joined, classes)
            weights, corners = np.column_stack([weights, spare]), np.pad(corners, [(0, 0), (0, 1)])
        weights *= gains[:, None]
        arrays = weights, -np.concatenate(means) @ weights, corners, accuracy
        return cls(*(np.asarray(array, np.float32) for array in arrays))

    def __call__(self, *sources: Floats) -> Floats:
        """Project ``n`` objects, given their vectors in each feature."""
        parts = np.split(self.weights, np.cumsum([vectors.shape[1] for vectors in sources])[:-1])
        return np.asarray(sum(map(np.matmul, sources, parts, strict=True), self.offset), np.float32)


def nearest(vectors: NDArray[np.floating], corners: NDArray[np.floating]) -> Rows:
    """The class of each projected vector. A class whose corner is at infinity gets none."""
    known = np.flatnonzero(np.isfinite(corners).all(1))
    nearness = vectors @ corners[known].T - (corners[known] ** 2).sum(1) / 2
    classes: Rows = known[nearness.argmax(1)]
    return classes


def _ridge(joined: NDArray[np.float64]) -> NDArray[np.floating]:
    """The ``(d, m)`` matrix that takes targets to weights, through the smaller inverse."""
    if joined.shape[1] > len(joined):
        return _ridge(joined.T).T
    return np.linalg.inv(joined.T @ joined + _RIDGE * np.eye(joined.shape[1])) @ joined.T


def _main_axis(joined: NDArray[np.float64], classes: Rows) -> NDArray[np.float64]:
    """Roughly the direction in which objects of one class differ most, scaled to deviation 1."""
    within = joined.copy()
    for own in np.unique(classes):
        within[classes == own] -= joined[classes == own].mean(0)
    axis = within[np.argmax((within**2).sum(1))]
    for _ in range(20):
        axis = (within @ axis) @ within
        axis /= (within @ axis).std() or 1
    return np.asarray(axis)
