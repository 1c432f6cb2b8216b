"""Searches as they are being made, written down step by step so that no mark is ever lost.

They lie in ``drafts.sqlite``, apart from the catalogue: they teach the collection nothing, and
writing one never waits for an indexer. Items go by object number, which survives renames.
"""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Self

from warmer.errors import WarmerError
from warmer.search.examples import Outsider
from warmer.search.feedback import Mark, Transcript
from warmer.search.search import Search
from warmer.web.refusals import Refusal

FILE = "drafts.sqlite"

_TABLES = (
    """drafts (key TEXT PRIMARY KEY, owner TEXT NOT NULL, origin TEXT NOT NULL, name TEXT,
               basis TEXT, saved INTEGER NOT NULL, title TEXT NOT NULL, found INTEGER NOT NULL,
               touched REAL NOT NULL)""",
    """steps (draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE, position INTEGER NOT NULL,
              change TEXT NOT NULL, picture BLOB, PRIMARY KEY (draft, position))""",
)


@dataclass(frozen=True)
class Origin:
    """What a search starts from, which no undo takes back."""

    ranker: str = "gp"
    scope: list[int] | None = None
    features: list[str] | None = None
    steps: int = 1
    """How many of the first steps belong to it."""


@dataclass(frozen=True)
class Query:
    """What is asked for besides by marks, as ``Search`` takes it."""

    text: str | None = None
    kind: str | None = None
    keywords: list[str] = field(default_factory=list)
    concepts: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, search: Search | Transcript) -> Self:
        return cls(search.text, search.kind, search.keywords, search.concepts)


@dataclass(frozen=True, eq=False)
class Step:
    """One action, which one undo takes back. A mark of ``None`` clears an earlier one."""

    marks: list[tuple[int, Mark | None]] = field(default_factory=list)
    picture: Outsider | None = None
    """A new outside example."""
    examples: list[tuple[int, Mark | None]] = field(default_factory=list)
    """Marks on outside examples, which are numbered as they came."""
    query: Query | None = None
    page: list[tuple[int, int | None]] | None = None
    """What was shown next, each with its part that matched."""
    instead: bool = False
    """Whether that page replaces the one before, whose unmarked items may then come again."""


@dataclass
class Draft:
    key: str
    origin: Origin
    steps: list[Step]
    name: str | None = None
    """That of the saved search which it continues."""
    basis: str | None = None
    """That search's fingerprint when this draft last read or wrote it."""
    saved: bool = False
    """Whether that search has all these marks."""


@dataclass(frozen=True)
class Summary:
    """A draft in a list."""

    key: str
    title: str
    found: int
    touched: float
    """Seconds since 1970."""


class Drafts:
    """The drafts of one collection. Each method is one transaction.

    A commit goes to a log and does not wait for the disk, which can take longer than ranking
    45,000 items. It outlives any end of the process, and a power cut costs only the latest ones.
    """

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE
        self._lock = threading.Lock()
        with self._explained():
            self._database = sqlite3.connect(self._file, timeout=60, check_same_thread=False)
            for setting in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
                self._database.execute(f"PRAGMA {setting}")
            for table in _TABLES:
                self._database.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def create(self, draft: Draft, *, owner: str, title: str, found: int) -> None:
        origin = json.dumps(vars(draft.origin))
        link = draft.name, draft.basis, draft.saved
        row = draft.key, owner, origin, *link, title, found, time.time()
        with self._transaction() as database:
            database.execute("INSERT INTO drafts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            _write_steps(database, draft, 0)

    def update(self, draft: Draft, *, kept: int, found: int) -> None:
        """Write a draft whose first ``kept`` steps are as they were."""
        change = "UPDATE drafts SET (name, basis, saved, found, touched) = (?, ?, ?, ?, ?)"
        row = draft.name, draft.basis, draft.saved, found, time.time(), draft.key
        with self._transaction() as database:
            database.execute(f"{change} WHERE key = ?", row)
            _write_steps(database, draft, kept)

    def read(self, key: str) -> Draft:
        with self._transaction() as database:
            query = "SELECT origin, name, basis, saved FROM drafts WHERE key = ?"
            for origin, name, basis, saved in database.execute(query, (key,)).fetchall():
                query = "SELECT change, picture FROM steps WHERE draft = ? ORDER BY position"
                steps = [_step(*row) for row in database.execute(query, (key,))]
                return Draft(key, Origin(**json.loads(origin)), steps, name, basis, bool(saved))
        raise Refusal(HTTPStatus.NOT_FOUND, "This collection has no such search. Start a new one.")

    def of(self, owner: str) -> list[Summary]:
        """One visitor's drafts, the latest first."""
        query = "SELECT key, coalesce(name, title), found, touched FROM drafts WHERE owner = ?"
        with self._transaction() as database:
            rows = database.execute(f"{query} ORDER BY touched DESC", (owner,))
            return [Summary(*row) for row in rows]

    def unlink(self, name: str) -> None:
        """Make the drafts that continue a saved search stand on their own, under its name."""
        change = "UPDATE drafts SET (title, name, basis, saved) = (name, NULL, NULL, FALSE)"
        with self._transaction() as database:
            database.execute(f"{change} WHERE name = ?", (name,))

    def delete(self, key: str) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM drafts WHERE key = ?", (key,))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._database:
            yield self._database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise WarmerError(
                f"Cannot keep drafts in {self._file}: {error}. "
                "Check that it is writable and that the disk has room."
            ) from error


def new_key() -> str:
    """Knowing a draft's key is what gives access to it."""
    return secrets.token_urlsafe(12)


def fingerprint(transcript: Transcript) -> str:
    """Tells whether someone else has saved other marks under a name."""
    marks = sorted(transcript.seen.items()), list(transcript.outsiders.values())
    return hashlib.sha256(json.dumps([marks, vars(Query.of(transcript))]).encode()).hexdigest()


def _write_steps(database: sqlite3.Connection, draft: Draft, kept: int) -> None:
    database.execute("DELETE FROM steps WHERE draft = ? AND position >= ?", (draft.key, kept))
    for position, step in enumerate(draft.steps[kept:], kept):
        change = json.dumps(vars(step) | {"picture": None}, default=vars)
        row = draft.key, position, change, step.picture and step.picture.to_bytes()
        database.execute("INSERT INTO steps VALUES (?, ?, ?, ?)", row)


def _step(change: str, picture: bytes | None) -> Step:
    parts = json.loads(change)
    parts["picture"] = picture and Outsider.from_bytes(picture)
    parts["query"] = parts["query"] and Query(**parts["query"])
    return Step(**parts)
