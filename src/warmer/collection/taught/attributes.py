"""Attributes: labels that users gave, and the projection that sets their classes apart.

The projection is stored, so it applies to objects that are indexed later and outlasts the files it
was learned from. It is learned again from the labels when the features change.
"""

import json
import sqlite3
from dataclasses import dataclass, fields
from io import BytesIO
from typing import Self

import numpy as np

from warmer.blas import serial_blas
from warmer.collection.generation import Generation
from warmer.collection.spaces import DerivedSpace, Floats, Space
from warmer.collection.taught.discriminant import Discriminant
from warmer.collection.tree import Rows, places
from warmer.maps.rows import sample

type Labels = dict[int, str]
"""Each label as JSON, by its object's number."""

_MOST_LEARNED = 8000  # More labels would cost much memory and change little.
_WITNESSES = 32


@dataclass(frozen=True, eq=False)
class Fit:
    """A discriminant, with what it takes to tell whether it still holds."""

    discriminant: Discriminant
    classes: list[str]
    sources: list[list[str | int | None]]
    """The name, version, model and length of each feature."""
    used: int
    """How many of the labelled objects were there."""
    witnesses: Rows
    """The numbers of some of them."""
    testimony: Floats
    """Where those went. Given vectors may be replaced by others of the same name and length."""

    @classmethod
    def learn(cls, generation: Generation, kind: str, labels: Labels) -> Self | None:
        """``None`` unless there are objects of two classes, and features that describe them."""
        sources, (numbers, found) = sources_of(generation, kind), _found(generation, kind, labels)
        classes = sorted(set(labels.values()))
        index = {label: position for position, label in enumerate(classes)}
        taught = np.array([index[labels[number]] for number in numbers.tolist()], np.int64)
        chosen, own = sample(np.column_stack([found, taught]), _MOST_LEARNED, seed=0).T
        if not sources or len(set(own.tolist())) < 2:
            return None
        with serial_blas():
            project = Discriminant.fit([s.vectors[chosen] for s in sources], own, len(classes))
        step = -(-len(found) // _WITNESSES)
        testimony = project(*(source.vectors[found[::step]] for source in sources))
        return cls(project, classes, _recipes(sources), len(found), numbers[::step], testimony)

    def holds(self, generation: Generation, kind: str) -> bool:
        """Whether the features are still those that it was learned on."""
        sources = sources_of(generation, kind)
        if _recipes(sources) != self.sources:
            return False
        found = places(sources[0].members, generation.rows_of(self.witnesses.tolist()))
        now = self.discriminant(*(source.vectors[found[found >= 0]] for source in sources))
        moved = np.abs(now - self.testimony[found >= 0]).max(1) > 1e-2
        return bool(2 * moved.sum() <= len(moved))  # A few files may just have been edited.

    def to_bytes(self) -> bytes:
        """All of it, as a NumPy archive."""
        notes = json.dumps([self.classes, self.sources, self.used])
        stream, own = BytesIO(), vars(self.discriminant)
        np.savez(stream, notes=notes, witnesses=self.witnesses, testimony=self.testimony, **own)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of :meth:`to_bytes`."""
        arrays = np.load(BytesIO(data))
        project = Discriminant(*(arrays[part.name] for part in fields(Discriminant)))
        classes, sources, used = json.loads(arrays["notes"].item())
        return cls(project, classes, sources, used, arrays["witnesses"], arrays["testimony"])


class AttributeSpace(DerivedSpace):
    """Objects as an attribute's projection sees them. Its map is the discriminative one."""

    def __init__(self, name: str, sources: list[Space], fit: Fit, labels: Labels) -> None:
        prior = sum(source.recipe.prior for source in sources)
        super().__init__(name, prior, sources, fit.discriminant)
        self.fit, self.labels = fit, labels


def spaces(database: sqlite3.Connection, generation: Generation) -> list[Space]:
    """The attributes that apply to this generation. The others rest until they do."""
    found: list[Space] = []
    for name in names(database):
        kind, labels, stored = read(database, name)
        if fit := _current(generation, kind, labels, stored):
            found.append(AttributeSpace(name, sources_of(generation, kind), fit, labels))
    return found


def renew(database: sqlite3.Connection, generation: Generation) -> None:
    """Store anew the projections that a generation outdates, to spare each reader that work."""
    for name in names(database):
        kind, labels, stored = read(database, name)
        if (fit := _current(generation, kind, labels, stored)) and fit is not stored:
            write(database, name, kind, labels, fit)


def sources_of(generation: Generation, kind: str) -> list[Space]:
    """The features that an attribute of such objects is learned on."""
    return [s for s in generation.spaces.values() if s.recipe.kind == kind and not s.recipe.sparse]


def names(database: sqlite3.Connection) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM attributes ORDER BY name")]


def read(database: sqlite3.Connection, name: str) -> tuple[str, Labels, Fit]:
    """The kind of the labelled objects, their labels, and the stored projection."""
    [(kind, fit)] = database.execute("SELECT kind, fit FROM attributes WHERE name = ?", (name,))
    query = "SELECT object, label FROM attribute_labels WHERE attribute = ? ORDER BY object"
    return kind, dict(database.execute(query, (name,))), Fit.from_bytes(fit)


def write(database: sqlite3.Connection, name: str, kind: str, labels: Labels, fit: Fit) -> None:
    delete(database, name)
    database.execute("INSERT INTO attributes VALUES (?, ?, ?)", (name, kind, fit.to_bytes()))
    rows = ((name, *pair) for pair in labels.items())
    database.executemany("INSERT INTO attribute_labels VALUES (?, ?, ?)", rows)


def delete(database: sqlite3.Connection, name: str) -> None:
    database.execute("DELETE FROM attributes WHERE name = ?", (name,))


def _current(generation: Generation, kind: str, labels: Labels, stored: Fit) -> Fit | None:
    if not stored.holds(generation, kind):
        return Fit.learn(generation, kind, labels)
    have_returned = len(_found(generation, kind, labels)[0]) > stored.used
    return (Fit.learn(generation, kind, labels) if have_returned else None) or stored


def _found(generation: Generation, kind: str, labels: Labels) -> tuple[Rows, Rows]:
    """The labelled objects that are there: their numbers, and their places among their kind."""
    numbers, members = np.array(sorted(labels), np.int64), generation.tree.of_kind(kind)
    if not len(members):
        return members, members
    found = places(members, generation.rows_of(numbers.tolist()))
    return numbers[found >= 0], found[found >= 0]


def _recipes(sources: list[Space]) -> list[list[str | int | None]]:
    return [[s.recipe.name, s.recipe.version, s.recipe.model, s.vectors.shape[1]] for s in sources]
