"""Pictures in the forms that a browser takes."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps
from fastapi import Response
from numpy.typing import NDArray

# For an address that names the version of what it shows.
FOREVER = {"Cache-Control": "private, max-age=31536000, immutable"}


def png(pixels: NDArray[np.uint8]) -> Response:
    """Lossless, and packed for speed."""
    PIL.Image.fromarray(pixels).save(file := BytesIO(), "PNG", compress_level=1)
    return Response(file.getvalue(), media_type="image/png")


def spotlight(heat: NDArray[np.floating]) -> NDArray[np.uint8]:
    """A layer to lay over a picture: dark where the heat is 0, and aglow where it is 1."""
    colours = [[8, 12, 36, 170], [40, 20, 30, 90], [255, 110, 0, 60], [255, 150, 0, 110]]
    channels = [np.interp(heat, [0, 0.3, 0.6, 1], values) for values in np.transpose(colours)]
    return np.stack(channels, axis=-1).astype(np.uint8)


def shades(values: NDArray[Any], low: float, high: float) -> NDArray[np.uint8]:
    """``(colours, H, W)`` values as a picture in which ``low`` is black and ``high`` white."""
    scaled = (np.nan_to_num(values.astype(np.float64), nan=low) - low) * (255 / ((high - low) or 1))
    pixels: NDArray[np.uint8] = np.rint(scaled.clip(0, 255)).astype(np.uint8)
    return np.moveaxis(pixels[:3], 0, -1) if len(pixels) >= 3 else pixels[0]


def mosaic(thumbnails: Sequence[bytes | None], columns: int, cell: int) -> bytes:
    """Thumbnails cut to squares of side ``cell``, row by row in one JPEG. ``None`` stays grey."""
    sheet = PIL.Image.new("RGB", (columns * cell, len(thumbnails) // columns * cell), "grey")
    for position, thumbnail in enumerate(thumbnails):
        if thumbnail is not None:
            picture = PIL.Image.open(BytesIO(thumbnail))
            picture.draft(None, (cell, cell))
            square = PIL.ImageOps.fit(picture, (cell, cell), PIL.Image.Resampling.BILINEAR)
            sheet.paste(square, (position % columns * cell, position // columns * cell))
    sheet.save(file := BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def outline(mask: NDArray[np.bool_]) -> list[list[list[float]]]:
    """The borders of a mask, as closed lines of ``[x, y]`` in shares of its width and height."""
    from skimage.measure import approximate_polygon, find_contours

    lines = (approximate_polygon(line, 0.4) for line in find_contours(np.pad(mask, 1), 0.5))
    return [((line - 0.5) / mask.shape)[:, ::-1].round(5).tolist() for line in lines]
