"""The collection that the app shows, kept up to date while it is indexed and taught."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from warmer.collection import catalogue
from warmer.errors import WarmerError
from warmer.web.edition import Edition, Lessons

_LULL = 0.5  # Seconds without a request, after which spare time goes into thumbnails.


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
            if (count := catalogue.read_lessons(self.path)) != self._edition.lessons.count:
                self._edition.lessons = Lessons(self._edition.collection, count)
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
