"""How much a feature should count before there are marks, when nothing is known of its origin."""

import numpy as np
from numpy.typing import NDArray

from warmer.maps.rows import sample

_SAMPLE, _PROBES = 20_000, 500
_NEIGHBOUR = 5  # Past an item's copies, which say nothing about classes.
# Chance alone gives noise a clustering up to the first. The second leaves no doubt of structure.
_BY_CHANCE, _CERTAIN = 0.01, 0.06


def prior(points: NDArray[np.float32]) -> float:
    """High for a feature that has many axes and forms clusters in them, as good embeddings do.

    Items are alike in a few axes by accident, and in many only for a reason. Noise has many axes
    too, but no clusters.
    """
    chosen = sample(points, _SAMPLE, seed=0)[:, :-1]
    centred = chosen - chosen.mean(0, dtype=np.float64)
    covariance = centred.T @ centred
    if len(points) <= 4 * _NEIGHBOUR or np.trace(covariance) < 1e-9:
        return float(_BY_CHANCE**2)
    axes = np.trace(covariance) ** 2 / np.sum(covariance**2)
    structure = np.clip(_clustering(chosen) - _BY_CHANCE, 0.001, _CERTAIN - _BY_CHANCE)
    return float((axes * structure) ** 2)


def _clustering(real: NDArray[np.float32]) -> float:
    """By what share an item's neighbours would be farther if the axes were shuffled apart."""
    shuffled = np.random.default_rng(0).permuted(real, axis=0)
    return _reach(shuffled) / _reach(real) - 1


def _reach(points: NDArray[np.float32]) -> float:
    """The mean distance between the directions of a point and of its few-th neighbour."""
    directions = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
    dots = sample(directions, _PROBES, seed=0) @ directions.T
    near = np.partition(dots, -_NEIGHBOUR - 1, axis=1)[:, -_NEIGHBOUR - 1]
    return float(np.sqrt(np.abs(2 - 2 * near)).mean()) + 1e-6
