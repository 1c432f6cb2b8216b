"""The one exception that callers need to catch."""

import math
import reprlib
from collections.abc import Collection
from importlib import import_module
from numbers import Real
from typing import Any


class WarmerError(Exception):
    """A fault that the user can put right. The message names the cause and the remedy."""


def check_choice(what: str, name: str, choices: Collection[str]) -> None:
    """Refuse a ``name`` that is not among ``choices``, and list those that are."""
    if name not in choices:
        raise WarmerError(f"There is no {what} {name!r}. Choose from: {', '.join(choices)}.")


def check_number(
    what: str, value: object, *, above: float = -math.inf, least: float = -math.inf
) -> None:
    """Refuse anything but a finite real number that is ``above`` one bound or at ``least`` one."""
    if isinstance(value, Real) and above < float(value) < math.inf and float(value) >= least:
        return
    bound = f" above {above:g}" if above > least else f" of {least:g} or more" * (least > above)
    raise WarmerError(f"{what} is {reprlib.repr(value)}. It must be a finite number{bound}.")


def import_extra(module: str, extra: str) -> Any:
    """Import a library that only one of warmer's extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise WarmerError(
            f"This needs {module}, from the extra {extra!r}. "
            f'In warmer\'s folder, run: pip install ".[{extra}]"'
        ) from error
