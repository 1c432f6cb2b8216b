"""What the readers of images and tables share: telling a file's kind, and why it is refused."""

import stat
from pathlib import Path

from warmer.errors import WarmerError


def first_bytes(path: Path, count: int) -> bytes:
    """The start of a file, which tells its format more surely than its name does."""
    mode = path.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # Opening a pipe could wait for ever.
        raise WarmerError("it is not a regular file. Save its contents to one")
    with path.open("rb") as file:
        if start := file.read(count):
            return start
    raise WarmerError("the file is empty. Copy it again from its source")


def unreadable(path: Path, error: BaseException) -> WarmerError:
    """Name the file, the cause and a remedy. Any error but a ``WarmerError`` is taken as damage."""
    reason = (str(error).strip() or type(error).__name__).rstrip(".")
    if isinstance(error, MemoryError):
        reason = "it does not fit in this machine's memory. Split it"
    elif isinstance(error, OSError) and error.strerror:
        reason = error.strerror
    elif not isinstance(error, WarmerError):
        detail = reason.splitlines()[0][:160]
        reason = f"it is cut short or damaged ({detail}). Copy it again from its source"
    return WarmerError(f"Cannot read {path}: {reason}.")
