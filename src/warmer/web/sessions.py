"""All searches that are under way on one collection."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from weakref import WeakValueDictionary

from warmer.search import saved
from warmer.search.examples import Outsider
from warmer.web.drafts import Draft, Drafts, Origin, Step, fingerprint, new_key
from warmer.web.library import Library
from warmer.web.session import Marks, Session, Tally

_MOST_IN_MEMORY = 64


class Sessions:
    """Lends each search to one request at a time. Different searches never wait for each other."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.drafts = Drafts(library.path)
        self._recent: OrderedDict[str, Session] = OrderedDict()
        self._locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def using(self, key: str) -> Iterator[Session]:
        with self._lock:
            lock = self._locks.setdefault(key, threading.Semaphore())
        with lock:
            edition = self.library.latest()
            session = self._recent.get(key) or Session(self.drafts.read(key), self.drafts, edition)
            session.edition = edition
            self._remember(session)
            yield session

    def start(
        self,
        owner: str,
        count: int,
        *,
        like: list[int] | None = None,
        text: str | None = None,
        picture: tuple[str, Outsider] | None = None,
    ) -> Session:
        """A new search from items, words, a named picture or nothing, with its first page."""
        edition = self.library.latest()
        names = [edition.id(number).rpartition("/")[2] for number in like or []]
        marks: Marks = [(number, "relevant") for number in like or []]
        step = Step(marks)
        if picture is not None:
            names.append(picture[0])
            step = Step(marks, picture[1], [(0, "relevant")])
        title = f"“{text}”" if text else f"Like {names[0]}" if names else "Browsing"
        return self._open(Draft(new_key(), Origin(text), [step]), owner, title, count)

    def resume(self, owner: str, count: int, name: str) -> Session:
        """A draft that goes on from a saved search, which stays as it is until saved again."""
        transcript = saved.read(self.library.path, name)
        steps = [
            Step(picture=outsider, examples=[(number, mark)])
            for number, (outsider, mark) in enumerate(transcript.outsiders.items())
        ]
        steps.append(Step(list(transcript.seen.items())))
        scope = None if transcript.scope is None else transcript.scope.tolist()
        origin = Origin(transcript.text, transcript.ranker, scope, len(steps))
        draft = Draft(new_key(), origin, steps, name, fingerprint(transcript), saved=True)
        return self._open(draft, owner, name, count)

    def discard(self, key: str) -> None:
        with self.using(key):
            self.drafts.delete(key)
            with self._lock:
                self._recent.pop(key, None)

    def _open(self, draft: Draft, owner: str, title: str, count: int) -> Session:
        session = Session(draft, self.drafts, self.library.latest())
        draft.steps[-1] = replace(draft.steps[-1], page=session.next_page(count))
        session.tally = Tally.of(draft.steps)
        self.drafts.create(draft, owner=owner, title=title, found=session.tally.found)
        self._remember(session)
        return session

    def _remember(self, session: Session) -> None:
        with self._lock:
            self._recent[session.draft.key] = session
            self._recent.move_to_end(session.draft.key)
            if len(self._recent) > _MOST_IN_MEMORY:
                self._recent.popitem(last=False)
