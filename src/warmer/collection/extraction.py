"""Getting a vector for every file and feature, while computing none of them twice."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.collection.catalogue import Record
from warmer.collection.identity import Found
from warmer.collection.ids import to_path
from warmer.collection.journal import Entry, Journal
from warmer.collection.writer import Supply, Writer
from warmer.errors import WarmerError
from warmer.features.picture import Picture, load_pixels
from warmer.features.registry import PRIORS, VERSIONS, feature
from warmer.maps.rows import chunks

_FILES_PER_BATCH = 32


class Extraction:
    """The vectors of one run: from the previous generation, from the journal, or newly computed."""

    def __init__(self, writer: Writer, features: list[str]) -> None:
        self._features = features
        self._journal = Journal(writer.derived / "journal.sqlite")
        spaces = writer.previous.spaces if writer.previous else {}
        self._spaces = {
            name: spaces[name]
            for name in features
            if name in spaces and spaces[name].recipe.version == VERSIONS[name]
        }
        self._rows: dict[bytes | None, int] = {}
        if writer.previous:
            rows = writer.previous.rows_of(record.number for record in writer.known).tolist()
            pairs = zip(writer.known, rows, strict=True)
            self._rows = {record.digest: row for record, row in pairs if row >= 0}
        self.same_features = list(self._spaces) == list(spaces) == features
        """Whether the previous generation has just these features, in their present versions."""

    def compute(self, source: Path, found: list[Found]) -> dict[str, str]:
        """Journal the vectors that are missing. Returns the reason for each unreadable file."""
        done = {name: self._journal.digests(name) for name in self._features}
        unstored = [name for name in self._features if name not in self._spaces]
        jobs = []
        for item in found:
            names = unstored if item.digest in self._rows else self._features
            if missing := [name for name in names if item.digest not in done[name]]:
                jobs.append((item, missing))
        skipped: dict[str, str] = {}

        def describe(rows: slice) -> tuple[list[Entry], int]:
            entries: list[Entry] = []
            for item, names in jobs[rows]:
                path = source / to_path(item.id)
                try:
                    picture = Picture.of(load_pixels(path))
                except WarmerError as error:
                    skipped[item.id] = _reason(error, path)
                    continue
                entries += [(name, item.digest, feature(name).vector(picture)) for name in names]
            return entries, len(jobs[rows])

        with progress.task("Describing images", len(jobs)) as advance:
            for entries, count in parallel.imap(describe, chunks(len(jobs), _FILES_PER_BATCH)):
                self._journal.add(entries)
                advance(count)
        return skipped

    def supplies(self, records: list[Record]) -> list[Supply]:
        """Every feature's vectors, in the order of ``records``."""
        return [
            Supply(
                name,
                self._blocks(name, records),
                whiten=True,
                version=VERSIONS[name],
                prior=PRIORS.get(name, 1),
                previous=self._spaces.get(name),
            )
            for name in self._features
        ]

    def finish(self) -> None:
        """Drop the journal, once its vectors are published."""
        self._journal.delete()

    def _blocks(self, name: str, records: list[Record]) -> Iterator[NDArray[np.float32]]:
        stored = self._rows if name in self._spaces else {}
        for rows in chunks(len(records)):
            digests = [record.digest for record in records[rows]]
            new = iter(self._journal.read(name, (d for d in digests if d not in stored)))
            yield np.array(
                [
                    self._spaces[name].vectors[stored[d]] if d in stored else next(new)
                    for d in digests
                ]
            )


def _reason(error: WarmerError, path: Path) -> str:
    """The message without the file's name, as text that can be stored."""
    reason = str(error).removeprefix(f"Cannot read {path}: ").removesuffix(".")
    return reason.encode(errors="backslashreplace").decode()
