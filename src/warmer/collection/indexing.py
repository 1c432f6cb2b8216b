"""Making a collection from a folder of images, or bringing it up to date."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from warmer.collection.catalogue import State
from warmer.collection.collection import Collection
from warmer.collection.extraction import Extraction
from warmer.collection.identity import Changes, Found, compare, identify
from warmer.collection.scanning import fingerprint, scan
from warmer.collection.writer import Writer, writing
from warmer.errors import WarmerError
from warmer.features.registry import expand


def index(
    folder: str | PathLike[str],
    *,
    into: str | PathLike[str] | None = None,
    features: Iterable[str] | None = None,
) -> Collection:
    """Index the images under ``folder`` on all cores, and open the collection.

    ``into`` is the collection's folder, by default ``<folder's name>.warmer`` in the working
    directory. ``features`` lists features and groups; by default a new collection gets
    ``classic`` and an old one keeps its own.

    A later run describes only files whose content is new, and one that was interrupted goes on
    where it stopped. Files that cannot be read are listed in :attr:`Collection.skipped`.
    """
    return update(folder, into=into, features=features)[0]


def update(
    folder: str | PathLike[str],
    *,
    into: str | PathLike[str] | None = None,
    features: Iterable[str] | None = None,
) -> tuple[Collection, Changes]:
    """:func:`index`, which also tells what it found changed."""
    source = Path(folder).resolve()
    target = Path(f"{Path(folder).name.strip('.') or source.name}.warmer" if into is None else into)
    wanted = None if features is None else expand(features)
    stamps, out_of_reach = scan(source)
    with writing(target) as writer:
        found, unopened = fingerprint(source, stamps, writer.known)
        _check_source(writer, source, found)
        names = wanted or (writer.state.features if writer.state else expand("classic"))
        extraction = Extraction(writer, names)
        skipped = out_of_reach | unopened | extraction.compute(source, found)
        records = identify([item for item in found if item.id not in skipped], writer.known)
        if not records:
            id, reason = min(skipped.items())
            raise WarmerError(
                f"None of the images under {source} can be read, so nothing was changed. "
                f"The first is {id}: {reason}."
            )
        changes, changed = compare(records, writer.known)
        untouched = changes.unchanged == len(records) and not changes.removed
        if writer.previous and extraction.same_features and untouched:
            generation = writer.previous.name
        else:
            turnover = changes.added + changes.changed + changes.removed
            generation = writer.build(records, extraction.supplies(records), turnover=turnover)
        writer.publish(State(source, names, generation, skipped), changed)
        extraction.finish()
        return Collection(target), changes


def _check_source(writer: Writer, source: Path, found: list[Found]) -> None:
    """A collection follows its folder when that moves, and refuses to become another folder's."""
    if writer.state is None or writer.state.source == source:
        return
    if writer.state.source is not None:
        held = {record.digest for record in writer.known if record.present}
        if 2 * len(held.intersection(item.digest for item in found)) > len(held):
            return
    raise WarmerError(
        f"{writer.folder} is the collection of {writer.state.source or 'some given vectors'}, and "
        f"{source} holds other things. Give that folder a collection of its own with --into."
    )
