"""All objects of a generation as one forest: the items first, and then each item's parts.

An object goes by its row. A part's row is above its parent's, and an item's parts lie together.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.parts import Details

type Rows = NDArray[np.int64]

KINDS = ("image", "region", "video", "shot", "audio", "text", "page", "message", "mailbox")
"""A generation stores a kind as its position here, so append to this list and never reorder it."""


class Node(NamedTuple):
    """One object in the outline of a file, which lists the item and then its parts."""

    parent: int
    """Its parent's position in the outline, or -1."""
    name: str
    kind: str
    details: str
    """:class:`Details` as JSON."""


type Outline = Sequence[Node]
PLAIN: Outline = (Node(-1, "", "image", ""),)
"""The outline of an image that has no parts."""


class Tree:
    """Who is whose part, and what is known of each. The arrays may be memory-mapped."""

    def __init__(
        self, parents: Rows, kinds: NDArray[np.uint8], notes: NDArray[np.uint8], ends: Rows
    ) -> None:
        self.parents = parents
        """Each object's parent, or -1 for an item."""
        self.kinds = kinds
        """Each object's position in :data:`KINDS`."""
        self.notes, self.ends = notes, ends
        """Each object's name and details, and where those end."""
        self.is_flat = bool(parents[-1] < 0)
        """Whether nothing has parts."""
        self.items = len(parents) if self.is_flat else int(np.argmax(parents >= 0))
        self._of_kind: dict[str, Rows] = {}

    @classmethod
    def plain(cls, count: int) -> Self:
        """So many images with no parts. They take no memory."""
        none, zero = (np.broadcast_to(np.int64(value), count) for value in (-1, 0))
        return cls(none, np.broadcast_to(np.uint8(0), count), np.empty(0, np.uint8), zero)

    @classmethod
    def of(cls, outlines: Sequence[Outline]) -> Self:
        """Join the outlines of all items."""
        nodes, parents = [outline[0] for outline in outlines], [-1] * len(outlines)
        for item, outline in enumerate(outlines):
            before = len(nodes) - 1
            parents += [before + node.parent if node.parent else item for node in outline[1:]]
            nodes += outline[1:]
        notes = [f"{node.name}#{node.details}".encode() for node in nodes]
        return cls(
            np.array(parents, np.int64),
            np.array([KINDS.index(node.kind) for node in nodes], np.uint8),
            np.frombuffer(b"".join(notes), np.uint8),
            np.cumsum(list(map(len, notes)), dtype=np.int64),
        )

    def __len__(self) -> int:
        return len(self.parents)

    def kind(self, row: int) -> str:
        return KINDS[self.kinds[row]]

    def name(self, row: int) -> str:
        """What follows the last ``#`` in a part's id."""
        return self._note(row)[0]

    def details(self, row: int) -> Details:
        return Details.from_json(self._note(row)[1])

    def outline(self, item: int) -> Outline:
        """The outline that an item was built from."""
        first, stop = self._part_bounds[item : item + 2].tolist()
        nodes = []
        for row in (item, *range(first, stop)):
            parent = int(self.parents[row])
            name, details = self._note(row)
            position = parent - first + 1 if parent >= self.items else min(parent, 0)
            nodes.append(Node(position, name, self.kind(row), details))
        return nodes

    def of_kind(self, kind: str) -> Rows:
        """The objects of a kind, in order. It is the same array at every call."""
        if kind not in self._of_kind:
            self._of_kind.setdefault(kind, np.flatnonzero(self.kinds == KINDS.index(kind)))
        return self._of_kind[kind]

    @cached_property
    def present_kinds(self) -> list[str]:
        return [KINDS[kind] for kind in np.flatnonzero(np.bincount(self.kinds))]

    @cached_property
    def roots(self) -> Rows:
        """The item that each object is, or is a part of."""
        return self.nearest(self.parents < 0)

    def nearest(self, chosen: NDArray[np.bool_]) -> Rows:
        """For each object, itself or its nearest ancestor that is ``chosen``, or else -1."""
        found = np.where(chosen, np.arange(len(self)), self.parents)
        pending = np.flatnonzero(~chosen & (found >= 0))
        while len(pending := pending[~chosen[found[pending]]]):
            found[pending] = self.parents[found[pending]]
            pending = pending[found[pending] >= 0]
        return found

    def under(self, rows: Rows) -> NDArray[np.bool_]:
        """For each object, whether it is one of ``rows`` or a part of one."""
        chosen = np.zeros(len(self), bool)
        chosen[rows] = True
        return chosen if self.is_flat else self.nearest(chosen) >= 0

    def children(self, rows: Rows) -> tuple[Rows, Rows]:
        """The children of ``rows``, and the position in ``rows`` of each one's parent.

        Those of one parent lie together, and among them those of one kind.
        """
        if self.is_flat:
            return rows[:0], rows[:0]
        order, starts = self._families
        sizes = starts[rows + 1] - starts[rows]
        owners = np.repeat(np.arange(len(rows)), sizes)
        jumps = starts[rows] - (np.cumsum(sizes) - sizes)
        return order[jumps[owners] + np.arange(len(owners))], owners

    def cover(self, row: int) -> int | None:
        """The picture that stands for an object: itself, one of its own, or one beside it."""
        if self.kind(row) in ("image", "region"):
            return row
        if self.kind(row) in ("audio", "text"):
            return self.cover(int(self.parents[row]))
        children = np.sort(self.children(np.array([row]))[0]).tolist()
        if self.kind(row) in ("video", "shot"):  # Films tend to start with titles, or in the dark.
            children = children[len(children) // 3 :] + children
        others = (child for child in children if self.kind(child) not in ("audio", "text"))
        return next((found for found in map(self.cover, others) if found is not None), None)

    @cached_property
    def peers(self) -> NDArray[np.int32]:
        """For each object, how many parts of its kind its parent has. An item counts as one."""
        family = self.parents[self.items :] * len(KINDS) + self.kinds[self.items :]
        return np.concatenate([np.ones(self.items), np.bincount(family)[family]]).astype(np.int32)

    @cached_property
    def _families(self) -> tuple[Rows, Rows]:
        parents = self.parents[self.items :]
        order = np.argsort(parents * len(KINDS) + self.kinds[self.items :], kind="stable")
        return order + self.items, np.cumsum(np.bincount(parents + 1, minlength=len(self) + 1))

    @cached_property
    def _part_bounds(self) -> Rows:
        return self.items + np.searchsorted(self.roots[self.items :], np.arange(self.items + 1))

    def _note(self, row: int) -> tuple[str, str]:
        note = self.notes[self.ends[row - 1] if row else 0 : self.ends[row]].tobytes()
        name, _, details = note.decode().partition("#")
        return name, details


def places(members: Rows, rows: Rows) -> Rows:
    """Where each of ``rows`` stands among the sorted ``members``, or -1."""
    first, last = members[0], members[-1]
    if last - first == len(members) - 1:
        return np.where((first <= rows) & (rows <= last), rows - first, -1)
    found = np.searchsorted(members, rows)
    return np.where(members.take(found, mode="clip") == rows, found, -1)
