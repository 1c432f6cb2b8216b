"""The catalogue: its schema, and the objects and the state that an indexer records in it."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from warmer.collection.database import transaction
from warmer.errors import WarmerError

FILE = "warmer.sqlite"

# Entry n takes a catalogue from version n to n + 1. Append to this list, and never edit it.
_MIGRATIONS = [
    """
    CREATE TABLE state (source BLOB, features TEXT NOT NULL, generation TEXT NOT NULL);
    CREATE TABLE objects (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        kind TEXT NOT NULL,
        parent INTEGER REFERENCES objects,
        digest BLOB,
        stamp TEXT,
        present INTEGER NOT NULL
    );
    CREATE INDEX objects_by_parent ON objects (parent) WHERE parent IS NOT NULL;
    CREATE TABLE skipped (id TEXT PRIMARY KEY, reason TEXT NOT NULL);
    CREATE TABLE searches (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        ranker TEXT NOT NULL,
        scope BLOB
    );
    CREATE TABLE seen (
        search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
        object INTEGER NOT NULL REFERENCES objects,
        mark TEXT,
        UNIQUE (search, object)
    );
    CREATE TABLE examples (
        search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
        pixels BLOB NOT NULL,
        mark TEXT NOT NULL
    )
    """,
]


class Record(NamedTuple):
    """One object. Records are never deleted, so marks outlive a file's absence."""

    number: int
    """Stays the same through renames and edits. All that users make refers to it."""
    id: str
    kind: str
    parent: int | None = None
    digest: bytes | None = None
    """A hash of the content."""
    stamp: str | None = None
    """The file's size and times. While they stay the same, so does the digest."""
    present: bool = True


@dataclass(frozen=True)
class State:
    """What the last complete run left."""

    source: Path | None
    """The folder of images, or ``None`` for vectors that were given."""
    features: list[str]
    generation: str
    skipped: dict[str, str]


@contextmanager
def opened(folder: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A transaction on the catalogue in ``folder``, which is first brought up to date."""
    with transaction(folder / FILE, write=write) as database:
        if _version(database, folder) == len(_MIGRATIONS):
            yield database
            return
    with transaction(folder / FILE, write=True) as database:
        for migration in _MIGRATIONS[_version(database, folder) :]:
            for statement in migration.split(";"):  # A script would end the transaction.
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
        yield database


def read_state(folder: Path) -> State | None:
    """The state, or ``None`` if no run has finished."""
    with opened(folder) as database:
        row = database.execute("SELECT source, features, generation FROM state").fetchone()
        skipped = dict(database.execute("SELECT id, reason FROM skipped ORDER BY id"))
    if row is None:
        return None
    source, features, generation = row
    return State(source and Path(os.fsdecode(source)), json.loads(features), generation, skipped)


def read_records(folder: Path) -> list[Record]:
    """All objects, present or not."""
    with opened(folder) as database:
        rows = database.execute(f"SELECT {', '.join(Record._fields)} FROM objects ORDER BY number")
        return list(map(Record._make, rows))


def read_parts(folder: Path, number: int) -> list[str]:
    """The ids of an object's children."""
    query = "SELECT id FROM objects WHERE parent = ? AND present ORDER BY number"
    with opened(folder) as database:
        return [part for (part,) in database.execute(query, (number,))]


def commit(folder: Path, state: State, changed: Iterable[Record]) -> None:
    """Switch to a new state and its new or changed records, in one step."""
    with opened(folder, write=True) as database:
        database.executemany("REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?)", changed)
        database.execute("DELETE FROM skipped")
        database.executemany("INSERT INTO skipped VALUES (?, ?)", state.skipped.items())
        database.execute("DELETE FROM state")
        source = state.source and os.fsencode(state.source)
        row = source, json.dumps(state.features), state.generation
        database.execute("INSERT INTO state VALUES (?, ?, ?)", row)


def _version(database: sqlite3.Connection, folder: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise WarmerError(f"{folder} was written by a newer warmer. Upgrade warmer to open it.")
    return version
