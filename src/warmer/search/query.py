"""What a search asks for, and which objects it may still give."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.collection.tagging import Keywords
from warmer.errors import WarmerError, check_choice
from warmer.features.registry import GROUPS
from warmer.search import rankers, saved, twins, words
from warmer.search.concepts import query
from warmer.search.feedback import Feedback, Mark, Transcript
from warmer.search.keywords import checked, passing
from warmer.search.leads import Lead
from warmer.search.pool import Pool
from warmer.search.ranking import Ranking


class Query:
    """The state of a search. Each of its settings is checked as it is set."""

    def __init__(self, collection: Collection) -> None:
        if not isinstance(collection, Collection):
            raise WarmerError(
                f"Cannot search {collection!r}. Open it with warmer.Collection first."
            )
        if not collection.generation.spaces:
            raise WarmerError(
                f"{collection.path} holds no picture and no text to search by. "
                "Add some to its folder, and index that again."
            )
        self.collection = collection
        self._generation = collection.generation
        self._name: str | None = None
        self._ranking: Ranking | None = None

    @property
    def text(self) -> str | None:
        """The words that are searched for. They may be changed between pages."""
        return self._transcript.text

    @text.setter
    def text(self, text: str | None) -> None:
        self._words = words.leads(self.collection, text, lenient=False)
        self._transcript.text = text
        self._follow()

    @property
    def text_is_unmatched(self) -> bool:
        """Whether there is a text and nothing is much like it, so that its hits are guesses."""
        return any(map(words.is_faint, self._words))

    @property
    def concepts(self) -> list[str]:
        """The concepts that are wanted, or unwanted after a minus sign. They may be changed too."""
        return list(self._transcript.concepts)

    @concepts.setter
    def concepts(self, concepts: Iterable[str]) -> None:
        names = query.checked(concepts)
        self._concepts = query.leads(self.collection, names, lenient=False)
        self._transcript.concepts = names
        self._follow()

    @property
    def kind(self) -> str | None:
        """The kind of object that comes back, or ``None`` for items. It may be changed too."""
        return self._transcript.kind

    @kind.setter
    def kind(self, kind: str | None) -> None:
        self._pool = Pool.of(self._generation.tree, kind)
        self._transcript.kind, self._ranking = kind, None
        self._restrict()

    @property
    def keywords(self) -> list[str]:
        """The keywords that hits must have, or lack. They may be changed between pages."""
        return list(self._transcript.keywords)

    @keywords.setter
    def keywords(self, keywords: Keywords) -> None:
        self._transcript.keywords = checked(self.collection, keywords)
        self._restrict()

    @property
    def ranker(self) -> str:
        """The name of the ranker. It may be changed between pages."""
        return self._transcript.ranker

    @ranker.setter
    def ranker(self, name: str) -> None:
        check_choice("ranker", name, rankers.RANKERS)
        self._transcript.ranker = name

    def _take_up(self, transcript: Transcript) -> None:
        """What the collection no longer has rests, so that a saved search always opens."""
        self._transcript = transcript
        self._words = words.leads(self.collection, transcript.text, lenient=True)
        self._concepts = query.leads(self.collection, transcript.concepts, lenient=True)
        spaces = saved.spaces_for(self.collection, self._name)
        chosen = [spaces[name] for name in transcript.features or () if name in spaces]
        self._spaces = chosen or list(spaces.values())
        tree, kind = self._generation.tree, transcript.kind
        self._pool = Pool.of(tree, kind if kind and kind in tree.present_kinds else None)
        self._follow()
        self._restrict()

    def _follow(self) -> None:
        self._lead, self._ranking = Lead.sum([*self._words, *self._concepts]), None

    def _restrict(self) -> None:
        scope = self._transcript.scope
        self._left = self._pool.under(None if scope is None else self._rows(scope))
        self._see(self._transcript.seen)
        if self._transcript.keywords:
            self._left &= passing(self.collection, self._transcript.keywords)

    def _see(self, marks: dict[int, Mark | None]) -> None:
        self._transcript.seen.update(marks)
        self._left[rows := self._rows(marks)] = False
        self._withdraw_twins(rows)

    def _withdraw_twins(self, rows: NDArray[np.int64]) -> bool:
        return self._transcript.kind == "image" and twins.withdraw(
            self._generation, rows, self._left
        )

    def _ranked(self) -> Ranking:
        if self._ranking is None:
            feedback = Feedback.of(self._transcript, self._generation, self._lead)
            self._ranking = Ranking(self._spaces, feedback, self._pool)
        return self._ranking

    def _numbers(self, ids: Iterable[str]) -> NDArray[np.int64]:
        rows = map(self.collection.row, [ids] if isinstance(ids, str) else ids)
        return self._generation.numbers[np.fromiter(rows, np.int64)]

    def _rows(self, numbers: Iterable[int]) -> NDArray[np.int64]:
        rows = self._generation.rows_of(numbers)
        return rows[rows >= 0]


def features_in(collection: Collection, names: Iterable[str]) -> list[str]:
    """The features that these names and groups stand for."""
    known = collection.features
    chosen: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        chosen += [name] if name in known else GROUPS.get(name, [name])
    for name in chosen or [""]:
        check_choice("feature", name, known)
    return list(dict.fromkeys(chosen))
