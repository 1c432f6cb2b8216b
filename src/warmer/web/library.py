"""The collection that the app shows, kept up to date while it is indexed."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path

from warmer.collection.collection import Collection
from warmer.collection.thumbnails import Thumbnails
from warmer.errors import WarmerError
from warmer.search.search import Search
from warmer.web.refusals import Refusal

_TOUR = 48
_LULL = 0.5  # Seconds without a request, after which spare time goes into thumbnails.


@dataclass(frozen=True)
class Item:
    """An item as the API names it."""

    number: int
    """Stays the same when the file is renamed or edited."""
    id: str
    version: str | None
    """Changes with the content. ``None`` if there is no picture, as for given vectors."""


class Edition:
    """The collection as one run of the indexer left it."""

    def __init__(self, path: Path) -> None:
        self.collection = Collection(path)
        self.thumbnails = Thumbnails(self.collection)

    def items(self, rows: Iterable[int]) -> list[Item]:
        """The items in these rows. Row -1, of one that is gone, is passed over."""
        ids, numbers = self.collection.generation.ids, self.collection.generation.numbers
        version = self.thumbnails.version if self.collection.source else lambda _: None
        return [Item(int(numbers[row]), ids[row], version(ids[row])) for row in rows if row >= 0]

    def numbered(self, numbers: Iterable[int]) -> list[Item]:
        """Those of these objects that are in this edition."""
        return self.items(self.collection.generation.rows_of(numbers).tolist())

    def id(self, number: int) -> str:
        """The id of an object that must be in this edition."""
        for item in self.numbered([number] if 0 < number < 2**63 else []):
            return item.id
        raise Refusal(HTTPStatus.NOT_FOUND, f"The collection has no item number {number}.")

    @cached_property
    def tour(self) -> list[int]:
        """The rows of some items that differ widely."""
        return [self.collection.row(hit.id) for hit in Search(self.collection).next(_TOUR)]


class Library:
    """Hands out the latest edition. Whoever holds an earlier one can go on using it."""

    def __init__(self, path: Path) -> None:
        self._edition = Edition(path)
        self.path = self._edition.collection.path
        self._lock = threading.Lock()
        self._last_use = 0.0

    def opened(self) -> Edition:
        """The edition that was opened last, which takes no look at the disk."""
        self._last_use = time.monotonic()
        return self._edition

    def latest(self) -> Edition:
        with self._lock:
            if not self._edition.collection.is_current():
                self._edition = Edition(self.path)
        return self.opened()

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Meanwhile, make the slow thumbnails whenever nobody is waiting for anything else."""
        stop = threading.Event()
        worker = threading.Thread(target=self._prepare, args=[stop], daemon=True)
        worker.start()
        try:
            yield
        finally:
            stop.set()
            worker.join()

    def _prepare(self, stop: threading.Event) -> None:
        while not stop.is_set():
            edition = self._edition
            for id in edition.thumbnails.missing():
                while time.monotonic() < self._last_use + _LULL and not stop.wait(_LULL):
                    pass
                if stop.is_set() or edition is not self._edition:
                    break
                with suppress(WarmerError):  # It is reported if it is ever asked for.
                    edition.thumbnails.get(id)
            while edition is self._edition and not stop.wait(1):
                pass
