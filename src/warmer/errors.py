"""The one exception that callers need to catch."""

from collections.abc import Collection


class WarmerError(Exception):
    """A fault that the user can put right. The message names the cause and the remedy."""


def check_choice(what: str, name: str, choices: Collection[str]) -> None:
    """Refuse a ``name`` that is not among ``choices``, and list those that are."""
    if name not in choices:
        raise WarmerError(f"There is no {what} {name!r}. Choose from: {', '.join(choices)}.")
