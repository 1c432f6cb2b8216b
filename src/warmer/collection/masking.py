"""Pairing each image with its mask."""

import os
from pathlib import Path

from warmer.collection.catalogue import Record
from warmer.collection.identity import Found
from warmer.collection.ids import to_path
from warmer.errors import WarmerError
from warmer.features.masks import AUTO

NONE = "none"
# Stands where a mask's digest would. Change it with the finder, and collections find them again.
_FOUND = b"found 1"


def choose(masks: str | os.PathLike[str] | None, present: str | None, source: Path) -> str | None:
    """What a collection records: ``"auto"``, an absolute folder, or ``None``."""
    if masks is None or masks == NONE:
        return present if masks is None else None
    if masks == AUTO:
        return AUTO
    if not isinstance(masks, str | os.PathLike):
        raise WarmerError(f"masks is {masks!r}. Give a folder, {AUTO!r} or {NONE!r}.")
    if source.is_relative_to(folder := Path(masks).resolve()):
        raise WarmerError(f"The masks in {folder} cannot be told from the images. Move them apart.")
    return str(folder)


def attach(
    masks: str | None, found: list[Found], known: list[Record]
) -> tuple[list[Found], dict[str, str]]:
    """The images with their masks, and the reason for each whose mask cannot be opened.

    The mask of ``a/b.jpg`` is ``a/b.jpg``, ``a/b.jpg.png`` or ``a/b.png``, with any extension.
    """
    if masks is None:
        return found, {}
    if masks == AUTO:
        return [item._replace(mask_digest=_FOUND) for item in found], {}
    # Readers need no image library.
    from warmer.collection.holding import cause_of
    from warmer.collection.scanning import Print, fingerprint, scan
    from warmer.collection.sniffing import named_kind

    scanned = scan(folder := Path(masks))
    stamps = {id: stamp for id, stamp in scanned.stamps.items() if named_kind(id) == "image"}
    hashed = {r.mask: Print(r.mask_stamp, r.mask_digest, "image") for r in known if r.mask}
    prints, unopened = fingerprint(folder, stamps, hashed)
    faults = scanned.faults | unopened
    by_stem = {_stem(id): id for id in [*faults, *stamps]}
    paired, skipped = [], {}
    for item in found:
        id = item.id if item.id in stamps else by_stem.get(item.id) or by_stem.get(_stem(item.id))
        id = id or (cause_of(item.id, faults) if faults else None)
        if id is None or item.kind != "image":
            paired.append(item)
        elif id in faults:
            skipped[item.id] = f"its mask {id} cannot be opened: {faults[id]}"
        else:
            stamp, digest, _ = prints[id]
            paired.append(item._replace(mask=id, mask_digest=digest, mask_stamp=stamp))
    if found and not any(item.mask for item in paired):
        raise WarmerError(
            f"{folder} holds no mask for any image, so nothing was changed. It must mirror the "
            f"images: the mask of {found[0].id} is {_stem(found[0].id)}.png, or another extension."
        )
    return paired, skipped


def locate(masks: str | None, mask: str | None) -> Path | str | None:
    """An item's mask in the form that ``load_mask`` takes, given its id in the folder of masks."""
    if masks is None or masks == AUTO:
        return masks
    return None if mask is None else Path(masks, to_path(mask))


def _stem(id: str) -> str:
    return id.rpartition(".")[0]
