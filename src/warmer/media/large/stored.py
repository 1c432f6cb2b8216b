"""An image that stays in its file, of which any part can be read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warmer.axes import Bands
from warmer.media.formats import reading
from warmer.media.image import Image
from warmer.media.large.pieces import Take


@dataclass(frozen=True, eq=False)
class Stored:
    """What a file says about its samples, and the way to them. It may be sent to a worker.

    Attributes:
        path: The file, from the root.
        image: Any part of the image, for its description.
        shape: That of all its values.
        take: Reads samples, with colour and then alpha along the last axis.
        piece: How many samples must be decoded to get at one.
        chunked: Whether the file was laid out to be read in parts.
    """

    path: Path
    image: Image
    shape: tuple[int, ...]
    take: Take
    piece: int = 1
    chunked: bool = False

    @classmethod
    def of(cls, path: Path, whole: Image, take: Take, *, piece: int, chunked: bool) -> Stored:
        """From an image of :func:`placeholder` samples, which pickling would spell out."""
        part = resized(whole, [1] * whole.values.ndim)
        return cls(path, part, whole.values.shape, take, piece, chunked)

    def read(self, bands: Bands) -> Image:
        """A part of the image."""
        if (alpha := self.image.alpha) is not None:
            bands = [*bands[: alpha.ndim], [slice(0, samples_shape(self.image, self.shape)[-1])]]
        with reading(self.path):
            samples = self.take(bands)
        axes = self.image.axes + "S" * (samples.ndim - len(self.shape))
        part = Image.from_samples(samples, axes, has_alpha=alpha is not None)
        return replace(self.image, values=part.values, alpha=part.alpha)


def placeholder(shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
    """An array of any size that takes no memory."""
    return np.broadcast_to(np.zeros((), np.dtype(dtype).newbyteorder("=")), shape)


def resized(image: Image, shape: Sequence[int]) -> Image:
    """An image's description, around placeholders for values of another shape."""
    alpha = image.alpha
    alpha = None if alpha is None else placeholder(shape[: alpha.ndim], alpha.dtype)
    return replace(image, values=placeholder(shape, image.values.dtype), alpha=alpha)


def samples_shape(image: Image, shape: Sequence[int]) -> tuple[int, ...]:
    """The shape that values like the image's have once its alpha is joined on."""
    if image.alpha is None:
        return tuple(shape)
    return (*shape[: image.alpha.ndim], 1 + (shape[-1] if len(shape) > image.alpha.ndim else 1))
