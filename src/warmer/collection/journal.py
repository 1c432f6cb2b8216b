"""Vectors that are computed but not yet published, so that a killed run loses only seconds."""

import time
from collections.abc import Iterable, Mapping
from itertools import batched
from pathlib import Path

from warmer.collection.checksums import signed, verified
from warmer.collection.database import transaction
from warmer.collection.dissecting import OUTLINE
from warmer.errors import WarmerError
from warmer.features.registry import OF_PARTS, REGIONS, VERSIONS

type Entry = tuple[str, bytes, bytes]
"""A feature's name, an item's content, and the float32 vectors of all that it describes there."""

_INTERVAL = 1  # Seconds between writes, each of which waits for the disk.
_PER_QUERY = 1024
_SCHEMA = """CREATE TABLE IF NOT EXISTS vectors
    (feature TEXT, digest BLOB, vector BLOB, PRIMARY KEY (feature, digest))"""


class Journal:
    """Vectors by feature and content. Those of another version or model are not seen.

    Its file exists only from the first vector of a run until that run is published.
    """

    def __init__(self, file: Path, models: Mapping[str, str], segments: bool) -> None:
        self._file, self._models, self._segments = file, models, segments
        self._waiting: list[tuple[str, bytes, bytes]] = []
        self._due = 0.0
        if file.exists() and not self._mend():
            self.delete()  # It holds nothing that cannot be computed again.

    def contents(self, feature: str) -> set[bytes]:
        """The contents that have a vector."""
        if not self._file.exists():
            return set()
        with transaction(self._file) as database:
            query = "SELECT digest FROM vectors WHERE feature = ?"
            return {digest for (digest,) in database.execute(query, (self._key(feature),))}

    def add(self, entries: Iterable[Entry]) -> None:
        """Take entries, which are written within the next second of work or by :meth:`flush`."""
        for name, digest, data in entries:
            key = self._key(name)
            self._waiting.append((key, digest, signed(data, key.encode() + digest)))
        if time.monotonic() > self._due:
            self.flush()

    def flush(self) -> None:
        rows, self._waiting = self._waiting, []
        if rows:
            with transaction(self._file, write=True) as database:
                database.execute(_SCHEMA)
                database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        self._due = time.monotonic() + _INTERVAL

    def read(self, feature: str, digests: Iterable[bytes]) -> list[bytes]:
        if not (digests := list(digests)):
            return []
        query = "SELECT digest, vector FROM vectors WHERE feature = ? AND digest IN ({})"
        found: dict[bytes, bytes] = {}
        with transaction(self._file) as database:
            for some in batched(digests, _PER_QUERY, strict=False):
                marks = ",".join("?" * len(some))
                found.update(database.execute(query.format(marks), (self._key(feature), *some)))
        return [found[digest][:-4] for digest in digests]

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)

    def _mend(self) -> bool:
        """Forget each content that has a damaged entry. Returns whether the rest can be used."""
        try:
            with transaction(self._file, write=True) as database:
                if database.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                    return False
                rows = database.execute("SELECT feature, digest, vector FROM vectors")
                bad = {(d,) for key, d, data in rows if verified(data, key.encode() + d) is None}
                database.executemany("DELETE FROM vectors WHERE digest = ?", bad)
        except WarmerError, TypeError, AttributeError, ValueError:  # Damage can change a type.
            return False
        return True

    def _key(self, feature: str) -> str:
        if feature == OUTLINE or feature in OF_PARTS:  # These are computed together.
            return f"{feature} {self._segments and VERSIONS[REGIONS]}"
        return f"{feature} {VERSIONS[feature]} {self._models.get(feature)!a}"
