"""What the addresses on a saved page stand for, short of leaving a folder."""

import base64
import binascii
import os
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

from warmer.errors import WarmerError

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


def is_inline(address: str) -> bool:
    """Whether an address holds its data itself."""
    return address[:5].lower() == "data:"


def inline_data(address: str) -> bytes:
    """The bytes of a ``data:`` address."""
    header, _, body = address.partition(",")
    data = unquote_to_bytes(body)
    try:
        return base64.b64decode(data + b"==") if header.lower().endswith("base64") else data
    except binascii.Error as error:
        raise WarmerError("its base64 data are damaged") from error


def local_path(address: str, folder: Path, root: Path) -> Path | None:
    """Where an address on a page in ``folder`` leads, unless that is outside ``root``.

    The file need not exist, and may be a link: ask :func:`is_within` before reading it.

    >>> local_path("../a%20b.png?v=2", Path("/site/x"), Path("/site")).as_posix()
    '/site/a b.png'
    >>> local_path("../../b.png", Path("/site/x"), Path("/site"))
    """
    address = re.sub("[\t\r\n]", "", address).strip().replace("\\", "/")
    name = os.fsdecode(unquote_to_bytes(re.split("[?#]", address, maxsplit=1)[0]))
    if not name or "\0" in name or _ELSEWHERE.match(address):
        return None
    starts = [folder]
    if name.startswith("/"):  # The top of the site may be any folder above the page.
        starts = [start for start in (folder, *folder.parents) if start.is_relative_to(root)]
    paths = [Path(os.path.normpath(start / posixpath.join(*name.split("/")))) for start in starts]
    paths = [path for path in paths if path.is_relative_to(root)]
    if len(paths) > 1:
        return next(filter(os.path.exists, paths), paths[-1])
    return paths[0] if paths else None


def is_within(path: Path, root: Path) -> bool:
    """Whether this is a regular file under the resolved ``root``, with all links followed."""
    # Unlike the methods of Path, these take a loop or an overlong name for a missing file.
    return Path(os.path.realpath(path)).is_relative_to(root) and os.path.isfile(path)  # noqa: PTH113
