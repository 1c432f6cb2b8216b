"""Nested labels, which remember the image that they divide."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from warmer.errors import WarmerError


class Segments(np.ndarray[tuple[int, ...], np.dtype[np.int32]]):
    """An array of ``(levels, H, W)`` labels that :func:`warmer.plot` can draw over its image."""

    _samples: NDArray[np.number] | None = None

    def __new__(cls, labels: NDArray[np.int32], samples: NDArray[np.number]) -> Self:
        segments = labels.view(cls)
        segments._samples = samples
        return segments

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        """What is computed from the labels is a plain array or number."""
        return array[()] if scalar else np.asarray(array)

    @property
    def counts(self) -> list[int]:
        """How many segments each level has."""
        return [int(level.max()) for level in self]

    def shown(self, longest: int) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
        """The image as a picture and its labels, thinned to at most ``longest`` pixels a side.

        A volume shows its middle slice.
        """
        from warmer.media.pictures import as_picture

        if self._samples is None:
            raise WarmerError("This is a copy of the labels. Pass what warmer.segment returned.")
        step = -(-max(self.shape[-2:]) // longest)
        middle = [side // 2 for side in self.shape[1:-2]]
        window: Any = ..., *middle, slice(None, None, step), slice(None, None, step)
        planes = self._samples[:, self._samples.shape[1] // 2][window]
        planes = planes.reshape(-1, *planes.shape[-2:])[:3]
        colours = planes[[0, 1, 0]] if len(planes) == 2 else planes
        return as_picture(np.moveaxis(colours, 0, -1)), self[window]


def painted(picture: NDArray[np.uint8], labels: NDArray[np.int32]) -> NDArray[np.uint8]:
    """An ``(H, W, 3)`` picture with each segment of one level in its mean colour."""
    flat, planes = labels.ravel(), picture.reshape(labels.size, -1).T
    means = [np.bincount(flat, plane) / np.bincount(flat).clip(1) for plane in planes]
    colours = np.broadcast_to(np.transpose(means), (len(means[0]), 3))
    return np.asarray(np.rint(colours).astype(np.uint8)[labels])
