"""Reading a collection."""

from difflib import get_close_matches
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.collection import catalogue, generation, masking
from warmer.collection.catalogue import State
from warmer.collection.generation import Generation
from warmer.collection.ids import to_id, to_path
from warmer.errors import WarmerError, check_choice
from warmer.features.masks import AUTO, load_masked
from warmer.features.picture import Mask


class Collection:
    """The items of a collection, as they stood when it was opened.

    Indexing may go on meanwhile; open it again to see the result. Threads may share one.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._state, self.generation = _open(Path(path))

    def __repr__(self) -> str:
        return f"<Collection of {len(self)} items in {self.path}>"

    def __len__(self) -> int:
        return len(self.generation.ids)

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and id in self.generation.row_of_id

    @property
    def ids(self) -> list[str]:
        """The items that have no parent, in the order of their vectors."""
        return list(self.generation.ids)

    @property
    def features(self) -> list[str]:
        """The names of the features."""
        return list(self.generation.spaces)

    @property
    def skipped(self) -> dict[str, str]:
        """The files that could not be read, each with the reason."""
        return dict(self._state.skipped)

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
        """An item's ``(H, W)`` mask at its image's full size, or ``None`` if it has none."""
        number = int(self.generation.numbers[self.row(id)])
        source = self.masks and masking.locate(self.masks, catalogue.read_mask(self.path, number))
        return load_masked(self.file(id), source)[1] if source else None

    def vectors(self, feature: str) -> tuple[list[str], NDArray[np.float32]]:
        """The ids, and their ``(n, d)`` vectors before any reduction, mapped read-only."""
        check_choice("feature", feature, self.features)
        return self.ids, self.generation.spaces[feature].vectors

    def parts(self, id: str) -> list[str]:
        """The ids of an item's parts."""
        return catalogue.read_parts(self.path, int(self.generation.numbers[self.row(id)]))

    def file(self, id: str) -> Path:
        """Where an item's image is."""
        self.row(id)
        if self.source is None:
            raise WarmerError(f"{self.path} was made from vectors, so its items have no files.")
        return self.source / to_path(id)

    def id_of(self, file: str | PathLike[str]) -> str | None:
        """The id of the item that this file is, or ``None``."""
        path = Path(file).parent.resolve() / Path(file).name  # An item may itself be a link.
        if self.source is None or not path.is_relative_to(self.source):
            return None
        id = to_id(path.relative_to(self.source).as_posix())
        return id if id in self else None

    def row(self, id: str) -> int:
        """An item's row in :meth:`vectors`."""
        if id in self:
            return self.generation.row_of_id[id]
        if isinstance(id, str) and id in self._state.skipped:
            raise WarmerError(f"{id!r} was skipped by indexing: {self._state.skipped[id]}.")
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
