"""The names under which users keep searches, concepts and attributes."""

from collections.abc import Collection
from pathlib import Path

from warmer.errors import WarmerError


def check_name(what: str, name: str) -> None:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise WarmerError(f"The {what} cannot be named {name!r}. Give it one line of text.")


def check_known(folder: Path, what: str, name: str, names: Collection[str]) -> None:
    """Refuse a name that is not among a collection's ``names``."""
    if not (isinstance(name, str) and name in names):
        raise unknown(folder, what, name, names)


def unknown(folder: Path, what: str, name: str, names: Collection[str]) -> WarmerError:
    others = ", ".join(map(repr, names))
    remedy = f"Choose from: {others}." if others else "None has been saved yet."
    return WarmerError(f"{folder} has no {what} named {name!r}. {remedy}")


def taken(folder: Path, what: str, name: str) -> WarmerError:
    """The refusal of a lesson that would undo an earlier one."""
    return WarmerError(
        f"{folder} has the {what} {name!r} already, and some of what it was taught would be lost. "
        "Teach it more with --add, or start it afresh with --replace (in Python, add=True or "
        "replace=True)."
    )
