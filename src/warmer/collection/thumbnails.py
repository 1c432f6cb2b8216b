"""Small pictures of items. Those of large files are kept, under a hash of the file's content."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain

import PIL.Image

from warmer.collection import catalogue, generation
from warmer.collection.checksums import signed, verified
from warmer.collection.collection import Collection
from warmer.collection.database import DamagedError, transaction
from warmer.errors import WarmerError

SIDE = 320
"""The most pixels that a thumbnail has on a side."""

_WORTH_KEEPING = 2**16  # Bytes. A smaller file is decoded about as fast as a stored copy is found.
_SCHEMA = "CREATE TABLE IF NOT EXISTS thumbnails (digest BLOB PRIMARY KEY, jpeg BLOB NOT NULL)"


class Thumbnails:
    """The thumbnails of a collection as it was opened. Threads may share them.

    The store only saves time, so a damaged one is begun anew, and a read-only one is done without.
    """

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._store = collection.path / generation.FOLDER / "thumbnails.sqlite"
        with catalogue.opened(collection.path) as database:
            query = (
                "SELECT id, digest, context, stamp FROM objects WHERE present AND stamp IS NOT NULL"
            )
            self._files: dict[str, tuple[bytes, str]] = {
                id: (digest + (context or b""), stamp)
                for id, digest, context, stamp in database.execute(query)
            }

    def version(self, id: str) -> str | None:
        """Text that changes with an object's picture, for caches. ``None`` if it has none."""
        return self._collection.cover(id) and self.digest(id)[:6].hex()

    def get(self, id: str) -> bytes:
        """An object's thumbnail, as JPEG."""
        digest = self._digest_to_keep(id)
        if digest and (stored := self._read(digest)):
            return stored
        picture = PIL.Image.fromarray(self._collection.picture(id, longest=SIDE))
        picture.save(jpeg := BytesIO(), "JPEG", quality=88)
        if digest and self.is_as_indexed(id):
            with suppress(WarmerError), transaction(self._store, write=True) as database:
                database.execute(_SCHEMA)
                database.execute(
                    "REPLACE INTO thumbnails VALUES (?, ?)",
                    (digest, signed(jpeg.getvalue(), digest)),
                )
        return jpeg.getvalue()

    def at_hand(self, id: str) -> bytes | None:
        """The thumbnail, if it takes no wait: that of a small file, or one that is kept."""
        if digest := self._digest_to_keep(id):
            return self._read(digest)
        with suppress(WarmerError):
            return self.get(id)
        return None

    def missing(self) -> Iterator[str]:
        """The items, and then the pictures in them, whose thumbnails are worth making ahead."""
        stored: set[bytes] = set()
        with suppress(WarmerError), transaction(self._store) as database:
            stored.update(digest for (digest,) in database.execute("SELECT digest FROM thumbnails"))
        tree = self._collection.generation.tree
        inner = tree.of_kind("image")[tree.of_kind("image") >= tree.items]
        for id in chain(self._collection.ids, map(self._collection.generation.id, inner)):
            if (digest := self._digest_to_keep(id)) and digest not in stored:
                stored.add(digest)
                yield id

    def _digest_to_keep(self, id: str) -> bytes | None:
        item = id.partition("#")[0]
        size = int(self._files.get(item, (None, "0"))[1].split()[0])
        worthwhile = size > _WORTH_KEEPING or (size and self._collection.kind(item) != "image")
        return self.digest(id) if worthwhile and self._collection.cover(id) else None

    def digest(self, id: str) -> bytes:
        """A hash of all that an object's picture depends on."""
        digest = self._files.get(id.partition("#")[0], (b"",))[0]
        if not digest or (cover := self._collection.cover(id)) in (None, id.partition("#")[0]):
            return digest
        place = cover.partition("#")[2] + self._collection.details(cover).to_json()
        return hashlib.sha256(digest + place.encode()).digest()

    def is_as_indexed(self, id: str) -> bool:
        """A file that was edited since must not lend its looks to the content it had."""
        with suppress(OSError):
            status = self._collection.file(id).stat()
            return self._files[id.partition("#")[0]][1].startswith(
                f"{status.st_size} {status.st_mtime_ns} "
            )
        return False

    def _read(self, digest: bytes) -> bytes | None:
        with suppress(WarmerError, OSError):
            try:
                with transaction(self._store) as database:
                    query = "SELECT jpeg FROM thumbnails WHERE digest = ?"
                    row = database.execute(query, (digest,)).fetchone()
                return verified(row[0], digest) if row else None
            except DamagedError:
                if self._store.stat().st_size:  # An empty one is just being begun.
                    self._store.unlink()
        return None
