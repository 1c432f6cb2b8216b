"""Finding the items under a folder, and knowing each by its content."""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from warmer import parallel, progress
from warmer.collection import catalogue
from warmer.collection.ids import to_id, to_path
from warmer.collection.readers import KINDS
from warmer.errors import WarmerError
from warmer.maps.rows import chunks
from warmer.media.pictures import SUFFIXES

_PICTURES = tuple(SUFFIXES)


def kind_of(name: str) -> str | None:
    """The kind of item that a file of this name is, if it is any."""
    name = name.lower()
    return "image" if name.endswith(_PICTURES) else KINDS.get(name[name.rfind(".") :])


def scan(source: Path, *, without: Path | None = None) -> tuple[dict[str, str], dict[str, str]]:
    """The stamp of every item under ``source``, and the reason for all that was out of reach.

    The folder ``without`` is passed over.
    """
    if not source.is_dir():
        raise WarmerError(f"{source} is not a folder. Check its name, and that it is mounted.")
    stamps, skipped = {}, {}
    for relative, status in _walk(source, "", [source], without):
        if isinstance(status, OSError):
            skipped[to_id(relative)] = _reason(status)
        elif stat.S_ISREG(status.st_mode):
            stamps[to_id(relative)] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        else:
            skipped[to_id(relative)] = "it is not a regular file"
    if not stamps:
        cause = "".join(f" ({id or 'the folder'}: {why})" for id, why in list(skipped.items())[:1])
        raise WarmerError(
            f"Found no images under {source}{cause}, so nothing was changed. Check that it is "
            f"mounted, and that it holds files ending in {', '.join(sorted([*SUFFIXES, *KINDS]))}."
        )
    return stamps, skipped


def fingerprint(
    source: Path, stamps: dict[str, str], known: Mapping[str, tuple[str | None, bytes | None]]
) -> tuple[dict[str, bytes | None], dict[str, str]]:
    """Each file's digest, and the reasons for those that cannot be opened.

    A file is read only if its stamp is not the one that ``known`` has beside its digest.
    """
    unchanged = {id: digest for id, (stamp, digest) in known.items() if stamp == stamps.get(id)}
    pending = [id for id in stamps if id not in unchanged]
    skipped: dict[str, str] = {}

    def digest(rows: slice) -> dict[str, bytes]:
        digests = {}
        for id in pending[rows]:
            try:
                with (source / to_path(id)).open("rb") as file:
                    digests[id] = hashlib.file_digest(file, "sha256").digest()
            except OSError as error:
                skipped[id] = _reason(error)
        return digests

    digests = dict(unchanged)
    with progress.task("Reading files", len(pending)) as advance:
        for batch in parallel.imap(digest, chunks(len(pending), 64)):
            digests.update(batch)
            advance(len(batch))
    return digests, skipped


def _walk(
    folder: Path, prefix: str, roots: list[Path], without: Path | None
) -> Iterator[tuple[str, os.stat_result | OSError]]:
    """Images in name order, passing over hidden names and collections.

    ``roots`` holds the source and the targets of the links followed so far. A link into or around
    one of them is not followed, which ends loops and gives each file one id.
    """
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield prefix, error
        return
    if any(entry.name == catalogue.FILE for entry in entries) or (
        without and folder.resolve() == without
    ):
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        try:
            if entry.is_dir():
                if not entry.is_symlink() or _claim(Path(entry).resolve(), roots):
                    yield from _walk(Path(entry), f"{prefix}{entry.name}/", roots, without)
            elif kind_of(entry.name):
                yield prefix + entry.name, entry.stat()
        except OSError as error:
            yield prefix + entry.name, error


def _claim(target: Path, roots: list[Path]) -> bool:
    if any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
        return False
    roots.append(target)
    return True


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
