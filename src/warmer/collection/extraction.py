"""Getting an outline and vectors for every file, while computing none of them twice."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from warmer import progress
from warmer.collection.catalogue import Record
from warmer.collection.describing import describe_all
from warmer.collection.dissecting import OUTLINE, Job, Plan
from warmer.collection.identity import Found, content
from warmer.collection.journal import Journal
from warmer.collection.spaces import Space
from warmer.collection.tree import PLAIN, Node, Outline
from warmer.collection.writer import Supply, Writer
from warmer.features.registry import OF_PARTS, PRIORS, REGIONS, VERSIONS
from warmer.maps.rows import chunks


class Extraction:
    """The vectors of one run: from the previous generation, from the journal, or newly computed."""

    def __init__(self, writer: Writer, features: list[str], plan: Plan) -> None:
        self._plan, self._previous = plan, writer.previous
        self._of_pictures = [name for name in features if name != REGIONS]
        self._journal = Journal(writer.derived / "journal.sqlite", plan.models, plan.segments)
        before = writer.state.features if writer.state and writer.previous else []
        self._spaces = dict(writer.previous.spaces) if writer.previous else {}
        lost = writer.previous.lost if writer.previous else set()
        stale = [n for n in features if n not in before or n in lost or self._is_outdated(n)]
        self._stale = [name for name in stale if name != REGIONS]
        """What the previous generation cannot supply."""
        if REGIONS in stale or (REGIONS in before) != plan.segments or lost & OF_PARTS.keys():
            self._stale.append(OUTLINE)
        self._rows: dict[bytes, int] = {}
        if writer.previous:
            rows = writer.previous.rows_of(record.number for record in writer.known).tolist()
            pairs = zip(writer.known, rows, strict=True)
            self._rows = {content(record): row for record, row in pairs if row >= 0}
        self.same_features = before == features and not (self._stale or lost)
        """Whether the previous generation has just these features, in their present versions."""

    def compute(self, found: list[Found]) -> dict[str, str]:
        """Journal what is missing. Returns the reason for each unreadable file."""
        needs = list(self._missing(found))
        jobs = list({content(job[0]): job for job in reversed(needs)}.values())[::-1]
        if self._plan.setting.speech and any(item.kind == "video" for item, _ in jobs):
            from warmer.features import speech

            speech.load(self._plan.setting.speech)  # A missing model is no reason to skip a file.
        faults: dict[str, str] = {}
        try:
            with progress.task("Describing files", len(jobs)) as advance:
                for count, batch in describe_all(self._plan, jobs):
                    self._journal.add(batch.entries)
                    faults |= {id: fault.reason for id, fault in batch.faults.items()}
                    advance(count)
        finally:
            self._journal.flush()
        # Of several copies, one was read for all.
        failed = {content(item): faults[item.id] for item, _ in jobs if item.id in faults}
        return {item.id: failed[key] for item, _ in needs if (key := content(item)) in failed}

    def is_described(self, record: Record) -> bool:
        """Whether the previous generation has all that is wanted of an item."""
        stale = set(self._stale) - (set() if self._has_parts(record) else {OUTLINE})
        return not stale and content(record) in self._rows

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
