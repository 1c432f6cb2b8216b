"""Running decoders in helper processes, so that one that crashes or hangs costs only its file.

A helper is a plain interpreter that imports warmer and never the caller's script, so no
``__main__`` guard is needed, and a Dask worker may have helpers too. Each serves one thread at a
time, through a pair of private pipes, and is kept for a while to spare the next run its start.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import IO, Any, cast

from warmer import parallel, progress
from warmer.errors import WarmerError

GREETING = b"warmer's helper is ready\n"
"""Ends whatever else a new interpreter prints."""
TICK = 0.2
"""Seconds between looks at a helper, and between its signs of life."""
_PATIENCE, _IDLE = 60, 60  # Seconds of silence that end a helper, at work and at rest.

_resting: list[_Helper] = []
# Each takes 150 MB. To use more of a machine's cores, start Dask workers on it.
_places = threading.Semaphore(8)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


@dataclass(frozen=True)
class Fault:
    """Why the work on an item failed."""

    reason: str
    fatal: bool = False
    """Whether it took its helper down."""


def patience() -> float:
    """For how many seconds a decoder may show no progress: ``WARMER_PATIENCE``, or a minute."""
    wanted = os.environ.get("WARMER_PATIENCE") or str(_PATIENCE)
    if not wanted.replace(".", "", 1).isdecimal() or not float(wanted):
        raise WarmerError(f"WARMER_PATIENCE is {wanted!r}. Set it to a number of seconds above 0.")
    return float(wanted)


def each[Item, Result](
    function: Callable[[Item], Iterator[Result]], items: Sequence[Item], *, patience: float
) -> Iterator[tuple[int, Result | Fault]]:
    """What ``function`` yields for each item in a helper, with the item's position.

    Where it raises, crashes, or neither yields nor calls :func:`~warmer.progress.alive` for
    ``patience`` seconds, the item ends in a :class:`Fault`. A crash may be another item's doing, or
    another program's, so the item first starts over in a new helper.
    """
    with _places:
        yield from _each(function, items, patience)


def _each[Item, Result](
    function: Callable[[Item], Iterator[Result]], items: Sequence[Item], patience: float
) -> Iterator[tuple[int, Result | Fault]]:
    position, suspect, abandoned = 0, None, _abandoned.get() or threading.Event()
    while position < len(items) and not abandoned.is_set():
        helper = _Helper() if position == suspect else _borrow()
        try:
            for finished, result in helper.run(function, items[position:], patience):
                if finished:
                    position += 1
                else:
                    yield position, result
        except EOFError, OSError, pickle.UnpicklingError:
            ending = helper.end()
            if position == suspect and not helper.begun:
                raise _cannot_start(f"it ended with status {helper.status}") from None
            if position < len(items) and (helper.stalled or position == suspect):
                yield position, Fault(ending, fatal=True)
                position += 1
            else:
                suspect = position
        except BaseException:
            helper.end()
            raise
        else:
            _resting.append(helper)


@contextmanager
def supervised() -> Iterator[None]:
    """Leaving this context, as by Ctrl-C, ends the helpers that its threads still wait for."""
    token = _abandoned.set(abandoned := threading.Event())
    try:
        yield
    finally:
        abandoned.set()
        _abandoned.reset(token)


def dismiss() -> None:
    """End the helpers that are at rest."""
    with suppress(IndexError):
        while True:
            _resting.pop().end()


def _borrow() -> _Helper:
    with suppress(IndexError):
        return _resting.pop()
    return _Helper()


class _Helper:
    """A process, and a thread that watches it."""

    def __init__(self) -> None:
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "warmer.collection.helper"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
                cwd=sys.prefix,  # It must not keep the user's drive from being unmounted.
                process_group=0,  # Ctrl-C is the caller's business.
            )
        except OSError as error:
            raise _cannot_start(error.strerror) from error
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.begun = self.stalled = False
        self._patience, self._silence = 0.0, 0.0
        self._waiting = False
        self._abandoned: threading.Event | None = None
        self._greeted = False
        threading.Thread(target=self._watch, name="warmer-watch", daemon=True).start()

    def run(self, function: object, items: object, patience: float) -> Iterator[tuple[bool, Any]]:
        """Each result after ``False``, and ``True`` at the end of each item."""
        self._abandoned, self._patience = _abandoned.get(), patience
        pickle.dump(pickle.dumps((function, items, parallel.thread_count())), self._requests)
        self._requests.flush()
        self._greeted = self._greeted or any(line.endswith(GREETING) for line in self._replies)
        pickle.load(self._replies)  # It has imported the function, in whatever time that took.
        self.begun, untimed = True, 0
        with ExitStack() as shown:
            while True:
                self._silence, self._waiting = 0, not untimed
                word, value = pickle.load(self._replies)
                self._waiting = False
                if word == "done":
                    break
                if word == "pause":
                    shown.enter_context(progress.task(value))
                    untimed += 1
                elif word == "resume":
                    if not (untimed := untimed - 1):
                        shown.close()
                elif word == "log":
                    _log_once(*value)
                elif word != "alive":
                    yield word == "next", value
        self._abandoned, self._silence = None, 0

    def end(self) -> str:
        """Stop it if it still runs, and say what that means for its file."""
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):  # Its pipe closes just before its status is in.
            self._process.wait(5 * TICK)
        self._process.kill()
        self._replies.close()
        self.status = status = self._process.wait()
        if self.stalled:
            return (
                f"its decoder made no progress for {self._patience:.0f} seconds. "
                "Copy it again, or set WARMER_PATIENCE to more seconds"
            )
        cause = signal.strsignal(-status) if status < 0 else f"status {status}"
        if cause and cause.startswith("Killed"):
            return "its decoder was killed, probably for lack of memory. Split it or scale it down"
        return f"its decoder crashed ({str(cause).lower()}). Copy it again, or convert it"

    def _watch(self) -> None:
        """Ticks are counted in place of the time, of which any amount may pass in a suspension."""
        while self._process.poll() is None:
            time.sleep(TICK)
            self._silence += TICK
            if self._waiting and self._silence > self._patience + TICK:
                self.stalled = True
            if self.stalled or ((abandoned := self._abandoned) and abandoned.is_set()):
                self._process.kill()
            elif self._silence > _IDLE:
                with suppress(ValueError):  # Then it is at work.
                    _resting.remove(self)
                    self.end()


@cache
def _log_once(name: str, level: int, message: str) -> None:
    logging.getLogger(name).log(level, message)


def _cannot_start(cause: str | None) -> WarmerError:
    return WarmerError(
        f"Cannot start a helper with {sys.executable}: {cause}. Check that this Python can "
        "import warmer, and that there is memory for it."
    )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resting.clear)
