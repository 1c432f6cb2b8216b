"""From files to their outlines and vectors. This is the work that threads and workers share."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.collection.identity import Found, content
from warmer.collection.ids import to_path
from warmer.collection.journal import OUTLINE, Entry
from warmer.collection.masking import locate
from warmer.collection.parts import Details
from warmer.collection.readers import Piece, Setting, reader
from warmer.collection.tree import Node
from warmer.errors import WarmerError
from warmer.features.masks import load_masked
from warmer.features.picture import WORKING_SIDE, Mask, Picture, Pixels, load_pixels
from warmer.features.registry import REGIONS, feature, vectors

Job = tuple[Found, list[str]]
"""A file, and what it lacks: features of pictures, and perhaps its outline."""
Vectors = list[NDArray[np.floating]]

_PICTURES_PER_RUN = 32
# A network spreads over the cores or the GPU by itself, so only one runs at a time.
_network = threading.Lock()


@dataclass(frozen=True)
class Plan:
    """What all files of a run have in common."""

    setting: Setting
    masks: str | None
    models: Mapping[str, str]
    segments: bool


@dataclass(frozen=True)
class Batch:
    """What became of ``count`` files."""

    count: int
    entries: list[Entry] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def describe(plan: Plan, jobs: list[Job]) -> Batch:
    """Compute what each file lacks. One that cannot be read gets a reason instead."""
    batch, networks = Batch(len(jobs)), _Networks(plan.models)
    described = []
    for item, names in jobs:
        file = plan.setting.source / to_path(item.id)
        pieces = _pieces(plan, item, file, OUTLINE in names and plan.segments)
        try:
            outline, found = _take_apart(pieces, [n for n in names if n != OUTLINE], networks)
        except WarmerError as error:
            if networks.failed:
                raise
            batch.skipped[item.id] = reason(error, file)
            continue
        if OUTLINE in names:
            batch.entries.append((OUTLINE, content(item), json.dumps(outline).encode()))
        described.append((content(item), found))
    networks.flush()
    for key, found in described:
        batch.entries.extend(
            (name, key, np.array(rows, np.float32).tobytes()) for name, rows in found.items()
        )
    return batch


def reason(error: WarmerError, file: Path) -> str:
    """The message without the file's name, as text that can be stored."""
    return _storable(str(error).removeprefix(f"Cannot read {file}: "))


class _Networks:
    """Describes pictures at once, except that networks see them a few dozen at a time."""

    def __init__(self, models: Mapping[str, str]) -> None:
        self._models = models
        self._waiting: dict[str, list[tuple[Picture, Vectors]]] = defaultdict(list)
        self.failed = False
        """Whether a network is at fault, which is no reason to skip a file."""

    def describe(self, picture: Picture, into: Mapping[str, Vectors]) -> None:
        for name, rows in into.items():
            if name in self._models:
                self._waiting[name].append((picture, rows))
            else:
                rows.append(feature(name).vector(picture))
        if any(len(waiting) >= _PICTURES_PER_RUN for waiting in self._waiting.values()):
            self.flush()

    def flush(self) -> None:
        self.failed = True
        for name, waiting in self._waiting.items():
            with _network:
                embedded = vectors(name, [picture for picture, _ in waiting], self._models[name])
            for (_, rows), vector in zip(waiting, embedded, strict=True):
                rows.append(vector)
        self._waiting.clear()
        self.failed = False


def _take_apart(
    pieces: Iterator[tuple[Piece, Mask | None]], features: list[str], networks: _Networks
) -> tuple[list[Node], dict[str, Vectors]]:
    """A file's outline and vectors. Those of networks are filled in when they next run."""
    outline: list[Node] = []
    of_pictures: dict[str, Vectors] = {name: [] for name in features}
    of_parts: dict[str, Vectors] = defaultdict(list)
    positions: dict[tuple[str, ...], int] = {}
    faults = []
    for piece, mask in pieces:
        if piece.fault:
            faults.append(("#".join(piece.path), _storable(piece.fault)))
            continue
        parent, name = (positions[piece.path[:-1]], piece.path[-1]) if piece.path else (-1, "")
        positions[piece.path] = len(outline)
        outline.append(Node(parent, name, piece.kind, piece.details.to_json()))
        for name, vector in piece.vectors.items():
            of_parts[name].append(vector)
        if piece.pixels is not None and features:
            networks.describe(Picture.of(piece.pixels, mask, longest=WORKING_SIDE), of_pictures)
    if faults:
        details = replace(Details.from_json(outline[0].details), faults=tuple(faults))
        outline[0] = outline[0]._replace(details=details.to_json())
    return outline, of_pictures | of_parts


def _storable(text: str) -> str:
    return text.removesuffix(".").encode(errors="backslashreplace").decode()


def _pieces(
    plan: Plan, item: Found, file: Path, segments: bool
) -> Iterator[tuple[Piece, Mask | None]]:
    """A file's pieces, each picture followed by its regions."""
    mask = None
    if item.kind == "image":
        pixels, mask = load_masked(file, locate(plan.masks, item.mask))
        pieces: Iterator[Piece] = iter([Piece((), "image", pixels=pixels)])
    else:
        pieces = reader(item.kind).read(file, plan.setting)
    for piece in pieces:
        if not segments or piece.pixels is None:
            yield piece, mask
            continue
        from warmer.media.pictures import picture_size

        height, width = piece.pixels.shape[:2]
        size = (piece.details.size or (width, height)) if piece.path else picture_size(file)
        yield replace(piece, details=replace(piece.details, size=size)), mask
        yield from ((region, None) for region in _regions(piece, piece.pixels, size))


def _regions(picture: Piece, pixels: Pixels, size: tuple[int, int]) -> Iterator[Piece]:
    from warmer.features.regions import find

    names, shares, rows = find(load_pixels(pixels))
    boxes = np.hstack([np.floor(shares[:, :2] * size), np.ceil(shares[:, 2:] * size)])
    for name, box, vector in zip(names, boxes.astype(int).tolist(), rows, strict=True):
        details = Details(box=tuple(box), span=picture.details.span)
        yield Piece((*picture.path, name), "region", details, vectors={REGIONS: vector})
