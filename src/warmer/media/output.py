"""Writing files so that nothing is lost."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

from warmer.errors import WarmerError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def check_outputs(outputs: Iterable[Path | None], *, inputs: Iterable[Path], force: bool) -> None:
    """Refuse, before any work is done, outputs that would replace an input or each other.

    Any other existing file is replaced only with ``force``. ``None`` is an output not asked for.
    """
    inputs = [path for path in inputs if path.exists()]
    sources = set(map(_identity, inputs))
    stores = {real_path(path) for path in inputs if is_store(path)}
    seen: set[Path] = set()
    for path in filter(None, outputs):
        if real_path(path) in seen:
            raise WarmerError(f"Two results would both be written to {path}. Name them apart.")
        seen.add(real_path(path))
        if stores.intersection(real_path(path).parents):
            raise WarmerError(f"{path} is inside an input, which is never changed. Choose another.")
        if not path.exists():
            continue
        holds = is_store(path) and any(real_path(path) in real_path(i).parents for i in inputs)
        if holds or _identity(path) in sources:
            raise WarmerError(f"{path} is an input, and inputs are never changed. Choose another.")
        if path.is_dir() and not (is_store(path) and path.suffix.lower() == ".zarr"):
            raise WarmerError(f"{path} is a folder. Give the name of a file to write.")
        if not force:
            raise WarmerError(f"{path} exists already. Choose another name, or pass --force.")


def real_path(path: Path) -> Path:
    """As ``Path.resolve``, which raises on a link that loops."""
    return Path(os.path.realpath(path))


def is_store(path: Path) -> bool:
    """Whether a folder is a Zarr store, which counts as one file."""
    return path.is_dir() and any((path / n).is_file() for n in ("zarr.json", ".zarray", ".zgroup"))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a hidden draft path to write to, which becomes ``path`` only if all went well."""
    draft = path.with_name(f".{secrets.token_hex(6)}{''.join(path.suffixes[-2:])[-24:]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            for written in filter(Path.is_file, [draft, *draft.rglob("*")]):
                with written.open("r+b") as file:
                    os.fsync(file.fileno())
            if draft.is_dir() and is_store(path):  # A folder cannot be replaced in one step.
                old = path.rename(draft.with_name(f"{draft.name}.old"))
                draft.rename(path)
                draft = old
                return
            draft.replace(path)
        finally:
            if draft.is_dir() and not draft.is_symlink():
                shutil.rmtree(draft)
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WarmerError(f"Cannot write {path}: {error.strerror or error}.") from error


def save_array(path: Path, array: ArrayLike) -> None:
    """``numpy.save``, which given a real file loses its last bytes to a full disk in silence."""
    import numpy as np

    with path.open("wb") as file:
        np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
