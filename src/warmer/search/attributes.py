"""Teaching an attribute, whose map sorts objects by their labels and not by all else."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.taught import attributes
from warmer.collection.taught.attributes import AttributeSpace, Fit
from warmer.collection.taught.discriminant import nearest
from warmer.errors import WarmerError
from warmer.features.registry import GROUPS, VERSIONS
from warmer.limits import CLASSES
from warmer.search.naming import check_known, check_name, taken

# The features that a collection may get later, besides those of pictures.
_RESERVED = ("keywords", "history", "text", "links", "motion", "audio")


@dataclass(frozen=True, eq=False)
class Attribute:
    """A discriminative map. Searches use it as one more feature, under its name."""

    collection: Collection = field(repr=False)
    name: str
    classes: list[Hashable]
    accuracy: float
    """The share of the labelled objects that get their own label when they are left out."""
    features: list[str]
    """Those that it projects."""
    labels: dict[str, Hashable] = field(repr=False)
    """As they were given, by id."""
    space: AttributeSpace = field(repr=False)

    @classmethod
    def load(cls, collection: Collection, name: str) -> Self:
        """An attribute that was taught before. Labels of objects that are gone rest."""
        check_known(collection.path, "attribute", name, cls.names(collection))
        if not isinstance(space := collection.spaces.get(name), AttributeSpace):
            raise WarmerError(
                f"The attribute {name!r} does not apply to {collection.path} now: too few of its "
                "labelled objects are left, or a feature has its name. Teach it again."
            )
        generation, classes = collection.generation, list(map(_from_json, space.fit.classes))
        named = dict(zip(space.fit.classes, classes, strict=True))
        pairs = zip(generation.rows_of(space.labels).tolist(), space.labels.values(), strict=True)
        labels = {generation.id(row): named[label] for row, label in pairs if row >= 0}
        features = [source.recipe.name for source in space.sources]
        accuracy = float(space.fit.discriminant.accuracy)
        return cls(collection, name, classes, accuracy, features, labels, space)

    @staticmethod
    def names(collection: Collection) -> list[str]:
        """The names of a collection's attributes, in alphabetical order."""
        with catalogue.opened(collection.path) as database:
            return attributes.names(database)

    @staticmethod
    def delete(collection: Collection, name: str) -> None:
        """Forget an attribute, with its labels and its map."""
        with catalogue.teaching(collection.path) as database:
            check_known(collection.path, "attribute", name, attributes.names(database))
            attributes.delete(database, name)

    def predict(self) -> dict[str, Hashable]:
        """A label for every object of the labelled kind: the given one, or else the likeliest."""
        ids = map(self.collection.generation.id, self.space.members.tolist())
        likeliest = nearest(self.space.vectors, self.space.fit.discriminant.corners).tolist()
        return dict(zip(ids, map(self.classes.__getitem__, likeliest), strict=True)) | self.labels


def learn_attribute(
    collection: Collection,
    name: str,
    labels: Mapping[str, Hashable],
    *,
    add: bool = False,
    replace: bool = False,
) -> Attribute:
    """Learn from some labelled objects a feature that sets their classes apart, and keep it.

    A label is a text, a number, a truth value or a tuple of those. If the name is taken, ``add``
    gives that attribute more labels, and ``replace`` starts it afresh. ::

        learn_attribute(collection, "moustache", {"ann.png": "no", "bob.png": "yes", ...})
    """
    check_name("attribute", name)
    if not isinstance(collection, Collection):
        raise WarmerError(f"Cannot teach {collection!r}. Open it with warmer.Collection first.")
    generation = collection.generation
    if name in (*generation.spaces, *VERSIONS, *GROUPS, *_RESERVED):
        raise WarmerError(f"{name!r} is the name of a feature. Give the attribute another.")
    if not (hasattr(labels, "items") and len(labels)):
        raise WarmerError(f"The attribute {name!r} has no labels. Give them as {{id: label}}.")
    rows = {collection.row(id): _to_json(id, label) for id, label in labels.items()}
    given = {int(generation.numbers[row]): label for row, label in rows.items()}
    kinds = set(map(generation.tree.kind, rows))
    with catalogue.teaching(collection.path) as database:
        if name in attributes.names(database) and not replace:
            kind, before, _ = attributes.read(database, name)
            if not (add or before.items() <= given.items()):
                raise taken(collection.path, "attribute", name)
            given, kinds = before | given, kinds | {kind}
        kind = _kind(collection, name, kinds)
        if (count := len(set(given.values()))) > CLASSES:
            raise WarmerError(
                f"The attribute {name!r} has {count:,} different labels, past the limit of "
                f"{CLASSES:,}. Group them into fewer classes."
            )
        if (fit := Fit.learn(generation, kind, given)) is None:
            raise WarmerError(f"All labels of {name!r} are the same. Label objects of two classes.")
        attributes.write(database, name, kind, given, fit)
    return Attribute.load(collection, name)


def _kind(collection: Collection, name: str, kinds: set[str]) -> str:
    kind, *others = sorted(kinds)
    if others:
        raise WarmerError(
            f"The labels of {name!r} are on objects of several kinds ({', '.join(sorted(kinds))}). "
            "Label one kind, or teach a concept."
        )
    if not attributes.sources_of(collection.generation, kind):
        raise WarmerError(
            f"No feature of {collection.path} gives vectors for the kind {kind!r}. "
            "Label the pictures in those objects, or teach a concept."
        )
    return kind


def _to_json(id: str, label: object) -> str:
    def plain(value: object) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, tuple):
            return list(map(plain, value))
        if isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
            return int(value) if isinstance(value, float) and value.is_integer() else value
        raise WarmerError(
            f"{id!r} has the label {label!r}. Give a text, a number or a tuple, or leave it out."
        )

    return json.dumps(plain(label))


def _from_json(text: str) -> Hashable:
    def hashable(value: Hashable | list[Hashable]) -> Hashable:
        return tuple(map(hashable, value)) if isinstance(value, list) else value

    return hashable(json.loads(text))
