"""Getting an outline and vectors for every file, while computing none of them twice."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.collection.catalogue import Record
from warmer.collection.describing import Batch, Job, Plan, describe
from warmer.collection.identity import Found, content
from warmer.collection.journal import OUTLINE, Journal
from warmer.collection.spaces import Space
from warmer.collection.tree import PLAIN, Node, Outline
from warmer.collection.writer import Supply, Writer
from warmer.features.registry import MODELS, OF_PARTS, PRIORS, REGIONS, VERSIONS
from warmer.maps.rows import chunks

_FILES_PER_BATCH = 32
# Threads wait for each other between a picture's many small steps. Processes do not, but take a
# second to start and 150 MB each.
_FILES_FOR_PROCESSES, _MOST_PROCESSES = 1000, 8


class Extraction:
    """The vectors of one run: from the previous generation, from the journal, or newly computed."""

    def __init__(self, writer: Writer, features: list[str], plan: Plan) -> None:
        self._plan, self._previous = plan, writer.previous
        self._of_pictures = [name for name in features if name != REGIONS]
        self._journal = Journal(writer.derived / "journal.sqlite", plan.models, plan.segments)
        before = writer.state.features if writer.state and writer.previous else []
        self._spaces = dict(writer.previous.spaces) if writer.previous else {}
        stale = [name for name in features if name not in before or self._is_outdated(name)]
        self._stale = [OUTLINE if name == REGIONS else name for name in stale]
        """What the previous generation cannot supply."""
        if REGIONS in before and not plan.segments:
            self._stale.append(OUTLINE)
        self._rows: dict[bytes, int] = {}
        if writer.previous:
            rows = writer.previous.rows_of(record.number for record in writer.known).tolist()
            pairs = zip(writer.known, rows, strict=True)
            self._rows = {content(record): row for record, row in pairs if row >= 0}
        self.same_features = before == features and not self._stale
        """Whether the previous generation has just these features, in their present versions."""

    def compute(self, found: list[Found]) -> dict[str, str]:
        """Journal what is missing. Returns the reason for each unreadable file."""
        jobs = list(self._missing(found))
        if self._plan.setting.speech and any(item.kind == "video" for item, _ in jobs):
            from warmer.features import speech

            speech.load(self._plan.setting.speech)  # A missing model is no reason to skip a file.
        skipped: dict[str, str] = {}
        images = [job for job in jobs if job[0].kind == "image"]
        batches = [[job] for job in jobs if job[0].kind != "image"]  # Any of them may take long.
        batches += (images[rows] for rows in chunks(len(images), _FILES_PER_BATCH))
        # A network is far slower than any number of threads that feed it.
        many = len(jobs) >= _FILES_FOR_PROCESSES and not MODELS.keys() & jobs[0][1]
        spread = _in_processes if many else parallel.imap
        with progress.task("Describing files", len(jobs)) as advance:
            for batch in spread(partial(describe, self._plan), batches):
                self._journal.add(batch.entries)
                skipped |= batch.skipped
                advance(batch.count)
        return skipped

    def outlines(self, records: list[Record]) -> list[Outline]:
        """Each item's outline."""
        rows = {} if OUTLINE in self._stale else self._rows
        keys = [content(record) if self._has_parts(record) else None for record in records]
        new = iter(self._journal.read(OUTLINE, (k for k in keys if k and k not in rows)))

        def outline(key: bytes) -> Outline:
            if self._previous and key in rows:
                return self._previous.tree.outline(rows[key])
            return list(map(Node._make, json.loads(next(new))))

        return [outline(key) if key else PLAIN for key in keys]

    def supplies(self, records: list[Record], outlines: list[Outline]) -> list[Supply]:
        """The vectors of every feature whose kind of object occurs, in the order of the tree."""
        items: dict[str, list[tuple[bytes, int]]] = {}
        parts: dict[str, list[tuple[bytes, int]]] = {}
        for record, outline in zip(records, outlines, strict=True):
            items.setdefault(record.kind, []).append((content(record), 1))
            if outline is not PLAIN:
                for kind, count in Counter(node.kind for node in outline[1:]).items():
                    parts.setdefault(kind, []).append((content(record), count))
        return [
            Supply(
                name,
                self._blocks(name, holders),
                whiten=name not in self._plan.models,
                version=VERSIONS.get(name, 0),
                model=self._plan.models.get(name),
                prior=PRIORS.get(name, 1),
                previous=self._kept(name),
                kind=kind,
            )
            for name, kind in (dict.fromkeys(self._of_pictures, "image") | OF_PARTS).items()
            if (holders := items.get(kind, []) + parts.get(kind, []))
        ]

    def finish(self) -> None:
        """Drop the journal, once its vectors are published."""
        self._journal.delete()

    def _is_outdated(self, name: str) -> bool:
        space, wanted = self._spaces.get(name), (VERSIONS[name], self._plan.models.get(name))
        return space is not None and (space.recipe.version, space.recipe.model) != wanted

    def _has_parts(self, item: Found | Record) -> bool:
        return self._plan.segments or item.kind != "image"

    def _kept(self, name: str) -> Space | None:
        """The previous generation's space, if its vectors still hold."""
        return (
            None
            if (OUTLINE if name in OF_PARTS else name) in self._stale
            else self._spaces.get(name)
        )

    def _missing(self, found: list[Found]) -> Iterator[Job]:
        everything = [*self._of_pictures, OUTLINE]
        done = {name: self._journal.contents(name) for name in everything}
        for item in found:
            key = content(item)
            names = self._stale if key in self._rows else everything
            missing = [name for name in names if key not in done[name]]
            if OUTLINE in missing and not self._has_parts(item):
                missing.remove(OUTLINE)
            if missing:
                yield item, missing

    def _blocks(self, name: str, holders: list[tuple[bytes, int]]) -> Iterator[NDArray[np.float32]]:
        """The vectors of each of these contents, which has so many."""
        space, firsts = self._kept(name), {}
        if space and self._previous:
            owners, starts = np.unique(self._previous.tree.roots[space.members], return_index=True)
            first_of = dict(zip(owners.tolist(), starts.tolist(), strict=True))
            firsts = {key: first_of[row] for key, row in self._rows.items() if row in first_of}
        for rows in chunks(len(holders), 1024):
            new = iter(self._journal.read(name, (k for k, _ in holders[rows] if k not in firsts)))
            yield np.concatenate(
                [
                    space.vectors[firsts[key] : firsts[key] + count]
                    if space and key in firsts
                    else np.frombuffer(next(new), np.float32).reshape(count, -1)
                    for key, count in holders[rows]
                ]
            )


def _in_processes(
    describe: Callable[[list[Job]], Batch], batches: Iterable[list[Job]]
) -> Iterator[Batch]:
    """joblib's workers do not import the caller's script, so that needs no ``__main__`` guard."""
    from joblib import Parallel, delayed, parallel_config

    count = min(parallel.thread_count(), _MOST_PROCESSES)
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=30):
        workers = Parallel(count, return_as="generator", batch_size=1)
    yield from workers(map(delayed(describe), batches))
