"""The objects that a search may give, and how all others lead to them."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.tree import Rows, Tree
from warmer.errors import check_choice
from warmer.search.shortlist import distinct

type Choice = NDArray[np.bool_]
"""A flag for each object of the tree."""


class Pool:
    """All objects of one kind, or all items. A mailbox counts as a folder of messages."""

    def __init__(self, tree: Tree, chosen: Choice) -> None:
        self._tree, self._chosen = tree, chosen

    @classmethod
    def of(cls, tree: Tree, kind: str | None) -> Self:
        chosen = np.zeros(len(tree), bool)
        if kind is None:
            chosen[: tree.items] = True
            if not tree.is_flat:
                chosen[tree.of_kind("message")], chosen[tree.of_kind("mailbox")] = True, False
        else:
            check_choice("kind", kind, tree.present_kinds)
            chosen[tree.of_kind(kind)] = True
        return cls(tree, chosen)

    @cached_property
    def parts_each(self) -> float:
        """How many objects are scored for each one in the pool, itself included."""
        if self._tree.is_flat:
            return 1
        return float(np.sum(self._owners >= 0) / (np.sum(self._chosen) or 1))

    def under(self, rows: Rows | None) -> Choice:
        """Those of the pool that are among ``rows`` or their parts. ``None`` stands for all."""
        return self._chosen.copy() if rows is None else self._chosen & self._tree.under(rows)

    def serving(self, members: Rows, eligible: Choice) -> Choice:
        """For each of ``members``, whether it may lead to an eligible object."""
        if self._tree.is_flat:
            return eligible if len(members) == len(eligible) else eligible[members]
        owners = self._owners[members]
        return np.asarray(eligible[owners] | (owners < 0))

    def relatives(self, rows: Rows, eligible: Choice) -> Rows:
        """The eligible objects that ``rows`` are or belong to, or else are parent or sibling of."""
        if self._tree.is_flat:
            return rows[eligible[rows]]
        owners = self._owners[rows]
        outside = rows[owners < 0]
        parents = self._tree.parents[outside]
        near = self._tree.children(distinct([outside, parents[parents >= 0]]))[0]
        found = distinct([owners[owners >= 0], near])
        return found[eligible[found]]

    def undescribed(self, memberships: list[Rows]) -> Rows:
        """Those of the pool that neither are nor have a member of any of these."""
        if any(len(members) == len(self._tree) for members in memberships):
            return np.empty(0, np.int64)
        left = self._chosen.copy()
        for members in memberships:
            owners = self._owners[members]
            left[owners[owners >= 0]] = False
        return np.flatnonzero(left)

    @cached_property
    def _owners(self) -> Rows:
        return self._tree.nearest(self._chosen)
