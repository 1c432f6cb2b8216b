"""Any image as a person would see it: one upright 8-bit picture, for features and thumbnails."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from warmer.axes import default_axes
from warmer.errors import WarmerError
from warmer.media.formats import SUFFIXES, read_image
from warmer.media.image import Image

__all__ = ["SUFFIXES", "as_picture", "decode_picture", "read_picture"]


def read_picture(source: Path, *, longest: int | None = None) -> NDArray[np.uint8]:
    """Read a file as ``(H, W)`` grey or ``(H, W, 3)`` colour, at most ``longest`` pixels a side.

    A stack shows its middle slice, up to three channels show as colours, and what is transparent
    shows as white.
    """
    image = read_image(source, preview=longest or 2**31)
    if not {"X", "Y"} <= set(image.axes):
        raise WarmerError(f"Cannot read {source}: shape {image.values.shape} is not a picture's.")
    return _picture(image.measured().shown(), longest)


def decode_picture(data: bytes, *, longest: int | None = None) -> NDArray[np.uint8]:
    """What :func:`read_picture` gives for a file, from the bytes of one."""
    with TemporaryDirectory(prefix="warmer-") as folder:  # Private, as mail is.
        file = Path(folder, "picture")
        file.write_bytes(data)
        try:
            return read_picture(file, longest=longest)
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
    picture = _eight_bit(_plane(image.values, image.axes), image.maximum)
    if image.alpha is not None:
        alpha = _plane(image.alpha, image.axes.replace("S", ""))
        opacity = np.atleast_3d(alpha / (1 if alpha.dtype.kind == "f" else max(alpha.max(), 1)))
        blend = 255 - opacity.clip(0, 1) * (255 - np.atleast_3d(picture))
        picture = np.rint(blend).astype(np.uint8).reshape(picture.shape)
    if longest is not None and max(picture.shape[:2]) > longest:
        reduced = PIL.Image.fromarray(picture)
        reduced.thumbnail((longest, longest))
        picture = np.asarray(reduced)
    return np.array(picture, order="C")


def _plane(values: NDArray[Any], axes: str) -> NDArray[Any]:
    """One ``(H, W)`` or ``(H, W, 3)`` view of data with any axes."""
    shown = "YX" + ("S" if "S" in axes else "C" if "C" in axes else "")
    middle = (
        slice(None) if a in shown else n // 2 for a, n in zip(axes, values.shape, strict=True)
    )
    left = [axis for axis in axes if axis in shown]
    plane = values[tuple(middle)].transpose([left.index(axis) for axis in shown])
    if plane.shape[2:] == (1,):
        return plane[..., 0]
    if plane.shape[2:] == (2,):  # Magenta and green, which every eye can tell apart.
        return plane[..., [0, 1, 0]]
    return plane[..., :3] if plane.ndim == 3 else plane


def _eight_bit(values: NDArray[Any], maximum: int | None) -> NDArray[np.uint8]:
    """Use a customary range that the values fill well, or else stretch them.

    A customary range makes an 8-bit picture look the same however it was stored. Stretching keeps
    a dim 16-bit exposure from turning black.
    """
    if values.dtype == np.uint8 and maximum in (None, 255):
        return values
    values = values.astype(np.result_type(values, np.float32))
    known = values[np.isfinite(values)]
    if known.size == 0:
        return np.zeros(values.shape, np.uint8)
    least, most = known.min(), known.max()
    low, high = np.percentile(known[:: 1 + known.size // 2**18], [0.05, 99.95])
    if low == high:
        low, high = least, most
    top = next((top for top in (1, 255, maximum or 65535) if least >= 0 and most <= top), None)
    if top is not None and (high - low >= top / 4 or low == high):
        low, high = 0, top
    scaled = (np.nan_to_num(values, nan=low).clip(low, high) - low) * (255 / ((high - low) or 1))
    eight_bit: NDArray[np.uint8] = np.rint(scaled).astype(np.uint8)
    return eight_bit
