"""Taking one file apart, and describing its pieces. This is the work of a helper process."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer import limits, progress
from warmer.collection.identity import Found
from warmer.collection.ids import to_path
from warmer.collection.masking import locate
from warmer.collection.parts import Details
from warmer.collection.readers import Piece, Setting, reader
from warmer.collection.scanning import holds
from warmer.collection.tree import Node
from warmer.errors import WarmerError
from warmer.features.masks import AUTO, load_mask, load_masked
from warmer.features.picture import WORKING_SIDE, Mask, Picture, Pixels, load_pixels
from warmer.features.registry import REGIONS, feature
from warmer.media.pictures import picture_size

OUTLINE = "outline"
"""In place of a feature's name: the list of a file's parts."""
CHANGED = "it changed or went while it was being read"
type Job = tuple[Found, list[str]]
"""A file, and what it lacks: features of pictures, and perhaps its outline."""

_MOST_BYTES = 999_000_000  # SQLite takes no longer value.


@dataclass(frozen=True)
class Plan:
    """What all files of a run have in common."""

    setting: Setting
    masks: str | None
    models: Mapping[str, str]
    segments: bool
    patience: float
    """For how many seconds a decoder may show no progress."""


def dissect(plan: Plan, job: Job) -> Iterator[tuple[int, Picture] | dict[str, bytes]]:
    """The numbered pictures if a network needs them, and last all else that the file lacks."""
    item, names = job
    file = plan.setting.source / to_path(item.id)
    own = [name for name in names if name != OUTLINE and name not in plan.models]
    for_networks = not plan.models.keys().isdisjoint(names)
    outline, pictures = _Outline(), 0
    rows: dict[str, list[NDArray[np.floating]]] = defaultdict(list, {name: [] for name in own})
    for piece, mask in _pieces(plan, item, file, OUTLINE in names and plan.segments):
        outline.add(piece)
        progress.alive()
        for name, vector in piece.vectors.items():
            rows[name].append(vector)
        if piece.pixels is not None and (own or for_networks):
            picture = Picture.of(piece.pixels, mask, longest=WORKING_SIDE)
            for name in own:
                rows[name].append(feature(name).vector(picture))
            if for_networks:
                yield pictures, picture
            pictures += 1
    # What was read would be kept under another content's hash. But a mailbox in use never rests.
    if item.kind != "mailbox" and not holds(file, item.stamp, item.digest):
        raise WarmerError(CHANGED)
    found = {name: np.array(vectors, np.float32).tobytes() for name, vectors in rows.items()}
    if OUTLINE in names:
        found[OUTLINE] = outline.to_json()
    for data in found.values():
        limits.check(len(data), _MOST_BYTES, "bytes of text or vectors", "Split it.")
    yield found


def storable(text: str) -> str:
    """A reason without its full stop, and without bytes that are not UTF-8."""
    return text.removesuffix(".").encode(errors="backslashreplace").decode()


class _Outline:
    """A file's objects, and the faults of those parts that became none."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._positions: dict[tuple[str, ...], int] = {}
        self._faults: list[tuple[str, str]] = []

    def add(self, piece: Piece) -> None:
        if piece.fault:
            self._faults.append(("#".join(piece.path), storable(piece.fault)))
            return
        parent, name = -1, ""
        if piece.path:
            parent, name = self._positions[piece.path[:-1]], piece.path[-1]
        self._positions[piece.path] = len(self._nodes)
        self._nodes.append(Node(parent, name, piece.kind, piece.details.to_json()))

    def to_json(self) -> bytes:
        item, *parts = self._nodes
        if self._faults:
            details = replace(Details.from_json(item.details), faults=tuple(self._faults))
            item = item._replace(details=details.to_json())
        return json.dumps([item, *parts]).encode()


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
        if piece.path and piece.pixels is not None and plan.masks == AUTO:
            mask = load_mask(AUTO, piece.pixels)  # Or it would be unlike its own copy in a file.
        if not segments or piece.pixels is None:
            yield piece, mask
            continue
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
