"""Lets long work say how far it is, without knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

type Advance = Callable[[float], None]
type Watcher = Callable[[str, float | None], AbstractContextManager[Advance]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_pulse: ContextVar[Callable[[], None] | None] = ContextVar("pulse", default=None)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Announce a piece of work. The context gives a function to call with each amount done."""
    watcher = _watcher.get()
    return nullcontext(lambda _: None) if watcher is None else watcher(description, total)


def alive() -> None:
    """Show that a decoder is getting on. One that is silent for long is taken to hang."""
    if pulse := _pulse.get():
        pulse()


@contextmanager
def listened_to(pulse: Callable[[], None]) -> Iterator[None]:
    """Call ``pulse`` for each :func:`alive` inside this context."""
    token = _pulse.set(pulse)
    try:
        yield
    finally:
        _pulse.reset(token)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    """Show the tasks that start inside this context to ``watcher``, or to nobody."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
