"""A contact sheet: thumbnails in rows, each over its name."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont, ImageOps

from warmer import parallel
from warmer.errors import WarmerError
from warmer.features.picture import load_pixels
from warmer.maps.rows import chunks
from warmer.media.output import whole_file

_SIDE, _GAP, _CAPTION = 200, 12, 34
_COLUMNS, _ROWS_PER_PAGE = 6, 7
_MOST = 1500


class Tile(NamedTuple):
    """One picture on a sheet."""

    file: Path
    name: str
    note: str


def write_sheet(path: Path, tiles: Sequence[Tile]) -> None:
    """Write one long picture, or the pages of a PDF."""
    if not 0 < len(tiles) <= _MOST:
        raise WarmerError(
            f"Cannot write {path}: a contact sheet holds 1 to {_MOST:,} pictures, and there are "
            f"{len(tiles):,}. Export a table or a folder."
        )
    paged = path.suffix.lower() == ".pdf"
    per_page = _COLUMNS * _ROWS_PER_PAGE if paged else len(tiles)
    first, *others = (_page(tiles[rows], per_page) for rows in chunks(len(tiles), per_page))
    with whole_file(path) as draft:
        first.save(draft, append_images=others, resolution=155, quality=90)


def _page(tiles: Sequence[Tile], room: int) -> Image.Image:
    width, height = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    size = _GAP + width * min(room, _COLUMNS), _GAP + height * math.ceil(room / _COLUMNS)
    page = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(page)
    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 12)
    for position, (tile, picture) in enumerate(
        zip(tiles, parallel.imap(_thumbnail, tiles), strict=True)
    ):
        left, top = _GAP + width * (position % _COLUMNS), _GAP + height * (position // _COLUMNS)
        page.paste(picture, (left, top))
        name = legible(tile.name)
        while font.getlength(name) > _SIDE:  # Names in a series differ at their ends.
            name = "…" + name[2:]
        pen.text((left, top + _SIDE + 3), name, "black", font)
        pen.text((left, top + _SIDE + 18), tile.note, "#0072B2", font)
    return page


def _thumbnail(tile: Tile) -> Image.Image:
    with suppress(WarmerError):  # A file that has gone leaves its place blank.
        picture = Image.fromarray(load_pixels(tile.file, longest=_SIDE)).convert("RGB")
        return ImageOps.pad(picture, (_SIDE, _SIDE), color="#eee")
    return Image.new("RGB", (_SIDE, _SIDE), "#eee")


def legible(name: str) -> str:
    """A name with a question mark for each character that cannot be drawn."""
    return "".join(char if char.isprintable() else "?" for char in name)
