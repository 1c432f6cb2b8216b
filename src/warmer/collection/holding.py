"""Telling what was removed from what is only out of reach. The latter stays in the collection."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from warmer.collection.catalogue import Record
from warmer.collection.identity import Found

_UNMOUNTED = (
    "it is empty, and not the folder that was indexed. Mount its drive, or delete it if it is "
    "no longer wanted"
)


def above(id: str) -> Iterator[str]:
    """The folders that an item lies in.

    >>> list(above("a/b/c.png"))
    ['a/b/', 'a/']
    """
    while id := id.rpartition("/")[0]:
        yield f"{id}/"


def cause_of(id: str, faults: Mapping[str, str]) -> str | None:
    """The file, folder or link whose fault hides an item."""
    places = (id, *(place for folder in above(id) for place in (folder, folder[:-1])))
    return next((place for place in places if place in faults), None)


def folders_of(ids: Iterable[str]) -> set[str]:
    """The folders that hold any of these items, at any depth."""
    nearest = {id[: id.rfind("/") + 1] for id in ids}
    return {folder for id in nearest for folder in above(id)}


def unmounted(
    known: list[Record], before: Mapping[str, str], now: Mapping[str, str], ids: Iterable[str]
) -> dict[str, str]:
    """A fault for each folder that has lost all its items and its inode, as a mount point does.

    A folder whose files were deleted keeps its inode.
    """
    replaced = {folder for folder, inode in now.items() if before.get(folder) != inode}
    if replaced:
        replaced &= folders_of(r.id for r in known if r.present) - folders_of(ids)
    return dict.fromkeys(sorted(replaced), _UNMOUNTED)


def hold(
    known: list[Record],
    sound: list[Found],
    digests: Mapping[str, bytes | None],
    faults: Mapping[str, str],
    is_described: Callable[[Record], bool],
) -> tuple[list[Found], dict[str, str]]:
    """The items to keep as they were although a fault hides them, and the faults, saying so.

    ``digests`` are those of the files that could be opened but not described. One that has changed
    is spoilt, and is not kept.
    """
    if not faults:
        return [], {}
    present = {record.id: record for record in known if record.present}
    arrived = {item.digest for item in sound if item.id not in present}
    ids, held, counts = {item.id for item in sound}, [], Counter[str]()
    for id, record in present.items():
        if id in ids or (cause := cause_of(id, faults)) is None:
            continue
        spoilt = digests.get(id, record.digest) != record.digest
        moved = cause != id and record.digest in arrived
        if not (spoilt or moved) and is_described(record):
            held.append(Found(*(getattr(record, name) for name in Found._fields)))
            counts[cause] += 1
    notes = {
        cause: f"{faults[cause]}. The collection keeps what it knew of "
        + ("it" if cause in present else f"the items there ({count:,})")
        for cause, count in counts.items()
    }
    return held, {**faults, **notes}
