"""Vectors that are computed but not yet published, so that a killed run loses only seconds."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.collection.database import transaction
from warmer.errors import WarmerError
from warmer.features.registry import VERSIONS

Entry = tuple[str, bytes, NDArray[np.floating]]
"""A feature's name, an item's content, and the item's vector."""


class Journal:
    """Vectors by feature and content. Those of another version or model are not seen."""

    def __init__(self, file: Path, models: Mapping[str, str]) -> None:
        self._file, self._models = file, models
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
        rows = [
            (self._key(name), digest, v.astype(np.float32).tobytes()) for name, digest, v in entries
        ]
        with transaction(self._file, write=True) as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def read(self, feature: str, digests: Iterable[bytes]) -> list[NDArray[np.float32]]:
        query = "SELECT vector FROM vectors WHERE feature = ? AND digest = ?"
        key = self._key(feature)
        with transaction(self._file) as database:
            rows = (database.execute(query, (key, digest)).fetchone() for digest in digests)
            return [np.frombuffer(vector, np.float32) for (vector,) in rows]

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)

    def _prepare(self) -> None:
        with transaction(self._file, write=True) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors "
                "(feature TEXT, digest BLOB, vector BLOB, PRIMARY KEY (feature, digest))"
            )

    def _key(self, feature: str) -> str:
        return f"{feature} {VERSIONS[feature]} {self._models.get(feature)!a}"
