"""One thread pool for the whole package.

Kernels release the interpreter lock, so threads use every core. Unlike processes they need no
``__main__`` guard, and unlike Numba's own threading layer they may be entered from many threads.
"""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise

from warmer.errors import WarmerError

_thread = threading.local()


def thread_count() -> int:
    """How many threads work may spread over: ``WARMER_THREADS``, or one per usable core.

    Work that is already on the pool gets one, so nested calls can neither deadlock nor crowd.
    """
    if getattr(_thread, "in_pool", False):
        return 1
    if wanted := os.environ.get("WARMER_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise WarmerError(f"WARMER_THREADS is {wanted!r}. Set it to a whole number above 0.")
        return int(wanted)
    return os.process_cpu_count() or 1


def imap[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """``map`` on all cores, in order, running only a few items ahead of the consumer."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads).submit(contextvars.copy_context().run, function, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def each[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """All results of :func:`imap`. A lone item runs in this thread, free to spread its own work."""
    items = list(items)
    return [function(items[0])] if len(items) == 1 else list(imap(function, items))


def split[Result](
    function: Callable[[int, int], Result], count: int, *, grain: int = 1
) -> list[Result]:
    """Call ``function(start, stop)`` on one share of ``range(count)`` per thread.

    No share is smaller than ``grain``, the amount that repays waking a thread.
    """
    most = count // max(grain, 1)
    if most < 2 or (threads := thread_count()) == 1:
        return [function(0, count)]
    shares = min(threads, most)
    own, *others = pairwise(count * share // shares for share in range(shares + 1))
    futures = [_pool(threads).submit(function, *span) for span in others]
    first = alone(function, *own)  # This thread takes a share too, which saves waking one.
    # A share that a busy pool has not started is done sooner here.
    rest = zip(futures, others, strict=True)
    return [first, *(function(*span) if job.cancel() else job.result() for job, span in rest)]


def alone[Result](function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function that must keep to this thread, since others fill the remaining cores."""
    before, _thread.in_pool = getattr(_thread, "in_pool", False), True
    try:
        return function(*arguments)
    finally:
        _thread.in_pool = before


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "warmer", setattr, (_thread, "in_pool", True))


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
