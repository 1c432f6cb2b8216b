"""Short SQLite transactions. Each has its own connection, so any thread may start one.

The files keep SQLite's rollback journal. A write-ahead log would need memory that all readers
share, which rules out network drives, and a folder that they may write to.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from warmer.errors import WarmerError

_PATIENCE = 120  # Seconds to wait for another writer.


class ReadOnlyError(WarmerError):
    """A database that may not be written."""


class DamagedError(WarmerError):
    """A database that no longer holds what was written to it."""


@contextmanager
def transaction(file: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One consistent view of a database. What is written in it is kept whole or not at all."""
    if not write and not file.exists():  # SQLite would leave an empty one.
        raise WarmerError(f"{file} is missing. Check that its drive is mounted.")
    try:
        with closing(sqlite3.connect(file, timeout=_PATIENCE, isolation_level=None)) as database:
            database.execute("PRAGMA foreign_keys = ON")
            # A reader that turned writer would be refused at once if another were writing.
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        raise _explained(file, error) from error


def _explained(file: Path, error: sqlite3.DatabaseError) -> WarmerError:
    start = f"Cannot use {file}: {error}."
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY:
            return WarmerError(f"{start} Close the program that holds it, and try again.")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return ReadOnlyError(f"{start} Make it and its folder writable, or work on a copy.")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return WarmerError(f"{start} Check that the disk has room; nothing was lost.")
    return DamagedError(f"{start} Restore it from a backup.")
