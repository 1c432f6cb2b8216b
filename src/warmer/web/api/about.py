"""What the server and its collection offer, so that the pages show only what can be used."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from fastapi import APIRouter, Request

from warmer.analysis.denoise import METHODS
from warmer.search.attributes import Attribute
from warmer.search.concepts.concept import Concept
from warmer.web import uploads
from warmer.web.edition import Edition

router = APIRouter(tags=["items"])


@dataclass(frozen=True)
class Map:
    sides: list[int]
    """Of its levels, from coarse to fine."""
    kind: str
    """Of the objects on it, or empty if they may be of any."""
    version: str


@dataclass(frozen=True)
class Overview:
    name: str
    count: int
    kinds: list[str]
    usual_kind: str | None
    """The one that comes back if none is asked for, or ``None`` if those are of several."""
    maps: dict[str, Map]
    keywords: dict[str, int]
    """How many objects have each."""
    concepts: list[str]
    attributes: list[str]
    takes_pictures: bool
    takes_words: bool

    @classmethod
    def of(cls, edition: Edition) -> Self:
        collection, usual = edition.collection, edition.pool(None)
        tree, has_files = collection.generation.tree, collection.source is not None
        kind = tree.kind(usual[0]) if len(usual) else None
        maps = {
            name: Map(space.recipe.sides, space.recipe.kind, edition.version_of(name))
            for name, space in collection.spaces.items()
        }
        keywords = {keyword: len(rows) for keyword, rows in collection.keyword_rows.items()}
        return cls(
            collection.path.name.removesuffix(".warmer").encode(errors="replace").decode(),
            len(collection),
            collection.kinds,
            kind if kind and np.array_equal(usual, tree.of_kind(kind)) else None,
            maps,
            keywords,
            Concept.names(collection),
            Attribute.names(collection),
            takes_pictures=has_files and "image" in collection.kinds,
            takes_words=bool(keywords) or (has_files and not {"siglip", "text"}.isdisjoint(maps)),
        )


@dataclass(frozen=True)
class About:
    collection: Overview | None
    methods: tuple[str, ...]
    max_bytes: int
    max_pixels: int


@router.get("/ping", status_code=204)
async def ping() -> None:
    """Nothing, to tell whether the server is up."""


@router.get("/about")
def about(request: Request) -> About:
    """What this server offers."""
    library = request.app.state.library
    overview = None if library is None else Overview.of(library.latest())
    return About(overview, METHODS, uploads.MAX_BYTES, uploads.MAX_PIXELS)
