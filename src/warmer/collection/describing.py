"""From files to their outlines and vectors. This is the work that threads and workers share.

Helper processes read the files. Networks run here, so that all threads share one copy of each.
"""

import socket
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from warmer import cluster, parallel
from warmer.collection import isolation
from warmer.collection.dissecting import Job, Plan, dissect, storable
from warmer.collection.identity import Found, content
from warmer.collection.ids import to_path
from warmer.collection.isolation import Fault
from warmer.collection.journal import Entry
from warmer.errors import WarmerError
from warmer.features.picture import Picture
from warmer.features.registry import vectors

# Sending a batch to a worker takes as long as describing a few small files.
_FILES_PER_BATCH, _FILES_PER_TASK, _BYTES_PER_BATCH = 32, 128, 2**23
_PICTURES_PER_RUN = 32
# A picture's decoder gives no signs of life, so it has a second more for so many bytes.
_BYTES_PER_SECOND = 2**20
# A network spreads over the cores or the GPU by itself, so only one runs at a time.
_network = threading.Lock()


@dataclass(frozen=True)
class Batch:
    """What became of some files, on the machine ``host``."""

    host: str
    entries: list[Entry] = field(default_factory=list)
    faults: dict[str, Fault] = field(default_factory=dict)


def describe_all(plan: Plan, jobs: list[Job]) -> Iterator[tuple[int, Batch]]:
    """Batches and their sizes, from the cluster if one was joined, or else from all cores."""
    if cluster.is_joined():
        batches = _batches(jobs, min(_FILES_PER_TASK, len(jobs) // 32 + 1))
        for own, batch in zip(batches, cluster.imap(partial(describe, plan), batches), strict=True):
            _check_faults(plan, own, batch)
            yield len(own), batch
        return

    def describe_here(own: list[Job]) -> tuple[int, Batch]:
        return len(own), describe(plan, own)

    batches = _batches(jobs, _FILES_PER_BATCH)
    # A lone batch, such as one video, is free to spread its own work over the cores.
    yield from (map if len(batches) == 1 else parallel.imap)(describe_here, batches)


def describe(plan: Plan, jobs: list[Job]) -> Batch:
    """Compute what each file lacks. One that cannot be read gets a fault instead."""
    batch, networks = Batch(socket.gethostname()), _Networks(plan, jobs)
    largest = max(_size(item) * (item.kind == "image") for item, _ in jobs)
    patience = plan.patience + largest / _BYTES_PER_SECOND
    described: dict[int, dict[str, bytes]] = {}
    for position, result in isolation.each(partial(dissect, plan), jobs, patience=patience):
        if isinstance(result, Fault):
            item = jobs[position][0]
            why = reason(result, plan.setting.source / to_path(item.id))
            batch.faults[item.id] = Fault(why, result.fatal)
        elif isinstance(result, dict):
            described[position] = result
        else:
            networks.add(position, *result)
    networks.flush()
    for position, found in described.items():
        key = content(jobs[position][0])
        found |= networks.vectors_of(position)
        batch.entries.extend((name, key, data) for name, data in found.items())
    return batch


def reason(fault: Fault, file: Path) -> str:
    """The message without the file's name, as text that can be stored."""
    return storable(fault.reason.removeprefix(f"Cannot read {file}: "))


class _Networks:
    """Shows the networks a few dozen pictures at a time."""

    def __init__(self, plan: Plan, jobs: list[Job]) -> None:
        self._models = plan.models
        self._wanted = [[name for name in names if name in plan.models] for _, names in jobs]
        self._waiting: list[tuple[int, int, Picture]] = []
        # By number, because a file that starts over after a crash gives its pictures again.
        self._rows: dict[tuple[int, str], dict[int, bytes]] = defaultdict(dict)

    def add(self, position: int, number: int, picture: Picture) -> None:
        self._waiting.append((position, number, picture))
        if len(self._waiting) >= _PICTURES_PER_RUN:
            self.flush()

    def flush(self) -> None:
        for name, model in self._models.items():
            if waiting := [entry for entry in self._waiting if name in self._wanted[entry[0]]]:
                with _network:
                    embedded = vectors(name, [picture for *_, picture in waiting], model)
                for (position, number, _), vector in zip(waiting, embedded, strict=True):
                    self._rows[position, name][number] = vector.astype("f4").tobytes()
        self._waiting.clear()

    def vectors_of(self, position: int) -> dict[str, bytes]:
        names = self._wanted[position]
        return {name: b"".join(self._rows[position, name].values()) for name in names}


def _batches(jobs: list[Job], most: int) -> list[list[Job]]:
    """Videos and mailboxes go alone and largest first, so that none is left to run by itself."""
    long = [job for job in jobs if job[0].kind in ("video", "mailbox")]
    batches, size = (
        [[job] for job in sorted(long, key=lambda job: -_size(job[0]))],
        _BYTES_PER_BATCH,
    )
    for job in jobs:
        if job[0].kind not in ("video", "mailbox"):
            if size >= _BYTES_PER_BATCH or len(batches[-1]) == most:
                batches.append([])
                size = 0
            batches[-1].append(job)
            size += _size(job[0])
    return batches


def _size(item: Found) -> int:
    return int((item.stamp or "0").split()[0])


def _check_faults(plan: Plan, jobs: list[Job], batch: Batch) -> None:
    """A file that only the worker cannot read is not at fault, and must not be left out."""
    for item, names in jobs:
        fault, quick = batch.faults.get(item.id), [n for n in names if n not in plan.models]
        if fault and not fault.fatal and not describe(plan, [(item, quick)]).faults:
            raise WarmerError(
                f"A Dask worker on {batch.host} cannot read {plan.setting.source / item.id}, "
                f"though this machine can: {fault.reason}. Every worker needs the same files "
                "under the same path, and the same extras of warmer."
            )
