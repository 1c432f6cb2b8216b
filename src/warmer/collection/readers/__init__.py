"""What a reader is, and which ones there are. A reader takes a file apart into a tree of pieces."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

import numpy as np
from numpy.typing import NDArray

from warmer.collection.parts import Details
from warmer.features.picture import Pixels

SUFFIXES = {
    "video": ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .webm .wmv",
    "page": ".htm .html .xhtml",
    "message": ".eml",
    "mailbox": ".mbox .mbx",
}
"""For each kind of item but images, its files' extensions. Its reader is the module of its name."""
KINDS = {suffix: kind for kind, suffixes in SUFFIXES.items() for suffix in suffixes.split()}


@dataclass(frozen=True)
class Setting:
    """What a reader may know besides its file."""

    source: Path
    """The folder being indexed, resolved. Nothing outside it may be read."""
    speech: str | None = None
    """The model that turns speech into text, if that is wanted."""


@dataclass(frozen=True, eq=False)
class Piece:
    """An item, or one of its parts."""

    path: tuple[str, ...]
    """The names that lead to it from the item, whose own path is empty. None holds a ``#``.

    Marks stay with a name, so a name should go on meaning the same thing when the file grows.
    """
    kind: str
    details: Details = field(default_factory=Details)
    pixels: Pixels | None = None
    """Every piece of the kind ``image`` has them, and no other."""
    vectors: Mapping[str, NDArray[np.floating]] = field(default_factory=dict)
    """The features that only the reader can compute, such as a shot's motion."""
    fault: str | None = None
    """Why this part cannot be read. It is then listed as skipped, and becomes no object."""


class Reader(Protocol):
    """A module of this package."""

    VERSION: int
    """Raise it when the pieces change, and collections read their files again."""

    def companions(self, file: Path, setting: Setting) -> list[Path]:
        """The other files that the pieces depend on, such as subtitles. It runs at every update."""

    def read(self, file: Path, setting: Setting) -> Iterator[Piece]:
        """The item, and then each part after its parent. A bad file raises ``WarmerError``."""

    def picture(self, file: Path, details: Details, setting: Setting, longest: int) -> Pixels:
        """The pixels of a piece of the kind ``image`` again, at most ``longest`` a side."""


def reader(kind: str) -> Reader:
    """The reader of this kind of item."""
    return cast(Reader, import_module(f"{__name__}.{kind}"))
