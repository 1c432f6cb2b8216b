"""Getting a vector for every file and feature, while computing none of them twice."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.collection.catalogue import Record
from warmer.collection.identity import Found, content
from warmer.collection.ids import to_path
from warmer.collection.journal import Entry, Journal
from warmer.collection.masking import locate
from warmer.collection.writer import Supply, Writer
from warmer.errors import WarmerError
from warmer.features.masks import load_masked
from warmer.features.picture import WORKING_SIDE, Picture
from warmer.features.registry import MODELS, PRIORS, VERSIONS, feature, vectors
from warmer.maps.rows import chunks

_FILES_PER_BATCH = 32
# Threads wait for each other between a picture's many small steps. Processes do not, but take a
# second to start and 150 MB each.
_FILES_FOR_PROCESSES, _MOST_PROCESSES = 1000, 8

Job = tuple[Found, list[str]]
"""A file, and the features that it lacks."""


@dataclass(frozen=True)
class _Batch:
    count: int
    entries: list[Entry] = field(default_factory=list)
    waiting: dict[str, dict[bytes, Picture]] = field(default_factory=dict)
    """For each network, the pictures that it has yet to see, by content."""
    skipped: dict[str, str] = field(default_factory=dict)


class Extraction:
    """The vectors of one run: from the previous generation, from the journal, or newly computed."""

    def __init__(self, writer: Writer, features: list[str], models: Mapping[str, str]) -> None:
        self._features, self._models = features, models
        self._journal = Journal(writer.derived / "journal.sqlite", models)
        spaces = writer.previous.spaces if writer.previous else {}
        self._spaces = {
            name: space
            for name in features
            if (space := spaces.get(name))
            and (space.recipe.version, space.recipe.model) == (VERSIONS[name], models.get(name))
        }
        self._rows: dict[bytes, int] = {}
        if writer.previous:
            rows = writer.previous.rows_of(record.number for record in writer.known).tolist()
            pairs = zip(writer.known, rows, strict=True)
            self._rows = {content(record): row for record, row in pairs if row >= 0}
        self.same_features = list(self._spaces) == list(spaces) == features
        """Whether the previous generation has just these features, in their present versions."""

    def compute(self, source: Path, masks: str | None, found: list[Found]) -> dict[str, str]:
        """Journal the vectors that are missing. Returns the reason for each unreadable file."""
        jobs = list(self._missing(found))
        skipped: dict[str, str] = {}
        batches = (jobs[rows] for rows in chunks(len(jobs), _FILES_PER_BATCH))
        describe = partial(_describe, source, masks)
        # A network is far slower than any number of threads that feed it.
        many = len(jobs) >= _FILES_FOR_PROCESSES and not MODELS.keys() & jobs[0][1]
        spread = _in_processes if many else parallel.imap
        with progress.task("Describing images", len(jobs)) as advance:
            for batch in spread(describe, batches):
                # A network spreads over the cores or the GPU by itself, so it runs in this thread.
                for name, pictures in batch.waiting.items():
                    rows = vectors(name, list(pictures.values()), self._models[name])
                    batch.entries.extend((name, *pair) for pair in zip(pictures, rows, strict=True))
                self._journal.add(batch.entries)
                skipped |= batch.skipped
                advance(batch.count)
        return skipped

    def supplies(self, records: list[Record]) -> list[Supply]:
        """Every feature's vectors, in the order of ``records``."""
        return [
            Supply(
                name,
                self._blocks(name, records),
                whiten=name not in self._models,
                version=VERSIONS[name],
                model=self._models.get(name),
                prior=PRIORS.get(name, 1),
                previous=self._spaces.get(name),
            )
            for name in self._features
        ]

    def finish(self) -> None:
        """Drop the journal, once its vectors are published."""
        self._journal.delete()

    def _missing(self, found: list[Found]) -> Iterator[Job]:
        done = {name: self._journal.contents(name) for name in self._features}
        unstored = [name for name in self._features if name not in self._spaces]
        for item in found:
            key = content(item)
            names = unstored if key in self._rows else self._features
            if missing := [name for name in names if key not in done[name]]:
                yield item, missing

    def _blocks(self, name: str, records: list[Record]) -> Iterator[NDArray[np.float32]]:
        stored = self._rows if name in self._spaces else {}
        for rows in chunks(len(records)):
            keys = list(map(content, records[rows]))
            new = iter(self._journal.read(name, (key for key in keys if key not in stored)))
            yield np.array(
                [self._spaces[name].vectors[stored[k]] if k in stored else next(new) for k in keys]
            )


def _describe(source: Path, masks: str | None, jobs: list[Job]) -> _Batch:
    batch = _Batch(len(jobs))
    for item, names in jobs:
        path = source / to_path(item.id)
        try:
            pixels, mask = load_masked(path, locate(masks, item.mask))
        except WarmerError as error:
            batch.skipped[item.id] = _reason(error, path)
            continue
        picture, key = Picture.of(pixels, mask, longest=WORKING_SIDE), content(item)
        for name in names:
            if name in MODELS:
                batch.waiting.setdefault(name, {})[key] = picture
            else:
                batch.entries.append((name, key, feature(name).vector(picture)))
    return batch


def _in_processes(
    describe: Callable[[list[Job]], _Batch], batches: Iterable[list[Job]]
) -> Iterator[_Batch]:
    """joblib's workers do not import the caller's script, so that needs no ``__main__`` guard."""
    from joblib import Parallel, delayed, parallel_config

    count = min(parallel.thread_count(), _MOST_PROCESSES)
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=30):
        workers = Parallel(count, return_as="generator", batch_size=1)
    yield from workers(map(delayed(describe), batches))


def _reason(error: WarmerError, path: Path) -> str:
    """The message without the file's name, as text that can be stored."""
    reason = str(error).removeprefix(f"Cannot read {path}: ").removesuffix(".")
    return reason.encode(errors="backslashreplace").decode()
