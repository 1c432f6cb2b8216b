"""An item's id is its path under the source folder, as text that is safe to store and to split."""

import os
import re
from urllib.parse import unquote_to_bytes

# "#" is kept for the ids of parts. Bytes that are not UTF-8 arrive as lone surrogates.
_ESCAPED = re.compile("[%#\udc80-\udcff]")


def to_id(relative: str) -> str:
    """The id of a relative path that is written with ``/``.

    >>> to_id("run #2/50%.png")
    'run %232/50%25.png'
    """
    return _ESCAPED.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", relative)


def to_path(id: str) -> str:
    """The relative path that an id stands for."""
    return os.fsdecode(unquote_to_bytes(id))
