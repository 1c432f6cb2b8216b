"""A generation: all that is derived from the items, as plain arrays that never change.

``manifest.json`` holds the ids and the features, and ``numbers.npy`` each row's object. Feature
``i`` has the folder ``i``, because names come from users and need not make file names.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.collection.projection import Projection
from warmer.maps.cells import Cells
from warmer.maps.level import Level
from warmer.media.output import whole_file

FOLDER = "derived"
# What reading a generation raises when its files are missing, cut short or garbled.
DAMAGE = (OSError, ValueError, EOFError, KeyError, TypeError)


@dataclass(frozen=True)
class Recipe:
    """How a feature's arrays were made."""

    name: str
    version: int
    prior: float
    """How much the feature counts before there are marks, relative to the others."""
    sides: list[int]
    """Of the map's levels."""
    slack: int
    """How many more items may come, go or change before projection and map are fitted again."""
    cells: int = 0
    """How many cells its index has. A small collection has none."""
    model: str | None = None
    """The name or folder of the network that made the vectors."""


@dataclass(frozen=True, eq=False)
class Space:
    """All items as one feature sees them. The large arrays are memory-mapped."""

    recipe: Recipe
    vectors: NDArray[np.float32]
    """``(n, d)``."""
    projection: Projection
    points: NDArray[np.float32]
    """The projected vectors, ``(n, k)``."""
    levels: tuple[Level, ...]
    """The map of the points, from coarse to fine."""
    cells: Cells | None


class Generation:
    """An open generation. It stays readable after a later one has replaced it on disk."""

    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.name = folder.name
        self.ids: tuple[str, ...] = tuple(manifest["ids"])
        self.numbers: NDArray[np.int64] = np.load(folder / "numbers.npy")
        self.spaces = {
            recipe["name"]: _read_space(folder / str(position), Recipe(**recipe))
            for position, recipe in enumerate(manifest["features"])
        }

    @cached_property
    def row_of_id(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    def rows_of(self, numbers: Iterable[int]) -> NDArray[np.int64]:
        """The row of each object, or -1 for one that is not in this generation."""
        return self._row_of_number.take(np.fromiter(numbers, np.int64), mode="clip")

    @cached_property
    def _row_of_number(self) -> NDArray[np.int64]:
        rows = np.full(self.numbers.max() + 2, -1)
        rows[self.numbers] = np.arange(len(self.numbers))
        return rows


def write_manifest(folder: Path, ids: list[str], numbers: list[int], recipes: list[Recipe]) -> None:
    _write(folder / "numbers.npy", np.array(numbers, np.int64))
    with whole_file(folder / "manifest.json") as draft:
        draft.write_text(json.dumps({"features": list(map(asdict, recipes)), "ids": ids}))


def write_rows(
    file: Path, count: int, blocks: Iterable[NDArray[np.float32]]
) -> NDArray[np.float32]:
    """Write a matrix of ``count`` rows block by block, and map it.

    Writing through the map would turn a full disk into a crash in place of an error.
    """
    with whole_file(file) as draft, draft.open("wb") as stream:
        for block in blocks:
            if stream.tell() == 0:
                header = {"descr": "<f4", "fortran_order": False, "shape": (count, block.shape[1])}
                np.lib.format.write_array_header_1_0(stream, header)
            stream.write(np.ascontiguousarray(block, "<f4").data)
    return _mapped(file)


def write_model(
    folder: Path, projection: Projection, levels: tuple[Level, ...], cells: Cells | None
) -> None:
    """Write what a space holds besides its vectors and points."""
    _write(folder / "projection.npy", np.vstack([projection.mean, projection.basis.T]))
    _write(folder / "units.npy", np.stack([level.units for level in levels]))
    _write(folder / "labels.npy", np.concatenate([level.labels for level in levels], axis=None))
    codebooks = [level.codebook.reshape(level.side**2, -1) for level in levels]
    _write(folder / "codebooks.npy", np.concatenate(codebooks))
    for part in fields(Cells) if cells else ():
        _write(folder / f"cells.{part.name}.npy", getattr(cells, part.name))


def _read_space(folder: Path, recipe: Recipe) -> Space:
    affine = np.load(folder / "projection.npy")
    bounds = np.cumsum(np.square(recipe.sides))[:-1]
    levels = tuple(
        Level(codebook.reshape(side, side, -1), units, labels.reshape(side, side))
        for side, codebook, units, labels in zip(
            recipe.sides,
            np.split(_mapped(folder / "codebooks.npy"), bounds),
            _mapped(folder / "units.npy"),
            np.split(np.load(folder / "labels.npy"), bounds),
            strict=True,
        )
    )
    vectors, points = _mapped(folder / "vectors.npy"), _mapped(folder / "points.npy")
    parts = (_mapped(folder / f"cells.{part.name}.npy") for part in fields(Cells))
    cells = Cells(*parts) if recipe.cells else None
    return Space(recipe, vectors, Projection(affine[0], affine[1:].T), points, levels, cells)


def _mapped(file: Path) -> NDArray[Any]:
    return np.asarray(np.load(file, mmap_mode="r"))


def _write(file: Path, array: NDArray[np.number]) -> None:
    with whole_file(file) as draft:
        np.save(draft, array)
