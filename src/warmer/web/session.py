"""One person's search: its draft, and the library's search that the draft stands for."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Self, get_args

from warmer.errors import WarmerError
from warmer.search import saved
from warmer.search.examples import Example, Outsider
from warmer.search.feedback import Mark
from warmer.search.search import Search
from warmer.web.drafts import Draft, Drafts, Step, fingerprint
from warmer.web.library import Edition
from warmer.web.refusals import Refusal

Marks = list[tuple[int, Mark | None]]


@dataclass
class Tally:
    """What some steps add up to."""

    seen: dict[int, Mark | None] = field(default_factory=dict)
    pictures: list[Outsider] = field(default_factory=list)
    examples: dict[int, Mark | None] = field(default_factory=dict)
    page: list[int] = field(default_factory=list)
    pages: int = 0

    @classmethod
    def of(cls, steps: Iterable[Step]) -> Self:
        tally = cls()
        for step in steps:
            tally.add(step)
        return tally

    def add(self, step: Step) -> None:
        self.seen.update(step.marks)
        self.pictures += [] if step.picture is None else [step.picture]
        self.examples.update(step.examples)
        if step.page is not None:
            self.seen.update(dict.fromkeys(step.page))
            self.page, self.pages = step.page, self.pages + 1

    @property
    def found(self) -> int:
        return list(self.seen.values()).count("relevant")


class Session:
    """The draft is the truth. The search follows it, and is made again when it cannot."""

    def __init__(self, draft: Draft, drafts: Drafts, edition: Edition) -> None:
        self.draft, self.edition = draft, edition
        self.tally = Tally.of(draft.steps)
        self._drafts = drafts
        self._search: Search | None = None

    @property
    def search(self) -> Search:
        if self._search is None or self._search.collection is not self.edition.collection:
            origin, tally = self.draft.origin, self.tally
            within = None if origin.scope is None else self._ids(origin.scope)
            search = Search(
                self.edition.collection, text=origin.text, within=within, ranker=origin.ranker
            )
            search.skip(self._ids(tally.seen))
            for number, mark in tally.examples.items():
                if mark:
                    search.mark(**{mark: _example(tally.pictures[number])})
            self._mark(search, tally.seen)
            self._search = search
        return self._search

    @property
    def can_undo(self) -> bool:
        return len(self.draft.steps) > self.draft.origin.steps

    def take(self, marks: Marks, *, show: int = 0) -> None:
        """Take marks and then, in the same step, turn to a page of ``show`` items."""
        for number, _ in marks:
            if number not in self.tally.seen:  # One that was shown may have gone since.
                self.edition.id(number)
        news = {n: mark for n, mark in dict(marks).items() if self.tally.seen.get(n) != mark}
        if news or show:
            self._mark(self.search, news)
            self._append(Step(list(news.items()), page=self.next_page(show) if show else None))

    def next_page(self, count: int) -> list[int]:
        collection = self.edition.collection
        rows = [collection.row(hit.id) for hit in self.search.next(count)]
        return [item.number for item in self.edition.items(rows)]

    def add_example(self, picture: Outsider) -> None:
        self.search.mark(relevant=_example(picture))
        self._append(Step(picture=picture, examples=[(len(self.tally.pictures), "relevant")]))

    def mark_example(self, number: int, mark: Mark | None) -> None:
        self.picture(number)
        self._search = None
        self._append(Step(examples=[(number, mark)]))

    def picture(self, number: int) -> Outsider:
        if number not in range(len(self.tally.pictures)):
            raise Refusal(HTTPStatus.NOT_FOUND, f"This search has no example {number}.")
        return self.tally.pictures[number]

    def undo(self) -> None:
        if not self.can_undo:
            raise WarmerError("There is nothing to undo.")
        steps = self.draft.steps[:-1]
        self.tally, self._search = Tally.of(steps), None
        self._write(replace(self.draft, steps=steps, saved=False), kept=len(steps))

    def save(self, name: str, *, overwrite: bool) -> None:
        """Make it one of the collection's own searches."""
        folder, taken = self.edition.collection.path, name in Search.names(self.edition.collection)
        if taken and not overwrite:
            if name != self.draft.name:
                raise Refusal(HTTPStatus.CONFLICT, f"A search named “{name}” exists already.")
            if fingerprint(saved.read(folder, name)) != self.draft.basis:
                raise Refusal(HTTPStatus.CONFLICT, f"Someone has saved other marks as “{name}”.")
        self.search.save(name, replace=taken)
        written = saved.read(folder, name)
        if written.seen != self.tally.seen:  # Marks on items that are gone rest until they return.
            written = replace(written, seen=self.tally.seen)
            saved.write(folder, name, written, replace=True)
        draft = replace(self.draft, name=name, basis=fingerprint(written), saved=True)
        self._write(draft, kept=len(draft.steps))

    def _append(self, step: Step) -> None:
        steps = self.draft.steps
        self.tally.add(step)
        self._write(replace(self.draft, steps=[*steps, step], saved=False), kept=len(steps))

    def _write(self, draft: Draft, *, kept: int) -> None:
        try:
            self._drafts.update(draft, kept=kept, found=self.tally.found)
        except WarmerError:  # What could not be written down did not happen.
            self.tally, self._search = Tally.of(self.draft.steps), None
            raise
        self.draft = draft

    def _mark(self, search: Search, marks: dict[int, Mark | None]) -> None:
        def having(wanted: Mark | None) -> list[str]:
            return self._ids(number for number, mark in marks.items() if mark == wanted)

        search.unmark(having(None))
        search.mark(**{mark: having(mark) for mark in get_args(Mark)})

    def _ids(self, numbers: Iterable[int]) -> list[str]:
        return [item.id for item in self.edition.numbered(numbers)]


def _example(picture: Outsider) -> Example:
    return Example(picture.pixels, mask=picture.mask)
