"""What is expected of each object before there are marks, because of words or of concepts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space
from warmer.collection.tree import Rows, Tree
from warmer.search.examples import Outsider
from warmer.search.order import highest
from warmer.search.sharing import Vector

_LEADING = 4096
_HANDED_ON = 0.95  # Below 1, so that the part that matches stands out among its siblings.


@dataclass(frozen=True, eq=False)
class Lead:
    """The marks that one would expect."""

    hints: Vector
    """One for each object in the tree. Those of something unwanted are negative."""
    hint: Callable[[Outsider], float] = lambda outsider: 0.0
    """The same for a picture from outside."""
    is_wanted: bool = True
    impulses: tuple[Callable[[Space], list[Vector]], ...] = ()
    """What each of its concepts puts on the levels of a space's map."""
    is_of_concepts: bool = False
    """Whether it holds no words. Then its hints are chances, and its impulses say all it does."""

    @classmethod
    def sum(cls, leads: Sequence[Self]) -> Self | None:
        """All of them together. The wanted ones share the credit."""
        if len(leads) < 2:
            return leads[0] if leads else None
        wanted = sum(lead.is_wanted for lead in leads)
        pairs = [(lead, 1 / wanted if lead.is_wanted else 1) for lead in leads]
        return cls(
            np.sum([share * lead.hints for lead, share in pairs], axis=0),
            lambda outsider: sum(share * lead.hint(outsider) for lead, share in pairs),
            wanted > 0,
            tuple(impulses for lead in leads for impulses in lead.impulses),
            all(lead.is_of_concepts for lead in leads),
        )

    @cached_property
    def leading(self) -> Rows:
        """The objects that fit best."""
        return highest(self.hints, _LEADING)


def hand_on(tree: Tree, members: Rows, hints: NDArray[np.floating]) -> Vector:
    """A hint for every object, given some from 0 up for the ``members``.

    Another object gets the best one among its parts, or else among its parent and its siblings.
    """
    own = np.zeros(len(tree))
    own[members] = hints
    if tree.is_flat:
        return own
    parts = np.arange(tree.items, len(tree))
    near = own.copy()
    np.maximum.at(near, tree.parents[parts], own[parts])
    handed = own.copy()
    rows = parts[own[parts] > 0]
    while len(rows):
        np.maximum.at(handed, tree.parents[rows], handed[rows])
        rows = np.unique(tree.parents[rows])
        rows = rows[rows >= tree.items]
    is_other = handed == 0
    is_other[members] = False
    rows = np.flatnonzero(near)
    while len(rows := tree.children(rows)[0]):
        rows = rows[is_other[rows]]
        near[rows] = handed[rows] = np.maximum(handed[rows], _HANDED_ON * near[tree.parents[rows]])
    return handed
