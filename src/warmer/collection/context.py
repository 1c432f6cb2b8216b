"""What the pieces of a file depend on besides its own bytes: its reader, and its companions."""

import hashlib
from pathlib import Path

from warmer import parallel
from warmer.collection.describing import reason
from warmer.collection.identity import Found
from warmer.collection.ids import to_path
from warmer.collection.readers import Setting, reader
from warmer.errors import WarmerError


def attach(found: list[Found], setting: Setting) -> tuple[list[Found], dict[str, str]]:
    """The items with their contexts, and the reason for each that has to be skipped."""
    others = [item for item in found if item.kind != "image"]
    if not others:
        return found, {}
    digests = {to_path(item.id): item.digest for item in found}
    skipped: dict[str, str] = {}

    def digest(file: Path) -> bytes | None:
        if known := digests.get(file.as_posix().removeprefix(f"{setting.source.as_posix()}/")):
            return known
        try:
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").digest()
        except OSError:
            return None

    def context(item: Found) -> bytes | None:
        file, own = setting.source / to_path(item.id), reader(item.kind)
        try:
            companions = list(map(digest, own.companions(file, setting)))
        except WarmerError as error:
            skipped[item.id] = reason(error, file)
            return None
        # What a page's addresses mean depends on where it lies.
        particular = {"page": item.id, "video": setting.speech}.get(item.kind)
        return hashlib.sha256(
            ascii((item.kind, own.VERSION, particular, companions)).encode()
        ).digest()

    contexts = dict(zip(others, parallel.each(context, others), strict=True))
    kept = (item for item in found if item.id not in skipped)
    return [item._replace(context=contexts.get(item)) for item in kept], skipped
