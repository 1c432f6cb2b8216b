"""Short SQLite transactions. Each has its own connection, so any thread may start one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from warmer.errors import WarmerError

_PATIENCE = 120  # Seconds to wait for another writer.


@contextmanager
def transaction(file: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One consistent view of a database. What is written in it is kept whole or not at all."""
    try:
        with closing(sqlite3.connect(file, timeout=_PATIENCE, isolation_level=None)) as database:
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise WarmerError(
            f"Cannot use {file}: {error}. Check that it is writable and that the disk has room."
        ) from error
    except sqlite3.DatabaseError as error:
        raise WarmerError(f"Cannot use {file}: {error}. Restore it from a backup.") from error
