"""The far end of :mod:`warmer.collection.isolation`: what a helper process does."""

import logging
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from warmer import progress
from warmer.collection.isolation import GREETING, TICK, Fault
from warmer.errors import WarmerError


def attempt[Item, Result](
    function: Callable[[Item], Iterator[Result]], item: Item
) -> Iterator[Result | Fault]:
    """What ``function`` yields, and then what it raises."""
    try:
        yield from function(item)
    except WarmerError as error:
        yield Fault(str(error))
    except MemoryError:
        yield Fault("it does not fit in this machine's memory. Split it or scale it down")
    except Exception as error:  # Libraries meet damaged files with every kind of exception.
        detail = f"{type(error).__name__}: {error}".splitlines()[0][:160]
        yield Fault(f"reading it failed ({detail}). Copy it again, or convert it")


class _Line:
    """The pipes to the caller. They are taken from the standard streams, which libraries use."""

    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._lock, self._last_sign = threading.Lock(), 0.0
        self.requests: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, args=[os.dup(0)], daemon=True).start()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._write(GREETING, flush=True)

    def say(self, word: str, value: object = None) -> None:
        self._write(pickle.dumps((word, value), pickle.HIGHEST_PROTOCOL), flush=word != "result")

    @contextmanager
    def watch(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        """Work of no known length, such as the download of a model, is not timed."""
        if total is not None:
            yield self.show_life
            return
        self.say("pause", description)
        try:
            yield self.show_life
        finally:
            self.say("resume")

    def show_life(self, _: object = None) -> None:
        if (now := time.monotonic()) > self._last_sign + TICK:
            self._last_sign = now
            self.say("alive")

    def _write(self, data: bytes, *, flush: bool) -> None:
        try:
            with self._lock:
                self._out.write(data)
                if flush:
                    self._out.flush()
        except OSError:  # The caller has gone.
            os._exit(0)

    def _listen(self, descriptor: int) -> None:
        """A caller that is killed closes the pipe, and that ends the helper even in mid-file."""
        try:
            with os.fdopen(descriptor, "rb") as stream:
                while True:
                    self.requests.put(pickle.load(stream))
        finally:
            os._exit(0)


class _Notices(logging.Handler):
    """Passes on what warmer logs. Once Numba compiles, each of its passes is a sign of life."""

    def __init__(self, line: _Line) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        self._line.say("log", (record.name, record.levelno, record.getMessage()))
        if record.name == "warmer.jit":
            from numba.core import event

            on_pass = dict.fromkeys(["on_start", "on_end"], self._line.show_life)
            event.register("numba:run_pass", type("Pulse", (event.Listener,), on_pass)())


def _serve() -> None:
    line, logger = _Line(), logging.getLogger("warmer")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Notices(line))
    with progress.watched_by(line.watch), progress.listened_to(line.show_life):
        while True:
            function, items, threads = pickle.loads(line.requests.get())
            os.environ["WARMER_THREADS"] = str(threads)
            line.say("begun")
            for item in items:
                for result in attempt(function, item):
                    line.say("result", result)
                line.say("next")
            line.say("done")
            sys.stdout.flush()


if __name__ == "__main__":
    _serve()
