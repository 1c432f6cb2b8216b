"""Vectors that are computed but not yet published, so that a killed run loses only seconds."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from warmer.collection.database import transaction
from warmer.errors import WarmerError
from warmer.features.registry import OF_PARTS, REGIONS, VERSIONS

OUTLINE = "outline"
"""In place of a feature's name: the list of a file's parts."""
Entry = tuple[str, bytes, bytes]
"""A feature's name, an item's content, and the float32 vectors of all that it describes there."""


class Journal:
    """Vectors by feature and content. Those of another version or model are not seen."""

    def __init__(self, file: Path, models: Mapping[str, str], segments: bool) -> None:
        self._file, self._models, self._segments = file, models, segments
        try:
            self._prepare()
        except WarmerError:  # A damaged journal holds nothing that cannot be computed again.
            self.delete()
            self._prepare()

    def contents(self, feature: str) -> set[bytes]:
        """The contents that have a vector."""
        with transaction(self._file) as database:
            query = "SELECT digest FROM vectors WHERE feature = ?"
            return {digest for (digest,) in database.execute(query, (self._key(feature),))}

    def add(self, entries: Iterable[Entry]) -> None:
        rows = [(self._key(name), digest, data) for name, digest, data in entries]
        with transaction(self._file, write=True) as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def read(self, feature: str, digests: Iterable[bytes]) -> list[bytes]:
        query = "SELECT vector FROM vectors WHERE feature = ? AND digest = ?"
        key = self._key(feature)
        with transaction(self._file) as database:
            rows = (database.execute(query, (key, digest)).fetchone() for digest in digests)
            return [data for (data,) in rows]

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)

    def _prepare(self) -> None:
        with transaction(self._file, write=True) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors "
                "(feature TEXT, digest BLOB, vector BLOB, PRIMARY KEY (feature, digest))"
            )

    def _key(self, feature: str) -> str:
        if feature == OUTLINE or feature in OF_PARTS:  # These are computed together.
            return f"{feature} {self._segments and VERSIONS[REGIONS]}"
        return f"{feature} {VERSIONS[feature]} {self._models.get(feature)!a}"
