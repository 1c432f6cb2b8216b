"""Making a collection from vectors that were computed elsewhere."""

from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from warmer.collection.catalogue import State
from warmer.collection.collection import Collection
from warmer.collection.identity import Found, compare, identify
from warmer.collection.writer import Supply, writing
from warmer.errors import WarmerError
from warmer.maps.rows import checked, chunks


def index_vectors(
    vectors: Mapping[str, ArrayLike],
    *,
    into: str | PathLike[str],
    ids: Iterable[str] | None = None,
) -> Collection:
    """Index one ``(n, d)`` matrix for each feature name, and open the collection.

    Row ``i`` of every matrix is item ``ids[i]``; the ids are "0", "1", ... by default. Indexing
    into the same folder again replaces the vectors, and saved marks stay with their ids.
    """
    if not (isinstance(vectors, Mapping) and vectors and all(isinstance(n, str) for n in vectors)):
        raise WarmerError('Give each matrix a name, as in index_vectors({"name": matrix}, ...).')
    matrices = {name: checked(data, f"Feature {name!r}") for name, data in vectors.items()}
    count = len(next(iter(matrices.values())))
    names = _checked_ids(map(str, range(count)) if ids is None else ids)
    for name, matrix in matrices.items():
        if len(matrix) != len(names):
            raise WarmerError(
                f"Feature {name!r} has {len(matrix)} rows for {len(names)} items. "
                "Give every feature one row for each item."
            )
    supplies = [
        Supply(name, map(matrix.__getitem__, chunks(count)), whiten=False)
        for name, matrix in matrices.items()
    ]
    with writing(Path(into)) as writer:
        if writer.state and writer.state.source:
            raise WarmerError(
                f"{into} is the collection of {writer.state.source}. Choose another folder."
            )
        records = identify([Found(id, "vector") for id in names], writer.known, writer.fresh)
        state = State(None, list(matrices), writer.build(records, supplies), {})
        writer.publish(state, compare(records, writer.known)[1])
        return Collection(into)


def _checked_ids(ids: Iterable[str]) -> list[str]:
    names = list(ids)
    for id in names:
        if not isinstance(id, str) or id.encode(errors="replace").decode() != id:
            raise WarmerError(f"The id {id!r} is not text. Pass the ids as strings.")
    if len(set(names)) < len(names):
        [(id, times)] = Counter(names).most_common(1)
        raise WarmerError(f"The id {id!r} is given {times} times. Give every item its own.")
    return list(map(str, names))
