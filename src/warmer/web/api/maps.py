"""The maps. Each route takes a ``feature`` and a ``level``, and numbers units row by row."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response

from warmer.errors import WarmerError
from warmer.search.fields import MapView
from warmer.web import pictures
from warmer.web.api import TheLibrary, TheSessions
from warmer.web.api.items import Listing, Many

router = APIRouter(tags=["maps"])

_WORDS = 100
_TILE = 8  # Units along a tile's side.
Index = Annotated[int, Query(ge=0)]


@dataclass(frozen=True)
class Units:
    side: int
    counts: list[int]
    down: list[float]
    """From 0 to 1, the distance to the unit below, for all rows but the last."""
    right: list[float]
    """Likewise to the right, for all columns but the last."""
    words: dict[int, str]
    """By unit, what to write where the typical object is a text or has no picture."""


@dataclass(frozen=True)
class Colouring:
    names: list[str]
    commonest: list[int]
    """Each unit's commonest label, as its position in ``names``, or -1."""
    shares: list[float]
    """That label's share of the unit."""


@dataclass(frozen=True)
class Field:
    side: int
    values: list[float]
    """From -1 to 1."""
    wanted: list[int]
    """The units where wanted examples outweigh unwanted ones."""
    unwanted: list[int]


@router.get("/map")
def units(library: TheLibrary, feature: str, level: int) -> Units:
    """How many items each unit holds, and how far apart neighbours are."""
    edition = library.latest()
    view = MapView.of(edition.collection, feature, level)
    down, right = (gaps.round(2).ravel().tolist() for gaps in view.borders())
    rows, tree = view.typical().ravel(), edition.collection.generation.tree
    words = {}
    for unit in np.flatnonzero(rows >= 0).tolist() if not tree.is_flat else ():
        if tree.kind(rows[unit]) == "text" or tree.cover(rows[unit]) is None:
            [item] = edition.items([rows[unit]])
            words[unit] = (item.title or item.words or item.id)[:_WORDS]
    return Units(view.level.side, view.counts().ravel().tolist(), down, right, words)


@router.get("/map/labels")
def labels(library: TheLibrary, feature: str, level: int, attribute: str) -> Colouring:
    """How an attribute's labels lie on any map. Objects that have none count as the likeliest."""
    edition = library.latest()
    names, classes = edition.lessons.classes(attribute)
    commonest, shares = MapView.of(edition.collection, feature, level).majority(classes)
    return Colouring(names, commonest.ravel().tolist(), shares.round(2).ravel().tolist())


@router.get("/map/unit")
def unit(library: TheLibrary, feature: str, level: int, unit: int, count: Many = 60) -> Listing:
    """A unit's items, the most typical first."""
    edition = library.latest()
    return Listing.of(edition, MapView.of(edition.collection, feature, level).rows(unit), count)


@router.get("/map/tile", response_class=Response)
def tile(
    library: TheLibrary,
    feature: str,
    level: int,
    row: Index,
    column: Index,
    cell: Annotated[int, Query(ge=16, le=256)] = 64,
    version: str = "",
) -> Response:
    """The label images of 8 × 8 units, ``cell`` pixels each, as a JPEG. Empty units are grey."""
    edition = library.latest()
    view = MapView.of(edition.collection, feature, level)
    id, typical = edition.collection.generation.id, view.typical()
    rows, columns = (range(view.level.side)[_TILE * i : _TILE * (i + 1)] for i in (row, column))
    if not rows or not columns:
        raise WarmerError(f"This level has no tile in row {row} and column {column}.")

    def label(place: tuple[int, int]) -> bytes | None:
        with suppress(WarmerError):  # One lost file should not blank its neighbours.
            return edition.thumbnails.get(id(typical[place])) if typical[place] >= 0 else None
        return None

    jpeg = pictures.mosaic(list(map(label, product(rows, columns))), len(columns), cell)
    lasting = version == edition.version_of(feature)
    return Response(jpeg, headers=pictures.FOREVER if lasting else None, media_type="image/jpeg")


@router.get("/searches/{key}/field")
def field(sessions: TheSessions, key: str, feature: str, level: int, borders: bool = True) -> Field:
    """A search's marks spread over the level, with or without regard for ``borders``."""
    with sessions.using(key) as session:
        view = MapView.of(session.edition.collection, feature, level)
        relevance = view.relevance(session.search, heed_borders=borders)
    wanted, unwanted = (np.flatnonzero(sign * relevance.impulses > 0).tolist() for sign in (1, -1))
    return Field(view.level.side, relevance.field.round(3).ravel().tolist(), wanted, unwanted)
