"""The one writer of a collection: it takes the lock, builds a generation and switches to it."""

import itertools
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from warmer import parallel, progress
from warmer.blas import serial_blas
from warmer.collection import catalogue, checksums, generation, structure, taught
from warmer.collection.catalogue import Record, State
from warmer.collection.generation import Generation
from warmer.collection.identity import identify_parts
from warmer.collection.projection import Projection
from warmer.collection.spaces import Recipe, Space
from warmer.collection.tree import PLAIN, Outline, Tree
from warmer.errors import WarmerError
from warmer.maps.cells import FEWEST_ITEMS, partition, train_centres
from warmer.maps.matching import place
from warmer.maps.rows import chunks
from warmer.maps.sides import side_for

_LOCK = "indexing.lock"
# The share of its items that may come, go or change before a map is trained again.
_SLACK = 0.1


@dataclass(frozen=True)
class Supply:
    """One feature's vectors, on their way into a generation."""

    name: str
    blocks: Iterable[NDArray[np.float32]]
    """Consecutive rows, ``(rows, d)`` each."""
    whiten: bool
    version: int = 0
    model: str | None = None
    prior: float | None = None
    """How much the feature counts at first. By default its points tell."""
    previous: Space | None = None
    """A space whose projection and map may be kept."""
    kind: str = "image"
    """Of the objects that it describes."""


class Writer:
    """What a collection held when its lock was taken, and the means to replace that."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.derived = folder / generation.FOLDER
        catalogue.create(folder)
        self.state = catalogue.read_state(folder)
        self.known = catalogue.read_records(folder)
        self.folders = catalogue.read_folders(folder)
        self.fresh = itertools.count(catalogue.read_last_number(folder) + 1)
        """Numbers that no object has had."""
        self._new_parts: list[Record] = []
        self.previous: Generation | None = None
        if self.state:
            with suppress(*generation.DAMAGE):  # Then all is derived again.
                self.previous = Generation(self.derived / self.state.generation, salvage=True)
        self.derived.mkdir(exist_ok=True)
        self._sweep(keep=self.state.generation if self.state else None)

    def build(
        self,
        records: list[Record],
        supplies: list[Supply],
        *,
        outlines: Sequence[Outline] = (),
        turnover: int = 0,
    ) -> str:
        """Write a generation that no reader sees yet, and return its name.

        ``turnover`` counts the items that came, went or changed since the previous one.
        """
        folder = self.derived / secrets.token_hex(8)
        try:
            self._write(folder, records, supplies, outlines, turnover)
        except BaseException:  # On a full disk, it would take the room that marks need.
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return folder.name

    def publish(
        self, state: State, changed: list[Record], folders: Mapping[str, str] | None = None
    ) -> None:
        """Make ``state`` the one that readers see."""
        checksums.seal(self.derived / state.generation)
        if changed or state != self.state or (folders or {}) != self.folders:
            catalogue.commit(self.folder, state, [*changed, *self._new_parts], folders or {})
            taught.renew(self.folder, self.derived / state.generation)
        self._sweep(keep=state.generation)

    def _write(
        self,
        folder: Path,
        records: list[Record],
        supplies: list[Supply],
        outlines: Sequence[Outline],
        turnover: int,
    ) -> None:
        from warmer.collection import lexical  # A run that finds no change needs no SciPy.

        plain = all(outline is PLAIN for outline in outlines)
        tree = Tree.plain(len(records)) if plain else Tree.of(outlines)

        def build_space(position: int) -> Recipe | WarmerError:
            supply = supplies[position]
            size = len(tree.of_kind(supply.kind))
            try:
                return _build_space(folder / str(position), supply, size, turnover)
            except WarmerError as error:  # It is raised once no thread is writing any more.
                return error

        recipes: list[Recipe] = []
        errors: list[WarmerError] = []
        with progress.task("Training maps", len(supplies)) as advance:
            for result in parallel.imap(build_space, range(len(supplies))):
                if isinstance(result, Recipe):
                    recipes.append(result)
                else:
                    errors.append(result)
                advance(1)
        if errors:
            raise errors[0]
        ids = [record.id for record in records]
        for space in lexical.spaces(tree, ids):
            generation.write_terms(folder / str(len(recipes)), space)
            recipes.append(space.recipe)
        known = {} if tree.is_flat else catalogue.read_part_numbers(self.folder)
        numbers, self._new_parts = identify_parts(tree, records, known, self.fresh)
        generation.write_manifest(folder, ids, numbers, tree, recipes)

    def _sweep(self, keep: str | None) -> None:
        for path in self.derived.iterdir():
            if path.is_dir() and path.name != keep:
                # Windows keeps files that a reader has mapped. A later run gets them.
                shutil.rmtree(path, ignore_errors=True)


@contextmanager
def writing(folder: Path) -> Iterator[Writer]:
    """Be the only writer of the collection in ``folder``, which is made if need be."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in folder.iterdir()}
            if names and not names & {catalogue.FILE, _LOCK}:
                raise WarmerError(
                    f"{folder} holds other files and is not a collection. Choose a new folder."
                )
            stack.enter_context(FileLock(folder / _LOCK, timeout=0))
            writer = Writer(folder)
        except Timeout as error:
            raise WarmerError(f"{folder} is being indexed already. Wait for that run.") from error
        except OSError as error:
            raise WarmerError(
                f"Cannot keep a collection in {folder}: {error.strerror}. "
                "Make it writable and give it room, or choose another folder."
            ) from error
        stack.enter_context(serial_blas())
        yield writer


def _build_space(folder: Path, supply: Supply, count: int, turnover: int) -> Recipe:
    from warmer.maps.training import train

    vectors = generation.write_rows(folder / "vectors.npy", count, supply.blocks)
    kept = supply.previous
    if kept:  # One file may bring any number of parts.
        turnover = max(turnover, abs(count - len(kept.members)))
        kept = kept if turnover <= kept.recipe.slack else None
    projection = kept.projection if kept else Projection.fit(vectors, whiten=supply.whiten)
    blocks = (projection(vectors[rows]) for rows in chunks(count))
    points = generation.write_rows(folder / "points.npy", count, blocks)
    if kept:
        codebooks, slack = [level.codebook for level in kept.levels], kept.recipe.slack - turnover
    else:
        codebooks, slack = train(points, side_for(count), seed=0), int(_SLACK * count)
    cells = None
    if count > FEWEST_ITEMS:
        centres = kept.cells.centres if kept and kept.cells else train_centres(codebooks, points)
        cells = partition(centres, points)
    generation.write_model(folder, projection, place(codebooks, points, cells), cells)
    sides, cell_count = list(map(len, codebooks)), len(cells.centres) if cells else 0
    prior = supply.prior or structure.prior(points)
    return Recipe(
        supply.name, supply.version, prior, sides, slack, cell_count, supply.model, supply.kind
    )
