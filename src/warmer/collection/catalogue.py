"""The catalogue: its schema, and the objects and the state that an indexer records in it."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from warmer.collection.database import ReadOnlyError, transaction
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
    """
    ALTER TABLE objects ADD COLUMN context BLOB;
    ALTER TABLE searches ADD COLUMN query TEXT NOT NULL DEFAULT '{}';
    CREATE TABLE lessons (count INTEGER NOT NULL);
    INSERT INTO lessons VALUES (0);
    CREATE TABLE keywords (
        object INTEGER NOT NULL REFERENCES objects,
        keyword TEXT NOT NULL,
        listed INTEGER NOT NULL,
        UNIQUE (object, keyword)
    )
    """,
    """
    CREATE TABLE attributes (name TEXT PRIMARY KEY, kind TEXT NOT NULL, fit BLOB NOT NULL);
    CREATE TABLE attribute_labels (
        attribute TEXT NOT NULL REFERENCES attributes ON DELETE CASCADE,
        object INTEGER NOT NULL REFERENCES objects,
        label TEXT NOT NULL,
        UNIQUE (attribute, object)
    );
    CREATE TABLE concepts (number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
    CREATE TABLE concept_examples (
        concept INTEGER NOT NULL REFERENCES concepts ON DELETE CASCADE,
        object INTEGER REFERENCES objects,
        pixels BLOB,
        belongs INTEGER NOT NULL,
        UNIQUE (concept, object)
    )
    """,
    "CREATE TABLE folders (id TEXT PRIMARY KEY, inode TEXT NOT NULL)",
]


class Record(NamedTuple):
    """One object. Records are never deleted, so marks outlive a file's absence."""

    number: int
    """Stays the same through renames and edits. All that users make refers to it."""
    id: str
    """An item's id. Of a part, only what tells it from its siblings, so a rename is one row."""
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
    context: bytes | None = None
    """A hash of what else its parts depend on, such as a video's subtitles."""
    present: bool = True
    """For an item, whether the last run found it."""


_COLUMNS = ", ".join(Record._fields)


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
    speech: str | None = None
    """The model that turns speech into text, if that is wanted."""


@contextmanager
def opened(folder: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A transaction on the catalogue in ``folder``, which is first brought up to date.

    An old one that may not be written is read through a copy in memory.
    """
    file = folder / FILE
    with transaction(file, write=write) as database:
        if _version(database, folder) == len(_MIGRATIONS):
            yield database
            return
    with ExitStack() as stack:
        try:
            with transaction(file, write=True) as database:
                _migrate(database, folder)
            database = stack.enter_context(transaction(file, write=write))
        except ReadOnlyError:
            if write:
                raise
            database = stack.enter_context(closing(sqlite3.connect(":memory:")))
            with transaction(file) as old:
                old.backup(database)
            _migrate(database, folder)
        yield database


def create(folder: Path) -> None:
    """Make the catalogue, unless there is one."""
    if not (folder / FILE).exists():
        with opened(folder, write=True):
            pass


@contextmanager
def teaching(folder: Path) -> Iterator[sqlite3.Connection]:
    """A transaction that changes what users have taught, so that open collections notice."""
    with opened(folder, write=True) as database:
        database.execute("PRAGMA secure_delete = ON")  # What is deleted leaves no trace.
        yield database
        database.execute("UPDATE lessons SET count = count + 1")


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


def read_lessons(folder: Path) -> int:
    """How often users have changed what they teach."""
    with opened(folder) as database:
        return int(database.execute("SELECT count FROM lessons").fetchone()[0])


def read_records(folder: Path) -> list[Record]:
    """All items, present or not."""
    with opened(folder) as database:
        rows = database.execute(f"SELECT {_COLUMNS} FROM objects WHERE parent IS NULL ORDER BY 1")
        return list(map(Record._make, rows))


def read_folders(folder: Path) -> dict[str, str]:
    """The inode of each folder that holds items."""
    with opened(folder) as database:
        return dict(database.execute("SELECT id, inode FROM folders"))


def read_part_numbers(folder: Path) -> dict[tuple[int, str], int]:
    """The number of every part that there has been, by its parent's number and its name."""
    query = "SELECT parent, id, number FROM objects WHERE parent IS NOT NULL"
    with opened(folder) as database:
        return {(parent, name): number for parent, name, number in database.execute(query)}


def read_last_number(folder: Path) -> int:
    """The highest number that any object has."""
    with opened(folder) as database:
        return int(database.execute("SELECT max(number) FROM objects").fetchone()[0] or 0)


def read_mask(folder: Path, number: int) -> str | None:
    """The id of an object's mask."""
    with opened(folder) as database:
        [(mask,)] = database.execute("SELECT mask FROM objects WHERE number = ?", (number,))
        return cast(str | None, mask)


def read_unmasked(folder: Path) -> list[str]:
    """The ids of the items that have no mask file."""
    query = "SELECT id FROM objects WHERE mask IS NULL AND kind = 'image' AND stamp IS NOT NULL"
    with opened(folder) as database:
        return [id for (id,) in database.execute(f"{query} AND present ORDER BY id")]


def read_search_names(folder: Path) -> list[str]:
    """The names of the saved searches, in alphabetical order."""
    with opened(folder) as database:
        return [name for (name,) in database.execute("SELECT name FROM searches ORDER BY name")]


def read_concept_names(folder: Path) -> list[str]:
    """The names of the concepts, in alphabetical order."""
    with opened(folder) as database:
        return [name for (name,) in database.execute("SELECT name FROM concepts ORDER BY name")]


def commit(
    folder: Path, state: State, changed: Iterable[Record], folders: Mapping[str, str]
) -> None:
    """Switch to a new state and its new or changed records, in one step."""
    with opened(folder, write=True) as database:
        blanks = ", ".join("?" * len(Record._fields))
        # REPLACE would delete each row first, and search all that refers to objects for it.
        updates = ", ".join(f"{name} = excluded.{name}" for name in Record._fields[1:])
        insert = f"INSERT INTO objects ({_COLUMNS}) VALUES ({blanks})"
        database.executemany(f"{insert} ON CONFLICT (number) DO UPDATE SET {updates}", changed)
        database.execute("DELETE FROM folders")
        database.executemany("INSERT INTO folders VALUES (?, ?)", folders.items())
        database.execute("DELETE FROM skipped")
        database.executemany("INSERT INTO skipped VALUES (?, ?)", state.skipped.items())
        database.execute("DELETE FROM state")
        source = state.source and os.fsencode(state.source)
        recipe = {name: getattr(state, name) for name in ("features", "masks", "models", "speech")}
        row = source, json.dumps(recipe), state.generation
        database.execute("INSERT INTO state VALUES (?, ?, ?)", row)


def _migrate(database: sqlite3.Connection, folder: Path) -> None:
    for migration in _MIGRATIONS[_version(database, folder) :]:
        for statement in migration.split(";"):  # A script would end the transaction.
            database.execute(statement)
    database.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")


def _version(database: sqlite3.Connection, folder: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise WarmerError(
            f"{folder} was written by a newer warmer, in format {version}. This one reads formats "
            f"up to {len(_MIGRATIONS)}. Upgrade warmer to open it."
        )
    return version
