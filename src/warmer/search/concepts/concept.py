"""Teaching a concept, and ranking or tagging a collection with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.tree import Rows
from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.search.concepts import query, store
from warmer.search.concepts.model import THRESHOLD, ClassModel
from warmer.search.concepts.store import Lesson
from warmer.search.export import Result, export
from warmer.search.feedback import Mark
from warmer.search.naming import check_known, check_name, taken
from warmer.search.pool import Pool
from warmer.search.search import Images, Search


@dataclass(frozen=True, eq=False)
class Concept:
    """A class model, as the collection's examples and features stood when it was loaded."""

    collection: Collection = field(repr=False)
    name: str
    kind: str
    """The commonest kind of object among its examples."""
    features: dict[str, float]
    """Those that it uses, in the order in which they were chosen, each with its share."""
    quality: float
    """How often a left-out example ranks above an object that does not belong. Chance is 0.5."""
    examples: list[str] = field(repr=False)
    counter_examples: list[str] = field(repr=False)
    outside_examples: int = field(repr=False)
    """How many more examples and counter-examples are pictures from outside."""
    outside_pictures: list[Pixels] = field(repr=False)
    """Those of them that belong."""
    _model: ClassModel = field(repr=False)

    @classmethod
    def load(cls, collection: Collection, name: str) -> Self:
        """A concept that was taught before. Examples that are gone rest until they return."""
        model, id = query.model(collection, name), collection.generation.id
        taught = model.training
        ids = [list(map(id, rows.tolist())) for rows in (taught.examples, taught.counter_examples)]
        summary = name, taught.kinds[0], dict(model.features), model.quality
        outside = list(zip(taught.sample.outsiders, taught.sample.targets, strict=False))
        pictures = [outsider.pixels for outsider, target in outside if target]
        return cls(collection, *summary, ids[0], ids[1], len(outside), pictures, model)

    @staticmethod
    def names(collection: Collection) -> list[str]:
        """The names of a collection's concepts, in alphabetical order."""
        return catalogue.read_concept_names(collection.path)

    @staticmethod
    def delete(collection: Collection, name: str) -> None:
        """Forget a concept. Saved searches that use it go on without it."""
        with catalogue.teaching(collection.path) as database:
            check_known(collection.path, "concept", name, store.numbers(database))
            store.delete(database, name)

    def rank(
        self, *, kind: str | None = None, within: Iterable[str] | None = None
    ) -> dict[str, float]:
        """Each object's chance of belonging, the highest first. The examples have 1.

        The objects are of the examples' kind, unless ``kind`` names another. ``within`` limits them
        to some ids and their parts.
        """
        return self._listed(self._rows(kind, within))

    def tag(
        self,
        *,
        threshold: float = THRESHOLD,
        kind: str | None = None,
        within: Iterable[str] | None = None,
    ) -> dict[str, float]:
        """As :meth:`rank`, but only the objects whose chance reaches ``threshold``."""
        check_threshold(threshold)
        rows = self._rows(kind, within)
        return self._listed(rows[self._model.chances[rows] >= threshold])

    def export(
        self,
        path: str | PathLike[str],
        *,
        threshold: float = THRESHOLD,
        kind: str | None = None,
        links: bool = False,
        force: bool = False,
    ) -> None:
        """Write the tagged objects, in any of the forms that :meth:`Search.export` has."""
        collection, examples, results = self.collection, set(self.examples), []
        for id, chance in self.tag(threshold=threshold, kind=kind).items():
            file = None if collection.source is None else str(collection.file(id))
            part = collection.part(row) if (row := collection.row(id)) >= len(collection) else None
            mark: Mark | None = "relevant" if id in examples else None
            results.append(Result(id, mark, None, chance, file, part))
        export(results, Path(path), collection, links=links, force=force)

    def _rows(self, kind: str | None, within: Iterable[str] | None) -> Rows:
        ids = [within] if isinstance(within, str) else within
        scope = None if ids is None else np.fromiter(map(self.collection.row, ids), np.int64)
        pool = Pool.of(self.collection.generation.tree, kind or self.kind)
        return np.flatnonzero(pool.under(scope))

    def _listed(self, rows: Rows) -> dict[str, float]:
        chances, id = self._model.chances, self.collection.generation.id
        rows = rows[np.argsort(-chances[rows], kind="stable")]
        return dict(zip(map(id, rows.tolist()), chances[rows].tolist(), strict=True))


def check_threshold(threshold: float) -> None:
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise WarmerError(f"The threshold is {threshold!r}. Give a chance from 0 to 1.")


def learn_concept(
    collection: Collection,
    name: str,
    examples: Images,
    *,
    counter_examples: Images = (),
    add: bool = False,
    replace: bool = False,
) -> Concept:
    """Teach the collection a concept, and keep it there.

    Examples are ids of objects of any kind, outside pictures as ``Path`` or array, or
    :class:`Example`. Counter-examples are optional, as the rest of the collection and the examples
    of other concepts stand in for them. If the name is taken, ``add`` teaches that concept more,
    and ``replace`` starts it afresh. ::

        fire = learn_concept(collection, "fire", ["news/12.mp4#shot3", Path("bonfire.jpg")])
        fire.tag()
        Search(collection, concepts=["fire", "-night"]).next(20)
    """
    check_name("concept", name)
    if name.startswith("-"):
        raise WarmerError(f"A concept cannot be named {name!r}: a minus means unwanted. Drop it.")
    said = Search(collection, like=examples, unlike=counter_examples).feedback
    sides, outside = (said.targets > 0).tolist(), len(said.outsiders)
    lesson = Lesson(
        dict(zip(collection.generation.numbers[said.rows].tolist(), sides[outside:], strict=True)),
        dict(zip(said.outsiders, sides[:outside], strict=True)),
    )
    with catalogue.teaching(collection.path) as database:
        if (number := store.numbers(database).get(name)) and not replace:
            before = store.read(database, number)
            if not (add or lesson.covers(before)):
                raise taken(collection.path, "concept", name)
            lesson = before | lesson
        if not any([*lesson.objects.values(), *lesson.outsiders.values()]):
            raise WarmerError(f"The concept {name!r} has no example. Give at least one.")
        store.write(database, name, lesson)
    return Concept.load(collection, name)
