"""The segments' vectors of a collection's pictures. All keywords share them, so they are kept."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.collection import generation
from warmer.collection.checksums import signed, verified
from warmer.collection.collection import Collection
from warmer.collection.database import DamagedError, transaction
from warmer.collection.thumbnails import Thumbnails
from warmer.errors import WarmerError
from warmer.features.segments import COUNT, VERSION, describe_segments
from warmer.maps.rows import chunks

type Stored = NDArray[np.float16]

_SCHEMA = "CREATE TABLE IF NOT EXISTS segments (key BLOB PRIMARY KEY, vectors BLOB NOT NULL)"
_QUERY = "SELECT vectors FROM segments WHERE key = ?"
_BATCH = 256  # Pictures that are written together, and so all that an interruption can lose.


class SegmentStore:
    """It only saves time, so a damaged one is begun anew, and a read-only one is done without."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._thumbnails = collection, Thumbnails(collection)
        self._file = collection.path / generation.FOLDER / "segments.sqlite"

    def vectors(self, ids: Sequence[str]) -> dict[str, Stored]:
        """The ``(COUNT, d)`` vectors of those of the pictures that can still be read."""
        found = self._read(ids)
        if missing := [id for id in ids if id not in found]:
            with progress.task("Segmenting pictures", len(missing)) as advance:
                for batch in map(missing.__getitem__, chunks(len(missing), _BATCH)):
                    new = {}
                    for id, vectors in zip(
                        batch, parallel.imap(self._describe, batch), strict=True
                    ):
                        new.update({} if vectors is None else {id: vectors})
                        advance(1)
                    self._keep(new)
                    found |= new
            self._drop_outdated()
        return {id: found[id] for id in ids if id in found}

    def _key(self, id: str) -> bytes:
        return bytes([VERSION]) + self._thumbnails.digest(id)

    def _read(self, ids: Sequence[str]) -> dict[str, Stored]:
        found = {}
        with suppress(WarmerError, OSError):
            try:
                with transaction(self._file) as database:
                    for id, key in zip(ids, map(self._key, ids), strict=True):
                        row = database.execute(_QUERY, (key,)).fetchone()
                        if row and (data := verified(row[0], key)):
                            found[id] = np.frombuffer(data, np.float16).reshape(COUNT, -1)
            except DamagedError:
                if self._file.stat().st_size:  # An empty one is just being begun.
                    self._file.unlink()
        return found

    def _describe(self, id: str) -> Stored | None:
        try:
            return describe_segments(self._collection.picture(id))[1].astype(np.float16)
        except WarmerError:  # Its file has gone since indexing. The others will do.
            return None

    def _keep(self, new: dict[str, Stored]) -> None:
        keys = {id: self._key(id) for id in new if self._thumbnails.is_as_indexed(id)}
        rows = [(key, signed(new[id].tobytes(), key)) for id, key in keys.items()]
        with suppress(WarmerError), transaction(self._file, write=True) as database:
            database.execute(_SCHEMA)
            database.executemany("REPLACE INTO segments VALUES (?, ?)", rows)

    def _drop_outdated(self) -> None:
        state = self._collection.generation
        current = {self._key(state.id(row)) for row in state.tree.of_kind("image").tolist()}
        with suppress(WarmerError), transaction(self._file, write=True) as database:
            outdated = {key for (key,) in database.execute("SELECT key FROM segments")} - current
            database.executemany("DELETE FROM segments WHERE key = ?", zip(outdated))
