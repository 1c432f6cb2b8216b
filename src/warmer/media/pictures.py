"""Any image as a person would see it: one upright 8-bit picture, for features and thumbnails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from warmer.axes import default_axes
from warmer.errors import WarmerError
from warmer.media import formats
from warmer.media.display import Display
from warmer.media.image import Image, shown_part

SUFFIXES = formats.ALL_SUFFIXES - {".zarr"}
"""The lower-case endings of files that hold a picture. One of them is ``.nii.gz``."""

_BAND = 2**20  # Pixels at a time, so that a large picture needs no copies in floats.


def read_picture(source: Path, *, longest: int | None = None) -> NDArray[np.uint8]:
    """Read a file as ``(H, W)`` grey or ``(H, W, 3)`` colour, at most ``longest`` pixels a side.

    A stack shows its middle slice, up to three channels show as colours, and what is transparent
    shows as white.
    """
    image = formats.read_image(source, preview=longest or 2**31)
    if not {"X", "Y"} <= set(image.axes):
        raise WarmerError(f"Cannot read {source}: shape {image.values.shape} is not a picture's.")
    return _picture(image, longest)


def picture_size(source: Path) -> tuple[int, int]:
    """The width and height of :func:`read_picture`'s result at full size, from the header."""
    extent = formats.measure(source)
    return extent.width, extent.height


def decode_picture(data: bytes, *, longest: int | None = None) -> NDArray[np.uint8]:
    """What :func:`read_picture` gives for a file, from the bytes of one."""
    with as_file(data) as file:
        return read_picture(file, longest=longest)


@contextmanager
def as_file(data: bytes) -> Iterator[Path]:
    """The bytes of a picture in a passing file, which errors call "the picture"."""
    with TemporaryDirectory(prefix="warmer-") as folder:  # Private, as mail is.
        file = Path(folder, "picture")
        file.write_bytes(data)
        try:
            yield file
        except WarmerError as error:
            raise WarmerError(str(error).replace(str(file), "the picture")) from error


def as_picture(array: ArrayLike, *, longest: int | None = None) -> NDArray[np.uint8]:
    """What :func:`read_picture` gives for a file, from an array."""
    samples = np.asarray(array)
    if samples.shape[2:] == (1,):
        samples = samples[..., 0]
    axes = default_axes(samples.shape)
    if axes in (None, "X") or samples.size == 0 or samples.dtype.kind not in "biuf":
        raise WarmerError(
            f"An array of {samples.dtype} with shape {samples.shape} is not a picture. "
            "Pass numbers shaped (H, W), (H, W, 3) or (H, W, 4)."
        )
    has_alpha = samples.shape[2:] == (4,)
    return _picture(Image.from_samples(samples, axes, has_alpha=has_alpha), longest)


def _picture(image: Image, longest: int | None) -> NDArray[np.uint8]:
    values = _plane(image.values, image.axes)
    alpha = None if image.alpha is None else _plane(image.alpha, image.axes.replace("S", ""))
    opaque = 1 if alpha is None or alpha.dtype.kind == "f" else max(alpha.max(), 1)
    display = Display.of(values, image.maximum, image.nodata)
    inverted = image.inverted != (image.scaling[0] < 0)
    picture = values
    if alpha is not None or inverted or not display.is_plain:
        picture, step = np.empty(values.shape, np.uint8), _BAND // values.shape[1] + 1
        for rows in (slice(top, top + step) for top in range(0, len(values), step)):
            band = ~display(values[rows]) if inverted else display(values[rows])
            picture[rows] = band if alpha is None else _on_white(band, alpha[rows] / opaque)
    if longest is not None and max(picture.shape[:2]) > longest:
        reduced = PIL.Image.fromarray(picture)
        reduced.thumbnail((longest, longest))
        picture = np.asarray(reduced)
    return np.array(picture, order="C")


def _on_white(picture: NDArray[np.uint8], opacity: NDArray[Any]) -> NDArray[Any]:
    blend = 255 - np.atleast_3d(np.nan_to_num(opacity).clip(0, 1)) * np.atleast_3d(~picture)
    return np.asarray(np.rint(blend).reshape(picture.shape))


def _plane(values: NDArray[Any], axes: str) -> NDArray[Any]:
    """One ``(H, W)`` or ``(H, W, 3)`` view of data with any axes."""
    shown = [axes.index(axis) for axis in "YX" + ("S" if "S" in axes else "C" * ("C" in axes))]
    part = np.moveaxis(values[shown_part(values.shape, axes)], shown, range(len(shown)))
    plane: NDArray[Any] = part.squeeze(tuple(range(len(shown), part.ndim)))
    if plane.shape[2:] == (1,):
        return plane[..., 0]
    if plane.shape[2:] == (2,):  # Magenta and green, which every eye can tell apart.
        return plane[..., [0, 1, 0]]
    return plane[..., :3] if plane.ndim == 3 else plane
