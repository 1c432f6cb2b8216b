"""A search that learns from marks."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Self, cast

import numpy as np

from warmer.blas import serial_blas
from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.parts import Part
from warmer.collection.tagging import Keywords
from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.search import saved
from warmer.search.calibration import Remaining
from warmer.search.examples import Example, Image, Outsider
from warmer.search.export import Result, export
from warmer.search.feedback import Feedback, Mark, Transcript
from warmer.search.query import Query, features_in

Images = Image | Example | Iterable[Image | Example]


@dataclass(frozen=True)
class Hit:
    """An object that a search offers."""

    id: str
    score: float
    """The ranker's own measure. Higher is better; it compares hits of one page only."""
    probability: float
    """The estimated chance that the item is relevant."""
    part: Part | None = None
    """Where it matched: at its best part, or at itself if it is a part that lies somewhere."""


class Search(Query):
    """Shows a page, takes marks, and shows a better page.

    ``like`` and ``unlike`` are the first examples: ids, outside pictures as ``Path`` or array, or
    :class:`Example`. ``text`` says in words what is wanted, and ``concepts`` by the names of taught
    ones, with a minus sign before the unwanted. Until something is wanted, pages tour the
    collection; while all that is wanted is ``partial``, they keep away from what was shown.

    Items come back, or with ``kind`` objects such as ``"shot"`` or ``"image"``;
    ``within`` limits those to some ids and their parts, and ``keywords`` to those that have them
    all, or lack one after a minus sign. ``ranker`` is ``"gp"``, ``"som"`` or
    ``"som-distance"``, and ``features`` limits what it looks at. ::

        search = Search(collection, like=["scratches/scratches_1.jpg"])
        first, second, *rest = search.next(20)
        search.mark(relevant=[first.id], irrelevant=[second.id])
        better = search.next(20)

    A search belongs to one thread at a time. Any number of them can share a collection.
    """

    def __init__(
        self,
        collection: Collection,
        *,
        like: Images = (),
        unlike: Images = (),
        text: str | None = None,
        keywords: Keywords = (),
        concepts: Iterable[str] = (),
        within: Iterable[str] | None = None,
        kind: str | None = None,
        ranker: str = "gp",
        features: Iterable[str] | None = None,
    ) -> None:
        super().__init__(collection)
        self.page: list[Hit] = []
        """What :meth:`next` gave last."""
        self._shown: dict[str, Hit] = {}
        scope = None if within is None else self._numbers(within)
        chosen = None if features is None else features_in(collection, features)
        self._take_up(Transcript(ranker, scope, features=chosen))
        self.ranker, self.text = ranker, text
        if kind is not None:
            self.kind = kind
        if keywords:
            self.keywords = keywords
        self.concepts = concepts
        self.mark(relevant=like, irrelevant=unlike)

    @serial_blas()
    def next(self, count: int = 20) -> list[Hit]:
        """The best ``count`` items that were neither shown nor marked before; fewer at the end."""
        if not isinstance(count, Integral) or count < 0:
            raise WarmerError(f"Cannot show {count!r} items. Ask for a whole number from 0 up.")
        count, ranking = min(int(count), int(np.count_nonzero(self._left))), self._ranked()
        seen = self._rows(self._transcript.seen)
        rows, scores, parts = ranking.page(self.ranker, seen, self._left, count)
        while self._withdraw_twins(rows):
            count = min(count, int(np.count_nonzero(self._left)))
            rows, scores, parts = ranking.page(self.ranker, seen, self._left, count)
        ids, chances = list(map(self._generation.id, rows)), ranking.probabilities(rows).tolist()
        places = map(self._place, rows, parts, strict=True)
        self.page = list(map(Hit, ids, scores.tolist(), chances, places, strict=True))
        self._shown.update(zip(ids, self.page, strict=True))
        self._see(dict.fromkeys(self._generation.numbers[rows].tolist()))
        return list(self.page)

    def mark(self, *, relevant: Images = (), irrelevant: Images = (), partial: Images = ()) -> None:
        """Say what is wanted, what is not, and what comes close. A new mark replaces an old one.

        If any of them is at fault, none is taken.
        """
        items: dict[str, Mark] = {}
        sources: list[str] = []
        outsiders = dict(self._transcript.outsiders)
        given: dict[Mark, Images] = {
            "relevant": relevant,
            "irrelevant": irrelevant,
            "partial": partial,
        }
        for mark, images in given.items():
            for image in _listed(images):
                example = image if isinstance(image, Example) else Example(image)
                id = self._id(example)
                if id is None or example.mask is not None or example.box is not None:
                    new = Outsider.of(example, self.collection)
                    # One that was given before is the same example, so that its mark can change.
                    outsiders[next(filter(new.equals, outsiders), new)] = mark
                    sources += [] if id is None else [id]
                elif items.setdefault(id, mark) != mark:
                    raise WarmerError(f"{id!r} is both {items[id]} and {mark}. Choose one.")
                elif self.collection.kind(id) == "region" and self._transcript.kind != "region":
                    sources.append(id.rpartition("#")[0])  # Its own picture would be no find.
        self._see(dict(zip(self._numbers(items).tolist(), items.values(), strict=True)))
        self.skip(sources)
        self._transcript.outsiders, self._ranking = outsiders, None

    def unmark(self, ids: Iterable[str]) -> None:
        """Take back the marks of these items. They are not shown again."""
        self._see(dict.fromkeys(self._transcript.seen.keys() & self._numbers(ids).tolist()))
        self._ranking = None

    def skip(self, ids: Iterable[str]) -> None:
        """Count these items as shown, so that no page offers them. Any marks they have stay."""
        self._see({n: self._transcript.seen.get(n) for n in self._numbers(ids).tolist()})

    @serial_blas()
    def remaining(self) -> Remaining:
        """An estimate of the relevant items that have not been shown, to tell when to stop."""
        return self._ranked().remaining(self._left)

    def export(
        self, path: str | PathLike[str], *, links: bool = False, force: bool = False
    ) -> None:
        """Write all that was shown or marked, in the form that the extension names.

        ``.csv``, ``.tsv``, ``.xlsx`` and ``.json`` list it. ``.png``, ``.jpg`` and ``.pdf`` are
        contact sheets, and a name with no extension is a folder of copies, or of ``links``. Sheets
        and folders leave out what was marked irrelevant. Replacing anything needs ``force``.
        """
        results, marks = [], self.marks
        for row in self._rows(self._transcript.seen):
            hit = self._shown.get(id := self._generation.id(row))
            file = None if self.collection.source is None else str(self.collection.file(id))
            part = hit.part if hit else self._place(row, -1)
            score, probability = (hit.score, hit.probability) if hit else (None, None)
            results.append(Result(id, marks.get(id), score, probability, file, part))
        export(results, Path(path), self.collection, links=links, force=force)

    @property
    def feedback(self) -> Feedback:
        """The marks as rankers take them."""
        return self._ranked().feedback

    @property
    def marks(self) -> dict[str, Mark]:
        """The mark of each marked item, by id."""
        seen = self._transcript.seen
        pairs = zip(self._generation.rows_of(seen), seen.values(), strict=True)
        return {self._generation.id(row): mark for row, mark in pairs if mark and row >= 0}

    @property
    def outside_examples(self) -> list[tuple[Pixels, Mark]]:
        """The pictures from outside the collection, each with its mark."""
        return [(outsider.pixels, mark) for outsider, mark in self._transcript.outsiders.items()]

    @property
    def weights(self) -> dict[str, float]:
        """How much each feature counts now. The shares add up to 1."""
        with serial_blas():
            weights = self._ranked().ranker(self.ranker).weights
        shares = (
            weights / weights.sum() if weights.any() else np.full_like(weights, 1 / weights.size)
        )
        return dict(
            zip((space.recipe.name for space in self._spaces), shares.tolist(), strict=True)
        )

    def save(self, name: str, *, replace: bool = False) -> None:
        """Keep the search in its collection. Taking another search's name needs ``replace``."""
        replace = replace or name == self._name
        saved.write(self.collection.path, name, self._transcript, replace=replace)
        self._name = name

    @classmethod
    def load(cls, collection: Collection, name: str) -> Self:
        """Resume a saved search. Marks on items that are gone rest until the items return."""
        return cls.of(collection, saved.read(collection.path, name), name=name)

    @classmethod
    def of(
        cls,
        collection: Collection,
        transcript: Transcript,
        *,
        name: str | None = None,
        shown: Iterable[Hit] = (),
    ) -> Self:
        """Go on from a transcript. ``shown`` are earlier hits, whose scores an export gives."""
        search = cls(collection)
        search._name, search._shown = name, {hit.id: hit for hit in shown}
        search._take_up(transcript)
        return search

    @staticmethod
    def delete(collection: Collection, name: str) -> None:
        """Delete a saved search. What the collection learned from it is forgotten."""
        saved.delete(collection.path, name)

    @staticmethod
    def names(collection: Collection) -> list[str]:
        """The names of a collection's saved searches."""
        return catalogue.read_search_names(collection.path)

    def _place(self, row: int, part: int) -> Part | None:
        tree = self._generation.tree
        if row >= tree.items and (part < 0 or tree.kind(row) == "shot"):
            return self.collection.part(row)
        return self.collection.part(part) if part >= 0 else None

    def _id(self, example: Example) -> str | None:
        if not isinstance(id := example.image, str):
            return None
        if id not in self.collection and isfile(id):  # noqa: PTH113 (Path's raises on long text)
            raise WarmerError(
                f"{id!r} is a file, but text stands for an item's id. "
                f"Pass Path({id!r}) to use the picture in it."
            )
        return id


def _listed(images: Images) -> Iterable[Image | Example]:
    """A lone id, path or picture stands for a list of one."""
    picture = isinstance(images, np.ndarray) and images.ndim > 1
    if picture or isinstance(images, str) or not isinstance(images, Iterable):
        return [cast(Image, images)]
    return images
