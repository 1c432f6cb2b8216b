"""One person's search: its draft, and the library's search that the draft stands for."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Self, get_args

import numpy as np

from warmer.errors import WarmerError
from warmer.search import saved
from warmer.search.examples import Outsider
from warmer.search.feedback import Mark, Transcript
from warmer.search.search import Hit, Search
from warmer.web.drafts import Draft, Drafts, Query, Step, fingerprint
from warmer.web.edition import Edition, Lessons
from warmer.web.refusals import Refusal

type Marks = list[tuple[int, Mark | None]]


@dataclass
class Tally:
    """What some steps add up to."""

    seen: dict[int, Mark | None] = field(default_factory=dict)
    pictures: list[Outsider] = field(default_factory=list)
    examples: dict[int, Mark | None] = field(default_factory=dict)
    query: Query = field(default_factory=Query)
    page: dict[int, int | None] = field(default_factory=dict)
    """Each object on it, with its part that matched."""
    pages: int = 0

    @classmethod
    def of(cls, steps: Iterable[Step]) -> Self:
        tally = cls()
        for step in steps:
            tally.add(step)
        return tally

    def add(self, step: Step) -> None:
        if step.instead:
            self.seen = {n: mark for n, mark in self.seen.items() if mark or n not in self.page}
            self.pages -= 1
        self.seen.update(step.marks)
        self.pictures += [] if step.picture is None else [step.picture]
        self.examples.update(step.examples)
        self.query = step.query or self.query
        if step.page is not None:
            self.page, self.pages = dict(step.page), self.pages + 1
            self.seen.update(dict.fromkeys(self.page))

    @property
    def found(self) -> int:
        return list(self.seen.values()).count("relevant")

    @property
    def outsiders(self) -> dict[Outsider, Mark]:
        return {self.pictures[number]: mark for number, mark in self.examples.items() if mark}


class Session:
    """The draft is the truth. The search follows it, and is made again when it cannot."""

    def __init__(self, draft: Draft, drafts: Drafts, edition: Edition) -> None:
        self.draft, self.edition = draft, edition
        self.tally = Tally.of(draft.steps)
        self._drafts = drafts
        self._search: Search | None = None
        self._lessons: Lessons | None = None
        self._shown: list[Hit] = []

    @property
    def search(self) -> Search:
        """It knows the collection's latest files, and the latest that anyone has taught."""
        if self._search is None or self._lessons is not self.edition.lessons:
            self._lessons, collection = self.edition.lessons, self.edition.collection
            self._search = None
            search = Search.of(
                collection, self._transcript(), name=self.draft.name, shown=self._shown
            )
            self._mark(search, self.tally.seen)  # A mark on a region also rules out its picture.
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
        news = [(n, mark) for n, mark in dict(marks).items() if self.tally.seen.get(n) != mark]
        if news or show:
            self.do(Step(news), show=show)

    def do(self, step: Step, *, show: int = 0) -> None:
        """Apply a step and write it down."""
        steps = self.draft.steps
        try:
            step = self.apply(step, show=show)
        except WarmerError:
            self._go_back()
            raise
        self._write(replace(self.draft, steps=[*steps, step], saved=False), kept=len(steps))

    def apply(self, step: Step, *, show: int) -> Step:
        """Let a step take effect. It comes back complete with its page of ``show`` items."""
        if step.query is not None:
            asking = Search(self.edition.collection, **vars(step.query))
            step = replace(step, query=Query.of(asking))  # Checked, and in its one spelling.
        self.tally.add(step)
        if step.query or step.examples or step.instead:
            self._search = None
        elif self._search is not None:
            self._mark(self._search, dict(step.marks))
        if not show:
            return step
        hits, number = self.search.next(show), self.edition.number
        page = [
            (number(hit.id), number(hit.part) if hit.part and hit.part != hit.id else None)
            for hit in hits
        ]
        self._shown += hits
        self.tally.add(Step(page=page))
        return replace(step, page=page)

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
        saved.write(folder, name, transcript := self._transcript(), replace=taken)
        draft = replace(self.draft, name=name, basis=fingerprint(transcript), saved=True)
        self._write(draft, kept=len(draft.steps))

    def having(self, wanted: Mark | None, marks: dict[int, Mark | None]) -> list[str]:
        """The ids of those objects that have this mark and are still there."""
        return self.edition.ids(number for number, mark in marks.items() if mark == wanted)

    def _transcript(self) -> Transcript:
        origin, tally = self.draft.origin, self.tally
        scope = None if origin.scope is None else np.array(origin.scope, np.int64)
        return Transcript(
            origin.ranker,
            scope,
            dict(tally.seen),
            tally.outsiders,
            features=origin.features,
            **vars(tally.query),
        )

    def _write(self, draft: Draft, *, kept: int) -> None:
        try:
            self._drafts.update(draft, kept=kept, found=self.tally.found)
        except WarmerError:
            self._go_back()
            raise
        self.draft = draft

    def _go_back(self) -> None:
        """What could not be written down did not happen."""
        self.tally, self._search = Tally.of(self.draft.steps), None

    def _mark(self, search: Search, marks: dict[int, Mark | None]) -> None:
        search.unmark(self.having(None, marks))
        search.mark(**{mark: self.having(mark, marks) for mark in get_args(Mark.__value__)})
