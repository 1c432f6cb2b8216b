"""Two ways to spread impulses over a level: by position alone, or heeding cluster borders.

Both take and give a field of ``side * side`` values. Their reach grows with the root of the side.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from warmer.maps.level import Level

Field = NDArray[np.float64]

# A level's step is the same in every round of every search.
_factors: "WeakKeyDictionary[Level, SuperLU[np.float64]]" = WeakKeyDictionary()


def low_pass(level: Level, impulses: Field) -> Field:
    """Convolve along both axes with a triangle of height 1."""
    offsets = np.subtract.outer(np.arange(level.side), np.arange(level.side))
    triangle = np.maximum(1 - np.abs(offsets) / (_reach(level) + 1), 0)
    return np.ravel(triangle @ impulses.reshape(level.side, level.side) @ triangle)


def diffuse(level: Level, impulses: Field) -> Field:
    """Take one implicit diffusion step, in which units far apart in the data conduct little."""
    if level not in _factors:
        _factors[level] = splu(_step_matrix(level))
    # The same total as the triangle's, so that the levels count alike under both.
    return _factors[level].solve(impulses) * (_reach(level) + 1) ** 2


def _reach(level: Level) -> float:
    """1, 2, 4 and 8 units on levels of side 4, 16, 64 and 256."""
    return float(np.sqrt(level.side) / 2)


def _step_matrix(level: Level) -> "sparse.csc_array[np.float64]":
    """``I + τL``, with ``L`` the grid's Laplacian under the conductances of its links."""
    grid = np.arange(level.side**2).reshape(level.side, level.side)
    first = np.concatenate([grid[:-1], grid[:, :-1]], axis=None)
    second = np.concatenate([grid[1:], grid[:, 1:]], axis=None)
    gaps = np.concatenate(level.gaps(), axis=None, dtype=np.float64)
    conductance = 1 / (1 + (gaps / (gaps.mean() or 1)) ** 2)
    tau = _reach(level) ** 2 / 4  # Over average links, this spreads as far as the triangle.
    links = sparse.coo_array((tau * conductance, (first, second)), (grid.size,) * 2)
    both_ways = links + links.T
    diagonal = sparse.diags_array(1 + both_ways.sum(0), dtype=np.float64)
    return sparse.csc_array(diagonal.tocsc() - both_ways.tocsc())
