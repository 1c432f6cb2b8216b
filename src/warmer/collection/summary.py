"""What a collection holds, in figures."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warmer.collection import catalogue, checksums, generation
from warmer.collection.collection import Collection
from warmer.collection.spaces import Space


@dataclass(frozen=True)
class FeatureSummary:
    """One feature and its map."""

    length: int
    """Of its vectors."""
    model: str | None
    sides: list[int]
    """Of the map's levels."""
    occupied: float
    """The share of the finest level's units that hold an item."""
    cells: int
    """In its index, or 0 if the collection is small enough to be scanned."""
    slack: int
    """How many more items may come, go or change before the map is trained again."""
    bytes: int


@dataclass(frozen=True)
class Summary:
    """A collection's contents and size."""

    collection: str
    source: str | None
    items: int
    kinds: dict[str, int]
    """How many objects there are of each kind, parts included."""
    masks: str | None
    without_mask: list[str]
    features: dict[str, FeatureSummary]
    skipped: dict[str, str]
    searches: list[str]
    concepts: list[str]
    bytes: int
    damaged: list[str]
    """The derived files that have changed since they were written. Every byte is checked."""


def summarise(collection: Collection) -> Summary:
    """Count what ``collection`` holds."""
    folder = collection.path / generation.FOLDER / collection.generation.name
    features = {
        name: _feature(space, folder / str(position))
        for position, (name, space) in enumerate(collection.spaces.items())
    }
    return Summary(
        str(collection.path),
        None if collection.source is None else str(collection.source),
        len(collection),
        {kind: len(collection.generation.tree.of_kind(kind)) for kind in collection.kinds},
        collection.masks,
        collection.without_mask,
        features,
        collection.skipped,
        catalogue.read_search_names(collection.path),
        catalogue.read_concept_names(collection.path),
        _size(collection.path),
        checksums.damaged(folder),
    )


def _feature(space: Space, folder: Path) -> FeatureSummary:
    finest, recipe = space.levels[-1], space.recipe
    occupied = float(np.mean(np.bincount(finest.units, minlength=finest.side**2) > 0))
    length, size = space.vectors.shape[1], _size(folder)
    return FeatureSummary(
        length, recipe.model, recipe.sides, occupied, recipe.cells, recipe.slack, size
    )


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
