"""A search that learns from marks."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from os.path import isfile
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from warmer.blas import serial_blas
from warmer.collection.collection import Collection
from warmer.errors import WarmerError, check_choice
from warmer.features.picture import Pixels, load_pixels
from warmer.search import rankers, saved
from warmer.search.browsing import browse
from warmer.search.feedback import Feedback, Mark, Outsider, Transcript
from warmer.search.gp import GaussianProcess

Image = str | PathLike[str] | NDArray[np.generic]
"""An item's id, or an outside picture as a ``Path`` or an array."""
Images = Image | Iterable[Image]


@dataclass(frozen=True)
class Hit:
    """An item that a search offers."""

    id: str
    score: float
    """The ranker's own measure. Higher is better; it compares hits of one page only."""
    probability: float
    """The estimated chance that the item is relevant."""
    part: str | None = None
    """The part that matched, or ``None`` if the item matched as a whole."""


class Search:
    """Shows a page, takes marks, and shows a better page.

    ``like`` and ``unlike`` are the first examples: ids, or outside pictures as ``Path`` or array.
    Until something is wanted, pages tour the collection. ``within`` limits the ids that are shown.
    ``ranker`` is ``"gp"``, ``"som"`` or ``"som-distance"``. ::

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
        within: Iterable[str] | None = None,
        ranker: str = "gp",
    ) -> None:
        if not isinstance(collection, Collection):
            raise WarmerError(
                f"Cannot search {collection!r}. Open it with warmer.Collection first."
            )
        self.collection = collection
        self.page: list[Hit] = []
        """What :meth:`next` gave last."""
        self._generation = collection.generation
        self._spaces = list(self._generation.spaces.values())
        self._transcript = Transcript(ranker, None if within is None else self._numbers(within))
        self.ranker = ranker
        self._name: str | None = None
        self._fitted: dict[str, rankers.Ranker] = {}
        self.mark(relevant=like, irrelevant=unlike)

    @serial_blas()
    def next(self, count: int = 20) -> list[Hit]:
        """The best ``count`` items that were neither shown nor marked before; fewer at the end."""
        if not isinstance(count, Integral) or count < 0:
            raise WarmerError(f"Cannot show {count!r} items. Ask for a whole number from 0 up.")
        scope, seen = self._transcript.scope, self._rows(self._transcript.seen)
        eligible = np.full(len(self.collection), scope is None)
        if scope is not None:
            eligible[self._rows(scope)] = True
        eligible[seen] = False
        count = min(int(count), int(eligible.sum()))

        feedback, ranker = self._feedback(), self._fit(self.ranker)
        if feedback.targets.any():
            candidates = np.flatnonzero(eligible)
            scores = ranker.scores(candidates)
            best = highest(scores, count)
            rows, scores = candidates[best], scores[best]
        else:
            rows, scores = browse(self._spaces, feedback, seen, eligible, count), np.zeros(count)
        # Only a model that predicts the marks can say how probable one is, whichever ranks.
        chances = cast(GaussianProcess, self._fit("gp")).probabilities(rows)

        self._transcript.seen.update(dict.fromkeys(self._generation.numbers[rows].tolist()))
        ids = [self._generation.ids[row] for row in rows]
        self.page = list(map(Hit, ids, scores.tolist(), chances.tolist()))
        return list(self.page)

    def mark(self, *, relevant: Images = (), irrelevant: Images = (), partial: Images = ()) -> None:
        """Say what is wanted, what is not, and what comes close. A new mark replaces an old one.

        If any of them is at fault, none is taken.
        """
        items: dict[str, Mark] = {}
        outsiders = dict(self._transcript.outsiders)
        given: dict[Mark, Images] = {
            "relevant": relevant,
            "irrelevant": irrelevant,
            "partial": partial,
        }
        for mark, images in given.items():
            for image in _listed(images):
                if not isinstance(image, str):
                    outsiders[self._outsider(image, outsiders)] = mark
                elif image not in self.collection and isfile(image):  # noqa: PTH113
                    raise WarmerError(
                        f"{image!r} is a file, but text stands for an item's id. "
                        f"Pass Path({image!r}) to use the picture in it."
                    )
                elif items.setdefault(image, mark) != mark:
                    raise WarmerError(f"{image!r} is both {items[image]} and {mark}. Choose one.")
        self._transcript.seen.update(
            zip(self._numbers(items).tolist(), items.values(), strict=True)
        )
        self._transcript.outsiders = outsiders
        self._fitted.clear()

    def unmark(self, ids: Iterable[str]) -> None:
        """Take back the marks of these items. They are not shown again."""
        for number in self._transcript.seen.keys() & self._numbers(ids).tolist():
            self._transcript.seen[number] = None
        self._fitted.clear()

    @property
    def ranker(self) -> str:
        """The name of the ranker. It may be changed between pages."""
        return self._transcript.ranker

    @ranker.setter
    def ranker(self, name: str) -> None:
        check_choice("ranker", name, rankers.RANKERS)
        self._transcript.ranker = name

    @property
    def marks(self) -> dict[str, Mark]:
        """The mark of each marked item, by id."""
        seen = self._transcript.seen
        pairs = zip(self._generation.rows_of(seen), seen.values(), strict=True)
        return {self._generation.ids[row]: mark for row, mark in pairs if mark and row >= 0}

    @property
    def outside_examples(self) -> list[tuple[Pixels, Mark]]:
        """The pictures from outside the collection, each with its mark."""
        return [(outsider.pixels, mark) for outsider, mark in self._transcript.outsiders.items()]

    @property
    def weights(self) -> dict[str, float]:
        """How much each feature counts now. The shares add up to 1."""
        weights = self._fit(self.ranker).weights
        shares = (
            weights / weights.sum() if weights.any() else np.full_like(weights, 1 / weights.size)
        )
        return dict(zip(self.collection.features, shares.tolist(), strict=True))

    def save(self, name: str, *, replace: bool = False) -> None:
        """Keep the search in its collection. Taking another search's name needs ``replace``."""
        replace = replace or name == self._name
        saved.write(self.collection.path, name, self._transcript, replace=replace)
        self._name = name

    @classmethod
    def load(cls, collection: Collection, name: str) -> Self:
        """Resume a saved search. Marks on items that are gone rest until the items return."""
        search = cls(collection)
        search._transcript, search._name = saved.read(collection.path, name), name
        return search

    @staticmethod
    def names(collection: Collection) -> list[str]:
        """The names of a collection's saved searches."""
        return saved.names(collection.path)

    def _feedback(self) -> Feedback:
        return Feedback.of(self._transcript, self._generation)

    @serial_blas()
    def _fit(self, ranker: str) -> rankers.Ranker:
        if ranker not in self._fitted:
            self._fitted[ranker] = rankers.fit(ranker, self._spaces, self._feedback())
        return self._fitted[ranker]

    def _numbers(self, ids: Iterable[str]) -> NDArray[np.int64]:
        rows = map(self.collection.row, [ids] if isinstance(ids, str) else ids)
        return self._generation.numbers[np.fromiter(rows, np.int64)]

    def _rows(self, numbers: Iterable[int]) -> NDArray[np.int64]:
        rows = self._generation.rows_of(numbers)
        return rows[rows >= 0]

    def _outsider(self, image: Image, known: Iterable[Outsider]) -> Outsider:
        """A picture that was given before is the same example, so that its mark can change."""
        if not isinstance(image, PathLike | np.ndarray):
            raise WarmerError(f"{image!r} is no example. Give an id as text, a Path or an array.")
        if self.collection.source is None:
            raise WarmerError(
                f"{self.collection.path} was made from vectors, so warmer cannot describe an "
                "outside example for it. Give the id of one of its items."
            )
        pixels = load_pixels(image)
        return next((old for old in known if np.array_equal(old.pixels, pixels)), Outsider(pixels))


def highest(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The positions of the ``count`` highest scores, best first, and equal ones in order."""
    contenders = np.arange(len(scores))
    if 0 < count < len(scores):
        contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _listed(images: Images) -> Iterable[Image]:
    """A lone id, path or picture stands for a list of one."""
    picture = isinstance(images, np.ndarray) and images.ndim > 1
    if picture or isinstance(images, str) or not isinstance(images, Iterable):
        return [cast(Image, images)]
    return images
