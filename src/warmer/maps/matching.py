"""Finding best-matching units by descending the tree, and an item to stand for each unit."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from warmer.maps.cells import Cells
from warmer.maps.level import Level
from warmer.maps.rows import chunks

type Floats = NDArray[np.float32]
type Indices = NDArray[np.int32]

# The side of the window searched under a parent: its 4 × 4 children, and a margin around them.
_WINDOW = 8
# An empty unit looks for a label among this many occupied units before it, and as many after it.
_LENDERS = 1024
_CHUNK = 65_536


class Matcher:
    """Matches the same items against a level again and again, as training changes its codebook.

    Items under one parent share a window, so sorted by parent they need one small matrix product
    each. With a 1 appended to every item, that product also adds the units' squared norms.
    """

    def __init__(self, items: Floats, parents: Indices, parent_side: int, side: int) -> None:
        self.order = np.argsort(parents.astype(np.min_scalar_type(parent_side**2)), kind="stable")
        self.items = np.ones((len(items), items.shape[1] + 1), np.float32)
        """The items in ``order``, each with its 1, ``(n, d + 1)``."""
        self.items[:, :-1] = items[self.order]
        self._parents = parents[self.order]
        self._bounds = np.searchsorted(self._parents, np.arange(parent_side**2 + 1)).tolist()
        self._windows = _windows(parent_side, side)

    def match(self, codebook: Floats) -> Indices:
        """The best unit of each of ``self.items`` within its window, ``(n,)``."""
        weights = _weights(codebook.reshape(-1, codebook.shape[-1]))
        best = np.empty(len(self.items), np.intp)
        for window, (start, stop) in zip(self._windows, pairwise(self._bounds), strict=True):
            if start < stop:
                (self.items[start:stop] @ weights[window].T).argmin(1, out=best[start:stop])
        return self._windows[self._parents, best]

    def units(self, codebook: Floats) -> Indices:
        """The same, in the order in which the items were given."""
        units = np.empty(len(self.items), np.int32)
        units[self.order] = self.match(codebook)
        return units


def descend(codebooks: Sequence[Floats], items: Floats, upper: Indices | None = None) -> Indices:
    """Each item's best-matching unit on each level, ``(levels, n)``, in bounded memory.

    ``upper`` gives the units on the first few levels, where those are settled.
    """
    # Distances by dot products lose their precision far from the origin.
    centre = codebooks[0].mean((0, 1))
    centred = [codebook - centre for codebook in codebooks]
    units = np.empty((len(codebooks), len(items)), np.int32)
    for rows in chunks(len(items), _CHUNK):
        chunk = items[rows] - centre
        parents, parent_side = np.zeros(len(chunk), np.int32), 1
        for depth, codebook in enumerate(centred):
            if upper is not None and depth < len(upper):
                parents = upper[depth, rows]
            else:
                parents = Matcher(chunk, parents, parent_side, len(codebook)).units(codebook)
            units[depth, rows], parent_side = parents, len(codebook)
    return units


def place(
    codebooks: Sequence[Floats], items: Floats, cells: Cells | None = None
) -> tuple[Level, ...]:
    """Put ``(n, d)`` items on trained levels, and give every unit its label.

    The items of a cell go down together as far as the last level, so that a cluster stays whole.
    """
    upper = descend(codebooks[:-1], cells.centres)[:, cells.of_item] if cells else None
    return tuple(
        Level(codebook, units, _labels(codebook, items, units))
        for codebook, units in zip(codebooks, descend(codebooks, items, upper), strict=True)
    )


def _labels(codebook: Floats, items: Floats, units: Indices) -> Indices:
    """The nearest of each unit's own items. An empty unit borrows the nearest other label."""
    models = codebook.reshape(-1, codebook.shape[-1])
    errors = np.empty(len(items), np.float32)
    for rows in chunks(len(items), 2048):
        gaps = items[rows] - models[units[rows]]
        errors[rows] = np.einsum("ij,ij->i", gaps, gaps)
    least = np.full(len(models), np.inf, np.float32)
    np.minimum.at(least, units, errors)
    nearest = np.flatnonzero(errors == least[units])
    labels = np.full(len(models), -1, np.int32)
    labels[units[nearest]] = nearest

    empty, occupied = np.flatnonzero(labels < 0), np.flatnonzero(labels >= 0)
    lenders, centre = labels[occupied], models.mean(0)
    weights = _weights(items[lenders] - centre)
    for rows in chunks(len(empty), 256):
        first, last = np.searchsorted(occupied, empty[rows][[0, -1]])
        band = slice(max(first - _LENDERS, 0), last + _LENDERS)
        distances = (models[empty[rows]] - centre) @ weights[band, :-1].T + weights[band, -1]
        labels[empty[rows]] = lenders[band][distances.argmin(1)]
    return labels.reshape(codebook.shape[:2])


def _weights(models: Floats) -> Floats:
    """Rows whose product with ``(x, 1)`` is ``‖x − m‖² − ‖x‖²``, for each model vector ``m``."""
    return np.column_stack([-2 * models, np.einsum("ij,ij->i", models, models)])


def _windows(parent_side: int, side: int) -> Indices:
    """The units searched under each parent, ``(parents, window)``."""
    width = min(side, _WINDOW)
    centres = (np.arange(parent_side) + 0.5) * side / parent_side
    starts = np.clip(np.round(centres - width / 2), 0, side - width).astype(np.int32)
    lines = starts[:, None] + np.arange(width, dtype=np.int32)
    grid = lines[:, None, :, None] * side + lines[None, :, None, :]
    return np.asarray(grid, np.int32).reshape(parent_side**2, width**2)
