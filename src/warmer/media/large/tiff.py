"""A TIFF's samples by tile or by strip, in and out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from warmer.axes import Bands, regions
from warmer.media.formats import tiff, tiff_checks, tiff_writing
from warmer.media.image import Image
from warmer.media.large import pieces
from warmer.media.large.spool import Spool
from warmer.media.large.stored import Stored, placeholder

_TILE = (256, 256)
_LARGEST_STRIPED = 2**26  # A page of more samples is always written in tiles.


def open_stored(path: Path) -> Stored | None:
    """The file's one picture or stack, unless it must be converted or turned as a whole."""
    with tifffile.TiffFile(path) as file:
        tiff_checks.check_header(file)
        series = tiff.stack_of(file)
        first, page = series[0], series[0].keyframe
        shape, axes = first.shape, first.axes
        if len(series) > 1:
            shape, axes = (len(series), *shape), "I" + axes
        plane = page.shaped[2:] if axes.endswith("S") else page.shaped[2:4]
        if not tiff.holds_plain_samples(file) or shape[-len(plane) :] != plane:
            return None
        # tifffile mends the offsets of LSM files and scales some others, when it reads them whole.
        if file.is_lsm or first.transform or page.parent is not file:
            return None
        for part in series:
            tiff_checks.check_samples(part)
        samples, named = tiff.named(placeholder(shape, first.dtype), axes)
        image = tiff.described(file, samples, named)

        take: pieces.Take
        piece = (
            (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, plane[1])
        )
        if len(series) == 1 and first.dataoffset is not None:
            stored = first.dtype.newbyteorder(file.byteorder)
            take, size = pieces.Plain(path, first.dataoffset, shape, stored), 1
        else:
            pages = [frame for part in series for frame in part]
            if page.imagedepth > 1 or any(
                f is None or f.is_virtual or f.parent is not file for f in pages
            ):
                return None
            sides = (*[1] * (len(shape) - len(plane)), *piece, *plane[2:])
            offsets = tuple(frame.offset for frame in pages if frame is not None)
            take, size = _Segments(path, offsets, shape, sides, first.dtype), math.prod(sides)
    if page.is_tiled:
        image = replace(image, native={"tiff": image.native["tiff"] | {"tile": piece}})
    if "S" in axes[:-1]:
        take = _ColourLast(take, axes.index("S"))
    return Stored.of(path, image, take, piece=size, chunked=page.is_tiled)


def write(path: Path, image: Image, samples: Spool) -> None:
    """Write what ``image`` says about its samples, and then them, a tile or a page at a time."""
    options = tiff_writing.options_for(image)
    outer = len(samples.shape) - (
        3 if options["planarconfig"] or options["photometric"] == "rgb" else 2
    )
    page = samples.shape[outer:]
    if "tile" not in options and math.prod(page) > _LARGEST_STRIPED:
        options["tile"] = _TILE
    elif min(page[:2]) < 16:  # The smallest tile would be mostly padding.
        options.pop("tile", None)
    if not options.get("imagej"):  # Past 4 GB, ImageJ has a way of its own.
        options["bigtiff"] = math.prod(samples.shape) * samples.dtype.itemsize > 2**31
    sides = (*[1] * outer, *options.get("tile", page[:2]), *page[2:])

    def segments() -> Iterator[NDArray[Any]]:
        for region in regions(pieces.regular(samples.shape, sides)):
            yield samples[region][(0,) * outer]

    # With more workers, tifffile would gather hundreds of megabytes for them.
    tifffile.imwrite(
        path, segments(), shape=samples.shape, dtype=samples.dtype, maxworkers=1, **options
    )


@dataclass(frozen=True)
class _Segments:
    """Tiles or strips. Pages are found by offset, since listing them all again would be slow."""

    path: Path
    offsets: tuple[int, ...]
    shape: tuple[int, ...]
    sides: tuple[int, ...]
    dtype: np.dtype[Any]

    def __call__(self, bands: Bands) -> NDArray[Any]:
        cuts = pieces.regular(self.shape, self.sides)
        counts = [len(along) - 1 for along in cuts]
        per_page = math.prod(counts) // len(self.offsets)
        with tifffile.TiffFile(self.path) as file:

            @lru_cache(maxsize=1)
            def page_at(offset: int) -> tifffile.TiffPage:
                file.filehandle.seek(offset)
                page = tifffile.TiffPage(file, 0)
                tiff_checks.refuse_short_segments(page)
                return page

            def load(index: tuple[int, ...]) -> NDArray[Any]:
                number, segment = divmod(int(np.ravel_multi_index(index, counts)), per_page)
                page = page_at(self.offsets[number])
                if not (length := page.databytecounts[segment]):  # A sparse file left it out.
                    return np.full(self.sides, page.nodata, self.dtype)
                file.filehandle.seek(page.dataoffsets[segment])
                encoded = file.filehandle.read(length)
                tables = {"jpegtables": page.jpegtables, "jpegheader": page.jpegheader}
                values, _, _ = page.decode(encoded, segment, **tables)
                assert values is not None
                # The last strip is shorter, and some writers crop the last tiles too.
                plane = values[0] if values.shape[-1] > 1 else values[0, ..., 0]
                return plane[(None,) * (len(self.sides) - plane.ndim)]

            return pieces.gather(bands, cuts, self.dtype, load)


@dataclass(frozen=True)
class _ColourLast:
    """Samples whose colours are stored as separate planes, along ``axis``."""

    take: pieces.Take
    axis: int

    def __call__(self, bands: Bands) -> NDArray[Any]:
        stored = [*bands[: self.axis], bands[-1], *bands[self.axis : -1]]
        return np.moveaxis(self.take(stored), self.axis, -1)
