"""Reading a collection."""

from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from warmer.collection import catalogue, generation, masking, taught
from warmer.collection.catalogue import State
from warmer.collection.generation import Generation
from warmer.collection.ids import to_id, to_path
from warmer.collection.parts import Details, Part
from warmer.collection.readers import Setting, reader
from warmer.collection.spaces import Space
from warmer.collection.tree import Rows
from warmer.errors import WarmerError, check_choice
from warmer.features.masks import AUTO, load_mask, load_masked
from warmer.features.picture import WORKING_SIDE, Mask, Pixels, load_pixels

if TYPE_CHECKING:
    from warmer.collection.taught.incidence import Incidence


class Collection:
    """The items of a collection, as they stood when it was opened.

    Indexing may go on meanwhile; open it again to see the result. Threads may share one.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._state, self.generation = _open(Path(path))
        self._taught: tuple[int, dict[str, Space]] = -1, {}

    def __repr__(self) -> str:
        return f"<Collection of {len(self)} items in {self.path}>"

    def __len__(self) -> int:
        return len(self.generation.ids)

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and self.generation.row(id) is not None

    @property
    def ids(self) -> list[str]:
        """The items that have no parent, in the order of their vectors."""
        return list(self.generation.ids)

    @property
    def features(self) -> list[str]:
        """The names of the features."""
        return list(self.spaces)

    @property
    def kinds(self) -> list[str]:
        """The kinds of object that there are, among items and parts."""
        return self.generation.tree.present_kinds

    @property
    def spaces(self) -> dict[str, Space]:
        """The features' spaces: those of the generation, then those that users have taught."""
        given = self.generation.spaces  # Given vectors may have any name.
        return given | {n: space for n, space in self._taught_spaces.items() if n not in given}

    @property
    def _taught_spaces(self) -> dict[str, Space]:
        with catalogue.opened(self.path) as database:
            [(lessons,)] = database.execute("SELECT count FROM lessons")
            if lessons != self._taught[0]:
                spaces = taught.spaces(database, self.generation)
                self._taught = lessons, {space.recipe.name: space for space in spaces}
        return self._taught[1]

    @property
    def keywords(self) -> dict[str, list[str]]:
        """The keywords of each item or part that has any, in alphabetical order."""
        by_row = self._keywords.names_by_row() if self._keywords else {}
        return {self.generation.id(row): names for row, names in by_row.items()}

    @property
    def keyword_rows(self) -> dict[str, Rows]:
        """For each keyword in use, the rows of the objects that have it."""
        return space.holders if (space := self._keywords) else {}

    @property
    def _keywords(self) -> Incidence | None:
        return cast("Incidence | None", self._taught_spaces.get("keywords"))

    @property
    def skipped(self) -> dict[str, str]:
        """The files, and the parts of files, that could not be read, each with the reason."""
        tree, ids = self.generation.tree, self.generation.ids
        return self._state.skipped | {
            f"{ids[row]}#{name}": reason
            for row in np.flatnonzero(tree.kinds[: tree.items]).tolist()  # All but the images.
            for name, reason in tree.details(row).faults or ()
        }

    @property
    def source(self) -> Path | None:
        """The folder of images, or ``None`` if the collection was made from vectors."""
        return self._state.source

    @property
    def masks(self) -> str | None:
        """The folder of masks, ``"auto"``, or ``None`` if the images are described whole."""
        return self._state.masks

    @property
    def without_mask(self) -> list[str]:
        """The items for which the folder of masks has no file. They are described whole."""
        return [] if self.masks in (None, AUTO) else catalogue.read_unmasked(self.path)

    def is_current(self) -> bool:
        """Whether this is still the latest state. If not, open the collection again."""
        return catalogue.read_state(self.path) == self._state

    def mask(self, id: str) -> Mask | None:
        """A picture's ``(H, W)`` mask at its full size, or ``None`` if it has none."""
        if self.kind(id) != "image":
            return None
        if (row := self.row(id)) >= len(self):  # A folder of masks mirrors only files.
            return load_mask(AUTO, self.picture(id, longest=None)) if self.masks == AUTO else None
        number = int(self.generation.numbers[row])
        source = self.masks and masking.locate(self.masks, catalogue.read_mask(self.path, number))
        return load_masked(self.file(id), source)[1] if source else None

    def vectors(self, feature: str) -> tuple[list[str], NDArray[np.float32]]:
        """The objects that a feature describes, and their unreduced ``(n, d)`` vectors."""
        check_choice("feature", feature, spaces := self.spaces)
        return list(map(self.generation.id, spaces[feature].members.tolist())), spaces[
            feature
        ].vectors

    def parts(self, id: str) -> list[Part]:
        """An object's own parts, in order. They may have parts in turn."""
        children = self.generation.tree.children(np.array([self.row(id)]))[0]
        return list(map(self.part, np.sort(children).tolist()))

    def part(self, row: int) -> Part:
        """The object in a row, as an id that tells what it is."""
        tree = self.generation.tree
        return Part(self.generation.id(row), tree.kind(row), tree.details(row))

    def kind(self, id: str) -> str:
        """What an object is, such as ``"image"``, ``"shot"`` or ``"message"``."""
        return self.generation.tree.kind(self.row(id))

    def details(self, id: str) -> Details:
        """Where an object lies and what it says."""
        return self.generation.tree.details(self.row(id))

    def file(self, id: str) -> Path:
        """The file that an object is, or is a part of."""
        self.row(id)
        if self.source is None:
            raise WarmerError(f"{self.path} was made from vectors, so its items have no files.")
        return self.source / to_path(id.partition("#")[0])

    def cover(self, id: str) -> str | None:
        """The image or region that stands for an object, if there is any."""
        row = self.generation.tree.cover(self.row(id))
        return None if row is None or self.source is None else self.generation.id(row)

    def picture(self, id: str, *, longest: int | None = WORKING_SIDE) -> Pixels:
        """The pixels of an object's :meth:`cover`, at most ``longest`` a side."""
        file, cover = self.file(id), self.cover(id)
        if cover is None or self.source is None:
            raise WarmerError(f"{id!r} has no picture.")
        whole, details = cover.rpartition("#")[0], self.details(cover)
        if not whole:
            return load_pixels(file, longest=longest)
        if details.box is None:
            own = reader(self.kind(id.partition("#")[0]))
            return own.picture(file, details, Setting(self.source), longest or 2**31)
        left, top, right, bottom = details.box
        pixels = self.picture(whole, longest=None)[top:bottom, left:right]
        return load_pixels(pixels, longest=longest)

    def id_of(self, file: str | PathLike[str]) -> str | None:
        """The id of the item that this file is, or ``None``."""
        path = Path(file).parent.resolve() / Path(file).name  # An item may itself be a link.
        if self.source is None or not path.is_relative_to(self.source):
            return None
        id = to_id(path.relative_to(self.source).as_posix())
        return id if id in self else None

    def row(self, id: str) -> int:
        """An object's row in the tree. For an item, that is its position in :attr:`ids`."""
        if isinstance(id, str) and (row := self.generation.row(id)) is not None:
            return row
        if isinstance(id, str) and id in self._state.skipped:
            raise WarmerError(f"{id!r} was skipped by indexing: {self._state.skipped[id]}.")
        if (whole := str(id).rpartition("#")[0]) in self:
            parts = ", ".join(map(repr, self.parts(whole)[:3])) or "none"
            raise WarmerError(f"{self.path} has no part {id!r}. The first of {whole!r}: {parts}.")
        name = str(id).rpartition("/")[2]
        alike = [other for other in self.generation.ids if name[:-4] in other][:1000]
        guess = get_close_matches(str(id), alike, 1, cutoff=0) or self.generation.ids
        raise WarmerError(f"{self.path} has no item {id!r}. Its ids look like {guess[0]!r}.")


def _open(path: Path) -> tuple[State, Generation]:
    if not (path / catalogue.FILE).is_file():
        raise WarmerError(f"{path} is not a collection. Make one with: warmer index FOLDER")
    state = catalogue.read_state(path)
    while state is not None:
        try:
            return state, Generation(path / generation.FOLDER / state.generation)
        except generation.DAMAGE as error:
            # An indexer may have just replaced the generation, and then the new one will do.
            failed, state = state, catalogue.read_state(path)
            if state == failed:
                raise WarmerError(
                    f"The vectors or maps in {path} are missing or damaged. "
                    "Index it again to rebuild them; saved searches are kept."
                ) from error
    raise WarmerError(f"Indexing of {path} has not finished. Wait for it, or start it again.")
