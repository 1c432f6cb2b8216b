"""A map as an index: its units sharpened into cells, each with the list of its items.

Descending the tree scatters a cluster whenever a coarse border cuts through it. So the cells start
from the map, are trained on with no neighbourhood, and take their items by a full search.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from warmer.maps.rows import chunks, sample

type Floats = NDArray[np.float32]

FEWEST_ITEMS = 8192
"""Up to this many items are scanned about as fast as they are looked up."""
_ITEMS_PER_CELL = 16
_EPOCHS = 3


@dataclass(frozen=True, eq=False)
class Cells:
    """A partition of ``n`` items into ``c`` cells."""

    centres: Floats
    """The mean of each cell's items, ``(c, d)``."""
    of_item: NDArray[np.int32]
    """Each item's cell, ``(n,)``."""
    members: NDArray[np.int32]
    """The items, sorted by cell, ``(n,)``."""
    starts: NDArray[np.int64]
    """Where each cell starts in ``members``, and where the last one ends, ``(c + 1,)``."""

    @cached_property
    def half_squares(self) -> Floats:
        """``‖c‖² / 2``. The centre nearest to ``x`` is the one with the most ``x·c`` above that."""
        return np.asarray(np.einsum("ij,ij->i", self.centres, self.centres) / 2)

    @cached_property
    def sharpness(self) -> float:
        """The share of the variance that lies between cells, for items of unit length."""
        shares = np.diff(self.starts) / len(self.members)
        offset = np.sum((shares @ self.centres) ** 2)
        between = 2 * shares @ self.half_squares - offset
        return float(between / (1 - offset)) if offset < 0.999 else 1

    def items(self, cells: NDArray[np.intp]) -> NDArray[np.int32]:
        """The items of these cells, one cell after another."""
        sizes = self.starts[cells + 1] - self.starts[cells]
        jumps = np.repeat(self.starts[cells] - (np.cumsum(sizes) - sizes), sizes)
        return np.asarray(self.members[jumps + np.arange(len(jumps))])


def train_centres(codebooks: Sequence[Floats], items: Floats) -> Floats:
    """Centres that start as items at even steps along the trained map."""
    from warmer.maps.matching import descend

    count = 1024 if len(items) < 2**16 else 4096
    chosen = np.array(sample(items, _ITEMS_PER_CELL * count, seed=1))
    along = np.argsort(descend(codebooks, chosen)[-1], kind="stable")
    centres: Floats = chosen[along[np.linspace(0, len(along) - 1, count).astype(int)]]
    for _ in range(_EPOCHS):
        centres = partition(centres, chosen).centres
    return centres


def partition(centres: Floats, items: Floats) -> Cells:
    """Give each item to its nearest centre, and move the centres to the means of their items."""
    from scipy.sparse import csc_array

    weights = np.vstack([centres.T, -np.einsum("ij,ij->i", centres, centres) / 2])
    of_item = np.empty(len(items), np.int32)
    for rows in chunks(len(items), 256):
        lifted = np.ones((rows.stop - rows.start, len(weights)), np.float32)
        lifted[:, :-1] = items[rows]
        of_item[rows] = (lifted @ weights).argmax(1)
    shape = len(centres), len(items)
    membership = csc_array(
        (np.ones(len(items), np.float32), of_item, np.arange(shape[1] + 1)), shape
    )
    sizes = np.bincount(of_item, minlength=len(centres))[:, None]
    means = np.divide(membership @ items, sizes, out=np.array(centres), where=sizes > 0)
    members = np.argsort(of_item.astype(np.uint16), kind="stable").astype(np.int32)
    return Cells(means, of_item, members, np.append(0, np.cumsum(sizes)))
