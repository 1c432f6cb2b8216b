"""What the pieces of a file depend on besides its own bytes: its reader, and its companions."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from warmer import parallel, progress
from warmer.collection import isolation
from warmer.collection.describing import reason
from warmer.collection.dissecting import Plan
from warmer.collection.identity import Found
from warmer.collection.ids import to_path
from warmer.collection.readers import Setting, reader
from warmer.collection.scanning import digest_of
from warmer.maps.rows import chunks

_FILES_PER_BATCH = 256


def attach(found: list[Found], plan: Plan) -> tuple[list[Found], dict[str, str]]:
    """The items with their contexts, and the reason for each that has to be skipped."""
    others, source = [item for item in found if item.kind != "image"], plan.setting.source
    if not others:
        return found, {}
    digests = {str(source / to_path(item.id)): item.digest for item in found}
    contexts: dict[str, bytes] = {}
    skipped: dict[str, str] = {}

    def look_up(rows: slice) -> int:
        items, ask = others[rows], partial(_companions, plan.setting)
        for position, answer in isolation.each(ask, items, patience=plan.patience):
            item = items[position]
            if isinstance(answer, isolation.Fault):
                skipped[item.id] = reason(answer, source / to_path(item.id))
                continue
            version, files = answer
            companions = [digests.get(str(file)) or digest_of(file) for file in files]
            # What a page's addresses mean depends on where it lies.
            particular = {"page": item.id, "video": plan.setting.speech}.get(item.kind)
            text = ascii((item.kind, version, particular, companions))
            contexts[item.id] = hashlib.sha256(text.encode()).digest()
        return len(items)

    with progress.task("Looking for subtitles and pages' pictures", len(others)) as advance:
        for count in parallel.imap(look_up, chunks(len(others), _FILES_PER_BATCH)):
            advance(count)
    kept = (item for item in found if item.id not in skipped)
    return [item._replace(context=contexts.get(item.id)) for item in kept], skipped


def _companions(setting: Setting, item: Found) -> Iterator[tuple[int, list[Path]]]:
    """This runs in a helper, because a page has to be parsed for it."""
    own = reader(item.kind)
    yield own.VERSION, own.companions(setting.source / to_path(item.id), setting)
