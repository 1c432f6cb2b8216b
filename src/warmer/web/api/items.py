"""The collection and its items. An item is asked for by its number, and never by a path."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from warmer.analysis.denoise import METHODS
from warmer.collection.collection import Collection
from warmer.media.pictures import read_picture
from warmer.web import pictures, uploads
from warmer.web.api import TheLibrary
from warmer.web.library import Item

router = APIRouter(tags=["items"])

_FULL_SIDE = 4096


@dataclass(frozen=True)
class Overview:
    name: str
    count: int
    version: str
    """Changes whenever indexing changes the items or the maps."""
    maps: dict[str, list[int]]
    """For each feature, the sides of its map's levels from coarse to fine."""
    takes_pictures: bool
    takes_words: bool

    @classmethod
    def of(cls, collection: Collection) -> "Overview":
        generation = collection.generation
        return cls(
            collection.path.name.removesuffix(".warmer").encode(errors="replace").decode(),
            len(collection),
            generation.name,
            {name: space.recipe.sides for name, space in generation.spaces.items()},
            takes_pictures=collection.source is not None,
            takes_words=collection.source is not None and "siglip" in collection.features,
        )


@dataclass(frozen=True)
class About:
    collection: Overview | None
    methods: tuple[str, ...]
    max_bytes: int
    max_pixels: int


@dataclass(frozen=True)
class Listing:
    total: int
    items: list[Item]


@router.get("/ping", status_code=204)
async def ping() -> None:
    """Nothing, to tell whether the server is up."""


@router.get("/about")
def about(request: Request) -> About:
    """What this server offers."""
    library = request.app.state.library
    overview = None if library is None else Overview.of(library.latest().collection)
    return About(overview, METHODS, uploads.MAX_BYTES, uploads.MAX_PIXELS)


@router.get("/items")
def items(
    library: TheLibrary, match: str = "", count: Annotated[int, Query(ge=1, le=500)] = 48
) -> Listing:
    """The items whose ids hold ``match``, in any case. Without it, some that differ widely."""
    edition, wanted = library.latest(), match.casefold()
    if not wanted:
        return Listing(len(edition.collection), edition.items(edition.tour[:count]))
    rows = [row for row, id in enumerate(edition.collection.ids) if wanted in id.casefold()]
    return Listing(len(rows), edition.items(rows[:count]))


@router.get("/items/{number}/thumbnail", response_class=Response)
def thumbnail(library: TheLibrary, number: int, version: str = "") -> Response:
    """A small JPEG. With the item's ``version``, browsers keep it."""
    edition = library.opened()
    jpeg = edition.thumbnails.get(edition.id(number))
    return Response(jpeg, headers=pictures.FOREVER if version else None, media_type="image/jpeg")


@router.get("/items/{number}/picture", response_class=Response)
def picture(library: TheLibrary, number: int) -> Response:
    """The whole picture as a PNG, up to 4,096 pixels a side."""
    edition = library.opened()
    return pictures.png(
        read_picture(edition.collection.file(edition.id(number)), longest=_FULL_SIDE)
    )


@router.get("/items/{number}/outline")
def outline(library: TheLibrary, number: int) -> list[list[list[float]]]:
    """The borders of the item's mask: lines of ``[x, y]``, in shares of the width and height."""
    edition = library.opened()
    mask = edition.collection.mask(edition.id(number))
    return [] if mask is None else pictures.outline(mask)
