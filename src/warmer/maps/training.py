"""Batch training of a tree-structured map, one level after another."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from warmer.maps.matching import Floats, Indices, Matcher, descend
from warmer.maps.rows import sample
from warmer.maps.sides import sides_down_to

# The neighbourhood's standard deviation in each epoch, in units of the level being trained.
_TOP_WIDTHS = [2.0, 1.5, 1.2, 1.0, 0.9, 0.8, 0.7, 0.7]
_WIDTHS = [2.0, 1.4, 1.1, 1.0, 1.0]
# A level learns from a sample of this many items a unit; more would hardly move it.
_ITEMS_PER_UNIT = 16
_FEWEST, _MOST = 2**11, 2**19


def train(items: Floats, side: int, seed: int) -> list[Floats]:
    """The codebooks of all levels, from the top one down to ``(side, side, d)``."""
    centre = sample(items, _FEWEST, seed).mean(0, dtype=np.float64).astype(np.float32)
    codebooks: list[Floats] = []
    for level_side in sides_down_to(side):
        count = min(max(_ITEMS_PER_UNIT * level_side**2, _FEWEST), _MOST)
        chosen = sample(items, count, seed) - centre
        if codebooks:
            parent_side, widths = len(codebooks[-1]), _WIDTHS
            codebook = _enlarge(codebooks[-1], level_side)
            parents = descend(codebooks, chosen)[-1]
        else:
            parent_side, widths = 1, _TOP_WIDTHS
            codebook = _principal_plane(chosen, level_side)
            parents = np.zeros(len(chosen), np.int32)
        matcher = Matcher(chosen, parents, parent_side, level_side)
        for width in widths:
            codebook = update(codebook, matcher.items, matcher.match(codebook), width)
        codebooks.append(codebook)
    return [codebook + centre for codebook in codebooks]


def update(codebook: Floats, items: Floats, units: Indices, width: float) -> Floats:
    """One batch epoch: each unit becomes the Gaussian-weighted mean of the items around it.

    ``items`` are ``(n, d + 1)`` and end in a 1, so that summing them also counts them.
    """
    side, count = len(codebook), len(items)
    membership = csc_array(
        (np.ones(count, np.float32), units, np.arange(count + 1, dtype=np.int32)), (side**2, count)
    )
    gaps = np.subtract.outer(np.arange(side), np.arange(side)) / width
    blur = np.exp(-0.5 * gaps**2) * (np.abs(gaps) < 5)
    sums = _along_both_axes(blur, (membership @ items).reshape(side, side, -1))
    # A unit with no item within reach stays where it is.
    return np.divide(sums[..., :-1], sums[..., -1:], out=codebook.copy(), where=sums[..., -1:] > 0)


def _principal_plane(centred: Floats, side: int) -> Floats:
    """A grid over the two main axes of the data: a start that is already in order."""
    variances, axes = np.linalg.eigh(centred.T.astype(np.float64) @ centred / len(centred))
    spans = (axes * np.sqrt(np.abs(variances))).T[::-1]
    second = spans[1] if len(spans) > 1 else spans[0] / side
    steps = np.linspace(-1, 1, side)
    return np.asarray(steps[:, None, None] * spans[0] + steps[:, None] * second, np.float32)


def _enlarge(codebook: Floats, side: int) -> Floats:
    """Bilinear interpolation between the parents."""
    parents = np.arange(len(codebook))
    positions = np.clip((np.arange(side) + 0.5) * len(parents) / side - 0.5, 0, parents[-1])
    return _along_both_axes(np.maximum(1 - np.abs(positions[:, None] - parents), 0), codebook)


def _along_both_axes(matrix: NDArray[np.floating], grid: Floats) -> Floats:
    single = matrix.astype(np.float32)
    return single @ (single @ grid.reshape(len(grid), -1)).reshape(len(single), len(grid), -1)
