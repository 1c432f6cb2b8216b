"""A contact sheet: thumbnails in rows, each over its name."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont, ImageOps

from warmer import parallel
from warmer.collection.collection import Collection
from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.maps.rows import chunks
from warmer.media.output import whole_file

_SIDE, _GAP, _CAPTION = 200, 12, 34
_COLUMNS, _ROWS_PER_PAGE = 6, 7
_MOST = 1500


class Tile(NamedTuple):
    """One picture on a sheet."""

    id: str
    part: str | None
    """Where it matched."""
    note: str


def write_sheet(path: Path, collection: Collection, tiles: Sequence[Tile]) -> None:
    """Write one long picture, or the pages of a PDF."""
    if not 0 < len(tiles) <= _MOST:
        raise WarmerError(
            f"Cannot write {path}: a contact sheet holds 1 to {_MOST:,} pictures, and there are "
            f"{len(tiles):,}. Export a table or a folder."
        )
    paged = path.suffix.lower() == ".pdf"
    per_page = _COLUMNS * _ROWS_PER_PAGE if paged else len(tiles)
    first, *others = (
        _page(collection, tiles[rows], per_page) for rows in chunks(len(tiles), per_page)
    )
    with whole_file(path) as draft:
        first.save(draft, append_images=others, resolution=155, quality=90)


def _page(collection: Collection, tiles: Sequence[Tile], room: int) -> Image.Image:
    width, height = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    size = _GAP + width * min(room, _COLUMNS), _GAP + height * math.ceil(room / _COLUMNS)
    page = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(page)
    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 12)
    for position, (tile, picture) in enumerate(
        zip(tiles, parallel.imap(partial(_thumbnail, collection), tiles), strict=True)
    ):
        left, top = _GAP + width * (position % _COLUMNS), _GAP + height * (position // _COLUMNS)
        page.paste(picture, (left, top))
        name = legible(tile.id)
        while font.getlength(name) > _SIDE:  # Names in a series differ at their ends.
            name = "…" + name[2:]
        pen.text((left, top + _SIDE + 3), name, "black", font)
        pen.text((left, top + _SIDE + 18), tile.note, "#0072B2", font)
    return page


def _thumbnail(collection: Collection, tile: Tile) -> Image.Image:
    pixels = illustration(collection, tile.id, tile.part, _SIDE)
    if pixels is None:
        return Image.new("RGB", (_SIDE, _SIDE), "#eee")
    return ImageOps.pad(Image.fromarray(pixels).convert("RGB"), (_SIDE, _SIDE), color="#eee")


def illustration(collection: Collection, id: str, part: str | None, longest: int) -> Pixels | None:
    """The picture of the part where an object matched, or else its own.

    A region is shown as a box on the whole picture. An object that is only a vector or a text, or
    whose file has gone, has none.
    """
    cover = (part and collection.cover(part)) or collection.cover(id)
    if cover is None:
        return None
    box = collection.details(cover).box
    whole = cover if box is None else cover.rpartition("#")[0]
    try:
        pixels = collection.picture(whole, longest=longest)
    except WarmerError:
        return None
    if box is None or (size := collection.details(whole).size) is None:
        return pixels
    picture = ImageOps.contain(Image.fromarray(pixels).convert("RGB"), (longest, longest))
    corners = np.multiply(box, np.tile(np.divide(np.subtract(picture.size, 1), size), 2))
    for colour, width in ("black", 3), ("#F0E442", 2):  # One of the two shows on any ground.
        ImageDraw.Draw(picture).rectangle(corners.round().tolist(), outline=colour, width=width)
    return np.asarray(picture)


def legible(name: str) -> str:
    """A name with a question mark for each character that cannot be drawn."""
    return "".join(char if char.isprintable() else "?" for char in name)
