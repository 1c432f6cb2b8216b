"""Items and their parts. One is asked for by its number, and never by a path."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from warmer.collection.tree import Rows
from warmer.errors import WarmerError
from warmer.web import pictures
from warmer.web.api import TheLibrary
from warmer.web.edition import Edition, Item

router = APIRouter(prefix="/items", tags=["items"])

_FULL_SIDE = 4096
_FOCUS_SIDE = 512
Many = Annotated[int, Query(ge=1, le=5000)]
Seconds = Annotated[float, Query(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class Listing:
    total: int
    items: list[Item]

    @classmethod
    def of(cls, edition: Edition, rows: Rows, count: int) -> Self:
        return cls(len(rows), edition.items(rows[:count].tolist()))


@dataclass(frozen=True)
class Description:
    item: Item
    within: list[Item]
    """What it is a part of, from the file down."""
    text: str
    """All that it says, as plain text."""
    links: list[Item]
    """The pages of the collection that it links to."""


@router.get("")
def items(
    library: TheLibrary, match: str = "", kind: str | None = None, count: Many = 48
) -> Listing:
    """Those whose file names or titles hold ``match``. Without it, some that differ widely."""
    edition = library.latest()
    if match:
        return Listing.of(edition, edition.named(match, kind), count)
    return Listing(len(edition.pool(kind)), edition.items(edition.tour(kind)[:count]))


@router.get("/{number}")
def description(library: TheLibrary, number: int) -> Description:
    """An object with its surroundings and its whole text."""
    edition = library.latest()
    collection, tree = edition.collection, edition.collection.generation.tree
    line = [row := collection.row(edition.id(number))]
    while (parent := int(tree.parents[line[0]])) >= 0:
        line.insert(0, parent)
    *within, item = edition.items(line)
    links = [collection.row(id) for id in tree.details(row).links or () if id in collection]
    return Description(item, within, edition.text(row), edition.items(links))


@router.get("/{number}/parts")
def parts(library: TheLibrary, number: int, count: Many = 60) -> Listing:
    """An object's own parts, in order."""
    edition = library.latest()
    row = edition.collection.row(edition.id(number))
    children = edition.collection.generation.tree.children(np.array([row]))[0]
    return Listing.of(edition, np.sort(children), count)


@router.get("/{number}/thumbnail", response_class=Response)
def thumbnail(library: TheLibrary, number: int, version: str = "") -> Response:
    """A small JPEG. With the item's ``version``, browsers keep it."""
    edition = library.opened()
    jpeg = edition.thumbnails.get(edition.id(number))
    return Response(jpeg, headers=pictures.FOREVER if version else None, media_type="image/jpeg")


@router.get("/{number}/picture", response_class=Response)
def picture(library: TheLibrary, number: int) -> Response:
    """The whole picture as a PNG, up to 4,096 pixels a side."""
    edition = library.opened()
    return pictures.png(edition.collection.picture(edition.id(number), longest=_FULL_SIDE))


@router.get("/{number}/outline")
def outline(library: TheLibrary, number: int) -> list[list[list[float]]]:
    """The borders of the item's mask: lines of ``[x, y]``, in shares of the width and height."""
    edition = library.opened()
    mask = edition.collection.mask(edition.id(number))
    return [] if mask is None else pictures.outline(mask)


@router.get("/{number}/focus", response_class=Response)
def focus(library: TheLibrary, number: int, keyword: str) -> Response:
    """Where in the picture a keyword is, as a PNG to lay over it."""
    edition = library.latest()
    heat = edition.lessons.focus(keyword).heatmap(edition.id(number), longest=_FOCUS_SIDE)
    return pictures.png(pictures.spotlight(heat))


@router.get("/{number}/video", response_class=Response)
def video(library: TheLibrary, number: int) -> Response:
    """The video that an object is or lies in, whole or by ranges. 204 if only clips will play."""
    file = _video_file(library.opened(), number)
    from warmer.media.video.clips import browser_type

    media_type = browser_type(file)
    return FileResponse(file, media_type=media_type) if media_type else Response(status_code=204)


@router.get("/{number}/clip", response_class=Response)
def clip(library: TheLibrary, number: int, start: Seconds, end: Seconds) -> Response:
    """Up to a minute of that video, as WebM."""
    file = _video_file(library.opened(), number)
    from warmer.media.video import clips

    return Response(clips.clip(file, start, end), media_type=clips.CLIP_TYPE)


def _video_file(edition: Edition, number: int) -> Path:
    id = edition.id(number)
    if edition.collection.kind(id.partition("#")[0]) != "video":
        raise WarmerError(f"{id!r} is no video, and no part of one.")
    return edition.collection.file(id)
