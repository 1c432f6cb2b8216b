"""Finding the items under a folder, and knowing each by its content."""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from warmer import parallel, progress
from warmer.collection import catalogue, sniffing
from warmer.collection.ids import to_id, to_path
from warmer.errors import WarmerError
from warmer.maps.rows import chunks

# Where file servers and systems keep thumbnails, old versions and what was thrown away.
_BY_SYSTEMS = {
    *("@eaDir", "@Recycle", "@Recently-Snapshot", "#recycle", "#snapshot", "__MACOSX"),
    *("$RECYCLE.BIN", "System Volume Information", "lost+found"),
}


@dataclass(frozen=True)
class Scan:
    """What a folder holds, by id. A folder's id ends in ``/``."""

    stamps: dict[str, str] = field(default_factory=dict)
    """Of the files that are named like items, in :func:`order`."""
    folders: dict[str, str] = field(default_factory=dict)
    """Each subfolder's inode, which is another one while no drive is mounted there."""
    faults: dict[str, str] = field(default_factory=dict)
    """Why a file, a link or a folder is out of reach."""


class Print(NamedTuple):
    """A file's stamp, and what the file held when it had that stamp."""

    stamp: str | None
    digest: bytes | None
    kind: str


def order(id: str) -> list[str]:
    """The key that sorts items as :func:`scan` finds them."""
    return to_path(id).split("/")


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def scan(source: Path, *, without: Path | None = None) -> Scan:
    """Walk ``source``, passing over hidden names, collections and the folder ``without``."""
    if not os.path.isdir(source):  # noqa: PTH112 (Path.is_dir raises where it may not look.)
        raise WarmerError(f"{source} is not a folder. Check its name, and that it is mounted.")
    found = Scan()
    for relative, status in _walk(source, without):
        if isinstance(status, OSError):
            found.faults[to_id(relative)] = _reason(status)
        elif stat.S_ISREG(status.st_mode):
            found.stamps[to_id(relative)] = stamp_of(status)
        elif stat.S_ISDIR(status.st_mode):
            found.folders[to_id(relative)] = str(status.st_ino)
        else:
            found.faults[to_id(relative)] = "it is not a regular file"
    if not found.stamps:
        first = list(found.faults.items())[:1]
        cause = "".join(f" ({id or 'the folder'}: {why})" for id, why in first)
        raise WarmerError(
            f"Found no images under {source}{cause}, so nothing was changed. Check that it is "
            f"mounted, and that it holds files ending in {', '.join(sniffing.ENDINGS)}."
        )
    return found


def fingerprint(
    source: Path, stamps: dict[str, str], known: Mapping[str, Print]
) -> tuple[dict[str, Print], dict[str, str]]:
    """The print of each file that can be opened, and the reasons for those that are no items.

    A file is read only if its stamp is not the one that is ``known``.
    """
    prints = {id: print for id, print in known.items() if print.stamp == stamps.get(id)}
    pending = [id for id in stamps if id not in prints]
    faults: dict[str, str] = {}

    def take(rows: slice) -> int:
        for id in pending[rows]:
            try:
                with (file := source / to_path(id)).open("rb") as stream:
                    start = stream.peek()[: sniffing.LENGTH]
                    prints[id] = Print(stamps[id], _digest(stream), "")
                prints[id] = prints[id]._replace(kind=sniffing.kind_of(file, start))
            except (OSError, WarmerError) as error:
                faults[id] = _reason(error)
        return len(pending[rows])

    with progress.task("Reading files", len(pending)) as advance:
        for count in parallel.imap(take, chunks(len(pending), min(64, len(pending) // 16 + 1))):
            advance(count)
    return prints, faults


def digest_of(file: Path) -> bytes | None:
    """The hash of a file's content, or ``None`` if it cannot be read."""
    try:
        if file.is_file():  # Opening a pipe could wait for ever.
            with file.open("rb") as stream:
                return _digest(stream)
    except OSError:
        pass
    return None


def holds(file: Path, stamp: str | None, digest: bytes | None) -> bool:
    """Whether a file still has this content. On another machine its times may differ."""
    try:
        return stamp_of(file.stat()) == stamp or digest_of(file) == digest
    except OSError:
        return False


def _digest(stream: BufferedReader) -> bytes:
    return hashlib.file_digest(stream, "sha256").digest()


def _walk(source: Path, without: Path | None) -> Iterator[tuple[str, os.stat_result | OSError]]:
    """Folders, broken links, and files that are named like items, in name order.

    ``roots`` holds the source and the targets of the links followed so far. A link into or around
    one of them is not followed, which ends loops and gives each file one id.
    """
    roots = [source]
    try:
        pending = _entries(source, "")
    except OSError as error:
        yield "", error
        return
    while pending:
        name, entry = pending.pop()
        try:
            if not entry.is_dir():
                if sniffing.named_kind(entry.name):
                    yield name, entry.stat()
                elif entry.is_symlink():
                    entry.stat()  # A broken link may have led to a folder.
                continue
            name, folder = f"{name}/", Path(entry)
            if without and folder.resolve() == without:
                continue
            if not entry.is_symlink() or _claim(folder.resolve(), roots):
                yield name, folder.stat()
                pending += _entries(folder, name)
        except OSError as error:
            yield name, error


def _entries(folder: Path, prefix: str) -> list[tuple[str, os.DirEntry[str]]]:
    """What is worth a look in a folder, last first."""
    entries = {entry.name: entry for entry in os.scandir(folder)}
    names = [] if catalogue.FILE in entries else sorted(entries.keys() - _BY_SYSTEMS, reverse=True)
    return [(prefix + name, entries[name]) for name in names if not name.startswith(".")]


def _claim(target: Path, roots: list[Path]) -> bool:
    if any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
        return False
    roots.append(target)
    return True


def _reason(error: OSError | WarmerError) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)
