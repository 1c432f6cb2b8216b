"""The catalogue: its schema, and the objects and the state that an indexer records in it."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from warmer.collection.database import transaction
from warmer.errors import WarmerError

FILE = "warmer.sqlite"

# Entry n takes a catalogue from version n to n + 1. Append to this list, and never edit it.
_MIGRATIONS = [
    """
    CREATE TABLE state (source BLOB, recipe TEXT NOT NULL, generation TEXT NOT NULL);
    CREATE TABLE objects (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        kind TEXT NOT NULL,
        parent INTEGER REFERENCES objects,
        digest BLOB,
        stamp TEXT,
        mask TEXT,
        mask_digest BLOB,
        mask_stamp TEXT,
        present INTEGER NOT NULL
    );
    CREATE INDEX objects_by_parent ON objects (parent) WHERE parent IS NOT NULL;
    CREATE TABLE skipped (id TEXT PRIMARY KEY, reason TEXT NOT NULL);
    CREATE TABLE searches (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        ranker TEXT NOT NULL,
        scope BLOB,
        text TEXT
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
    mask: str | None = None
    """The id of its mask in the folder of masks."""
    mask_digest: bytes | None = None
    mask_stamp: str | None = None
    present: bool = True


@dataclass(frozen=True)
class State:
    """What the last complete run left."""

    source: Path | None
    """The folder of images, or ``None`` for vectors that were given."""
    features: list[str]
    generation: str
    skipped: dict[str, str]
    masks: str | None = None
    """``"auto"``, or the folder of masks."""
    models: dict[str, str] = field(default_factory=dict)
    """The model of each feature that is a network."""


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
        row = database.execute("SELECT source, recipe, generation FROM state").fetchone()
        skipped = dict(database.execute("SELECT id, reason FROM skipped ORDER BY id"))
    if row is None:
        return None
    source, recipe, generation = row
    source = source and Path(os.fsdecode(source))
    return State(source, generation=generation, skipped=skipped, **json.loads(recipe))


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


def read_mask(folder: Path, number: int) -> str | None:
    """The id of an object's mask."""
    with opened(folder) as database:
        [(mask,)] = database.execute("SELECT mask FROM objects WHERE number = ?", (number,))
        return cast(str | None, mask)


def read_unmasked(folder: Path) -> list[str]:
    """The ids of the items that have no mask file."""
    query = "SELECT id FROM objects WHERE mask IS NULL AND parent IS NULL AND present ORDER BY id"
    with opened(folder) as database:
        return [id for (id,) in database.execute(query)]


def read_search_names(folder: Path) -> list[str]:
    """The names of the saved searches, in alphabetical order."""
    with opened(folder) as database:
        return [name for (name,) in database.execute("SELECT name FROM searches ORDER BY name")]


def commit(folder: Path, state: State, changed: Iterable[Record]) -> None:
    """Switch to a new state and its new or changed records, in one step."""
    with opened(folder, write=True) as database:
        database.executemany(
            f"REPLACE INTO objects VALUES ({', '.join('?' * len(Record._fields))})", changed
        )
        database.execute("DELETE FROM skipped")
        database.executemany("INSERT INTO skipped VALUES (?, ?)", state.skipped.items())
        database.execute("DELETE FROM state")
        source = state.source and os.fsencode(state.source)
        recipe = {"features": state.features, "masks": state.masks, "models": state.models}
        row = source, json.dumps(recipe), state.generation
        database.execute("INSERT INTO state VALUES (?, ?, ?)", row)


def _version(database: sqlite3.Connection, folder: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise WarmerError(f"{folder} was written by a newer warmer. Upgrade warmer to open it.")
    return version
