"""Two ways to spread impulses over a level: by position alone, or heeding cluster borders.

Both take and give a field of ``side * side`` values. Their reach grows with the root of the side.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from warmer.jit import kernel
from warmer.maps.level import Level

type Field = NDArray[np.float64]
type Indices = NDArray[np.int32]


class _Factor(NamedTuple):
    """A symmetric matrix as ``L D Lᵀ``, with unit ``i`` moved to ``places[i]``."""

    places: Indices
    diagonal: Field
    starts: Indices
    """Of each column of ``L`` in ``rows`` and ``values``, which leave out its diagonal of ones."""
    rows: Indices
    values: Field


# A level's step is the same in every round of every search.
_factors: WeakKeyDictionary[Level, _Factor] = WeakKeyDictionary()


def low_pass(level: Level, impulses: Field) -> Field:
    """Convolve along both axes with a triangle of height 1."""
    offsets = np.subtract.outer(np.arange(level.side), np.arange(level.side))
    triangle = np.maximum(1 - np.abs(offsets) / (_reach(level) + 1), 0)
    return np.ravel(triangle @ impulses.reshape(level.side, level.side) @ triangle)


def diffuse(level: Level, impulses: Field) -> Field:
    """Take one implicit diffusion step, in which units far apart in the data conduct little."""
    if level not in _factors:
        _factors[level] = _factorise(_step_matrix(level))
    # The same total as the triangle's, so that the levels count alike under both.
    return _solve(impulses, *_factors[level]) * (_reach(level) + 1) ** 2


def _reach(level: Level) -> float:
    """1, 2, 4 and 8 units on levels of side 4, 16, 64 and 256."""
    return float(np.sqrt(level.side) / 2)


def _step_matrix(level: Level) -> sparse.csc_array[np.float64]:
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


def _factorise(matrix: sparse.csc_array[np.float64]) -> _Factor:
    """The factor is copied out, because SuperLU's memory belongs to the thread that asked for it.

    Another thread cannot free it, and if its own is alive at exit, the process ends in failure.
    """
    factor = splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    below = sparse.tril(factor.L, -1, "csc")
    places = factor.perm_c.astype(np.int32)
    return _Factor(places, factor.U.diagonal(), below.indptr, below.indices, below.data)


@kernel
def _solve(
    right: Field, places: Indices, diagonal: Field, starts: Indices, rows: Indices, values: Field
) -> Field:
    moved = np.empty(len(right))
    moved[places] = right
    for column in range(len(moved)):
        known = moved[column]
        for entry in range(starts[column], starts[column + 1]):
            moved[rows[entry]] -= values[entry] * known
    for column in range(len(moved) - 1, -1, -1):
        rest = moved[column] / diagonal[column]
        for entry in range(starts[column], starts[column + 1]):
            rest -= values[entry] * moved[rows[entry]]
        moved[column] = rest
    return moved[places]
