"""Writing files so that nothing is lost."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from warmer.errors import WarmerError


def check_outputs(outputs: Iterable[Path | None], *, inputs: Iterable[Path], force: bool) -> None:
    """Refuse, before any work is done, outputs that would replace an input or each other.

    Any other existing file is replaced only with ``force``. ``None`` is an output not asked for.
    """
    sources = {_identity(path) for path in inputs if path.exists()}
    seen: set[Path] = set()
    for path in filter(None, outputs):
        if path.resolve() in seen:
            raise WarmerError(f"Two results would both be written to {path}. Name them apart.")
        seen.add(path.resolve())
        if not path.exists():
            continue
        if _identity(path) in sources:
            raise WarmerError(f"{path} is an input, and inputs are never changed. Choose another.")
        if path.is_dir():
            raise WarmerError(f"{path} is a folder. Give the name of a file to write.")
        if not force:
            raise WarmerError(f"{path} exists already. Choose another name, or pass --force.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a hidden draft path to write to, which becomes ``path`` only if all went well."""
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WarmerError(f"Cannot write {path}: {error.strerror or error}.") from error


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
