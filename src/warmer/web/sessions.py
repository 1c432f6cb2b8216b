"""All searches that are under way on one collection."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from warmer.search import saved
from warmer.search.search import Search
from warmer.web.drafts import Draft, Drafts, Origin, Query, Step, fingerprint, new_key
from warmer.web.library import Library
from warmer.web.session import Session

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

    def start(self, owner: str, count: int, step: Step, *, example: str | None = None) -> Session:
        """A new search with its first page. ``example`` is the name of what it starts from."""
        title = f"Like {example}" if example else _title(step.query or Query())
        return self._open(Draft(new_key(), Origin(), []), step, owner, title, count)

    def resume(self, owner: str, count: int, name: str) -> Session:
        """A draft that goes on from a saved search, which stays as it is until saved again."""
        transcript = saved.read(self.library.path, name)
        steps = [
            Step(picture=outsider, examples=[(number, mark)])
            for number, (outsider, mark) in enumerate(transcript.outsiders.items())
        ]
        steps.append(Step(query=Query.of(transcript)))
        scope = None if transcript.scope is None else transcript.scope.tolist()
        origin = Origin(transcript.ranker, scope, transcript.features, len(steps) + 1)
        draft = Draft(new_key(), origin, steps, name, fingerprint(transcript), saved=True)
        return self._open(draft, Step(list(transcript.seen.items())), owner, name, count)

    def delete_saved(self, name: str) -> None:
        """Delete a saved search. The drafts that continue it keep their marks, now unsaved."""
        Search.delete(self.library.latest().collection, name)
        self.drafts.unlink(name)
        with self._lock:
            for key in [key for key, each in self._recent.items() if each.draft.name == name]:
                del self._recent[key]

    def discard(self, key: str) -> None:
        with self.using(key):
            self.drafts.delete(key)
            with self._lock:
                self._recent.pop(key, None)

    def _open(self, draft: Draft, step: Step, owner: str, title: str, count: int) -> Session:
        session = Session(draft, self.drafts, self.library.latest())
        draft.steps.append(session.apply(step, show=count))
        self.drafts.create(draft, owner=owner, title=title, found=session.tally.found)
        self._remember(session)
        return session

    def _remember(self, session: Session) -> None:
        with self._lock:
            self._recent[session.draft.key] = session
            self._recent.move_to_end(session.draft.key)
            if len(self._recent) > _MOST_IN_MEMORY:
                self._recent.popitem(last=False)


def _title(query: Query) -> str:
    words = [f"“{query.text}”"] if query.text else []
    return ", ".join([*words, *query.concepts, *query.keywords]) or "Browsing"
