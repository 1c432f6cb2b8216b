"""Noticing damage to what was derived, down to a single bit."""

import json
import zlib
from collections.abc import Collection
from functools import partial
from pathlib import Path

from warmer import parallel
from warmer.media.output import whole_file

_FILE = "checksums.json"


def signed(data: bytes, key: bytes) -> bytes:
    """``data`` and then a checksum, which also covers the ``key`` that it is stored under."""
    return data + zlib.crc32(data, zlib.crc32(key)).to_bytes(4)


def verified(stored: bytes, key: bytes) -> bytes | None:
    """The inverse of :func:`signed`, or ``None`` for what has changed since.

    >>> verified(signed(b"data", b"key"), b"key"), verified(signed(b"data", b"key"), b"kez")
    (b'data', None)
    """
    return data if signed(data := stored[:-4], key) == stored else None


def seal(folder: Path) -> None:
    """Record the size and checksum of every file in ``folder``, unless that has been done."""
    if (folder / _FILE).exists():
        return
    files = [file for file in sorted(folder.rglob("[!.]*")) if file.is_file()]
    sums = {
        file.relative_to(folder).as_posix(): [file.stat().st_size, checksum]
        for file, checksum in zip(files, parallel.imap(_checksum, files), strict=True)
    }
    with whole_file(folder / _FILE) as draft:
        draft.write_text(json.dumps(sums))


def damaged(folder: Path, *, budget: int | None = None, always: Collection[str] = ()) -> list[str]:
    """The files that are not as they were sealed. A folder that was never sealed has none.

    With a ``budget``, only so many bytes of the smallest files are read, besides those ``always``
    read, and the others are only measured.
    """
    if not (folder / _FILE).exists():
        return []
    sums: dict[str, list[int]] = json.loads((folder / _FILE).read_bytes())
    read, total = set(always), 0
    for name in sorted(sums, key=sums.__getitem__):
        total += sums[name][0]
        if budget is None or total <= budget:
            read.add(name)

    def is_whole(name: str) -> bool:
        (size, checksum), file = sums[name], folder / name
        try:
            return file.stat().st_size == size and (name not in read or _checksum(file) == checksum)
        except OSError:
            return False

    verdicts = parallel.imap(is_whole, sums) if budget is None else map(is_whole, sums)
    return [name for name, whole in zip(sums, verdicts, strict=True) if not whole]


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb", buffering=0) as stream:
        for block in iter(partial(stream.read, 2**18), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum
