"""Spreads work over a Dask cluster if one was joined, and over this machine's threads if not."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib.metadata import distributions
from typing import Any

from warmer import parallel
from warmer.errors import WarmerError, import_extra

_PATIENCE = 10  # Seconds to wait for the scheduler, and then for its first worker.

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def joined(address: str | None) -> Iterator[None]:
    """Inside this context, :func:`imap` runs on the scheduler at ``address``, if there is one."""
    if address is None:
        yield
        return
    distributed = import_extra("distributed", "cluster")
    try:
        # A client that fails on a malformed address takes 20 s to be collected.
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WarmerError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    token = _client.set(client)
    try:
        _check_cluster(client, address)
        yield
    finally:
        _client.reset(token)
        # Closing a client that is trying to reconnect logs a traceback.
        logging.getLogger("distributed.client").disabled = client.status != "running"
        client.close()


def is_joined() -> bool:
    """Whether :func:`imap` would run on a cluster."""
    return _client.get() is not None


def imap[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """``map``, in order, running only a few items ahead of the consumer.

    Dask sends the function, the items and the results between machines, so paths must be absolute.
    The work of a worker that dies is done again, so doing an item twice must be harmless.
    """
    if (client := _client.get()) is None:
        yield from parallel.imap(function, items)
        return
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    pending, threads, counted = deque[Any](), 1, -math.inf
    try:
        for item in items:
            # As an argument, the item would be searched all through for Dask's own objects.
            pending.append(client.submit(partial(parallel.alone, function, item), pure=False))
            if time.monotonic() > counted + 1:  # Workers may join at any time.
                threads = client.scheduler_info(n_workers=0).get("total_threads", 1)
                counted = time.monotonic()
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except KilledWorker as error:
        raise WarmerError(
            "Several workers died on the same piece of work, perhaps for lack of memory. "
            "Look at their logs, and raise their --memory-limit."
        ) from error
    except (CancelledError, ClosedClientError) as error:
        raise WarmerError("The Dask scheduler went away. Start it, and run again.") from error


def _check_cluster(client: Any, address: str) -> None:
    """Dask would wait for ever for a worker, and compares the versions only of its own needs."""
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError as error:
        raise WarmerError(
            f"The scheduler at {address} has no workers. Start one with: dask worker {address}"
        ) from error

    def version() -> str:  # Dask sends a local function whole, so it runs where warmer is missing.
        return next((found.version for found in distributions(name="warmer")), "no version")

    found = {address: client.run_on_scheduler(version), **client.run(version, on_error="ignore")}
    for place, theirs in found.items():
        if theirs != version():
            raise WarmerError(
                f"The Dask process at {place} has {theirs} of warmer, and this one has "
                f"{version()}. Install the same for the scheduler and every worker."
            )
