"""A generation: all that is derived from the items, as plain arrays that never change.

``manifest.json`` holds the items' ids and the features, ``numbers.npy`` each row's object, and
``tree.*`` the parts. Feature ``i`` has the folder ``i``, because names come from users and need not
make file names. ``checksums.json`` covers them all.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields
from functools import cached_property, lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.collection import checksums
from warmer.collection.projection import Projection
from warmer.collection.spaces import Recipe, Space, SparseSpace
from warmer.collection.tree import KINDS, Tree
from warmer.maps.cells import Cells
from warmer.maps.level import Level
from warmer.media.output import save_array, whole_file

FOLDER = "derived"
# What reading a generation raises when its files are missing, cut short or garbled.
DAMAGE = (OSError, ValueError, EOFError, LookupError, TypeError, SyntaxError, TokenError)
# Opening checks the files that say what each row is, and so many bytes of the smallest others.
_ALWAYS_CHECKED, _CHECKED_BYTES = ("manifest.json", "numbers.npy"), 2**23
_TREE = ("parents", "kinds", "notes", "ends")
_TERMS = ("data", "indices", "indptr")


class Generation:
    """An open generation. It stays readable after a later one has replaced it on disk.

    With ``salvage`` every byte is checked, and a feature with damaged files is left out.
    """

    def __init__(self, folder: Path, *, salvage: bool = False) -> None:
        budget = None if salvage else _CHECKED_BYTES
        damaged = checksums.damaged(folder, budget=budget, always=_ALWAYS_CHECKED)
        places = {name.partition("/")[0] for name in damaged}
        if places and not (salvage and all(map(str.isdecimal, places))):
            raise ValueError(f"{damaged[0]} is not as it was written")
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.name = folder.name
        self.ids: tuple[str, ...] = tuple(manifest["ids"])
        """Those of the items."""
        self.numbers: NDArray[np.int64] = np.load(folder / "numbers.npy")
        self.tree = Tree.plain(len(self.ids))
        if manifest.get("tree"):
            self.tree = Tree(*(_mapped(folder / f"tree.{part}.npy") for part in _TREE))
        self.spaces = {
            recipe["name"]: _read_space(folder / str(position), Recipe(**recipe), self.tree)
            for position, recipe in enumerate(manifest["features"])
            if str(position) not in places
        }
        self.lost = {recipe["name"] for recipe in manifest["features"]} - self.spaces.keys()
        """The features that were left out."""

    def id(self, row: int) -> str:
        """Any object's id."""
        if row < len(self.ids):
            return self.ids[row]
        return f"{self.id(self.tree.parents[row])}#{self.tree.name(row)}"

    def row(self, id: str) -> int | None:
        """Any object's row, or ``None`` if there is none of this id."""
        if (row := self._row_of_item.get(id)) is not None or "#" not in id:
            return row
        whole, _, name = id.rpartition("#")
        if whole.count("#") >= len(KINDS) or (parent := self.row(whole)) is None:
            return None
        return self._rows_of_parts(parent).get(name)

    @cached_property
    def _row_of_item(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    @cached_property
    def _rows_of_parts(self) -> Callable[[int], dict[str, int]]:
        tree = self.tree

        @lru_cache(maxsize=256)
        def by_name(parent: int) -> dict[str, int]:
            return {tree.name(row): row for row in tree.children(np.array([parent]))[0].tolist()}

        return by_name

    def rows_of(self, numbers: Iterable[int]) -> NDArray[np.int64]:
        """The row of each object, or -1 for one that is not in this generation."""
        return self._row_of_number.take(np.fromiter(numbers, np.int64), mode="clip")

    @cached_property
    def _row_of_number(self) -> NDArray[np.int64]:
        rows = np.full(self.numbers.max() + 2, -1)
        rows[self.numbers] = np.arange(len(self.numbers))
        return rows


def write_manifest(
    folder: Path, ids: list[str], numbers: list[int], tree: Tree, recipes: list[Recipe]
) -> None:
    """Write what belongs to no one feature. Images without parts need no tree."""
    _write(folder / "numbers.npy", np.array(numbers, np.int64))
    has_tree = len(tree.notes) > 0
    for part in _TREE if has_tree else ():
        _write(folder / f"tree.{part}.npy", getattr(tree, part))
    manifest = {"features": list(map(asdict, recipes)), "tree": has_tree, "ids": ids}
    with whole_file(folder / "manifest.json") as draft:
        draft.write_text(json.dumps(manifest))


def write_terms(folder: Path, space: SparseSpace) -> None:
    """Write all that a sparse space stores."""
    for part in _TERMS:
        _write(folder / f"terms.{part}.npy", getattr(space.terms, part))
    _write(folder / "rarities.npy", np.asarray(space.rarities))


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


def _read_space(folder: Path, recipe: Recipe, tree: Tree) -> Space:
    members = tree.of_kind(recipe.kind)
    if recipe.sparse:
        from scipy.sparse import csr_array

        rarities = _mapped(folder / "rarities.npy")
        data, indices, starts = (_mapped(folder / f"terms.{part}.npy") for part in _TERMS)
        terms = csr_array((data, indices, starts), (len(members), len(rarities)))
        return SparseSpace(recipe, members, terms, rarities)
    space = Space(recipe, members)
    affine = np.load(folder / "projection.npy")
    bounds = np.cumsum(np.square(recipe.sides))[:-1]
    space.levels = tuple(
        Level(codebook.reshape(side, side, -1), units, labels.reshape(side, side))
        for side, codebook, units, labels in zip(
            recipe.sides,
            np.split(_mapped(folder / "codebooks.npy"), bounds),
            _mapped(folder / "units.npy"),
            np.split(np.load(folder / "labels.npy"), bounds),
            strict=True,
        )
    )
    space.vectors, space.points = _mapped(folder / "vectors.npy"), _mapped(folder / "points.npy")
    parts = (_mapped(folder / f"cells.{part.name}.npy") for part in fields(Cells))
    space.cells = Cells(*parts) if recipe.cells else None
    space.projection = Projection(affine[0], affine[1:].T)
    return space


def _mapped(file: Path) -> NDArray[Any]:
    return np.asarray(np.load(file, mmap_mode="r"))


def _write(file: Path, array: NDArray[np.number]) -> None:
    with whole_file(file) as draft:
        save_array(draft, array)
