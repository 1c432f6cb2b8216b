"""A user's array as channels of frames, measured in samples, and the way back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame, Geometry, as_numbers, float_type
from warmer.errors import WarmerError


@dataclass(frozen=True, eq=False)
class Layout:
    """Data with their geometry. An axis of length 1 is no dimension to filter along."""

    data: NDArray[Any]
    geometry: Geometry

    @classmethod
    def of(cls, data: ArrayLike, geometry: Geometry) -> Layout:
        """Take data that can be filtered, without copying them, and refuse all others."""
        array = as_numbers(data)
        _check_range(array)
        return cls(array, geometry)

    @cached_property
    def dimensions(self) -> list[int]:
        """The spatial axes that are filtered along, counted among the spatial axes."""
        axes = self.geometry.axes
        filtered = self.geometry.filtered_axes(self.data.shape)
        return [sum(letter in "ZYX" for letter in axes[:axis]) for axis in filtered]

    def pieces(self, array: NDArray[Any]) -> NDArray[Any]:
        """A view, shaped ``(C, T, S, *grid)``, of any array like the data."""
        arranged = self.geometry.arrange(array)
        single = [axis for axis in range(3, arranged.ndim) if axis - 3 not in self.dimensions]
        return arranged.squeeze(tuple(single))

    @cached_property
    def channels(self) -> list[list[Frame]]:
        """Each channel's frames, with lengths in samples along the most finely sampled axis."""
        spacing, x = [self.geometry.spacing[axis] for axis in self.dimensions], self.geometry.x
        relative = tuple(distance / min(spacing) for distance in spacing)
        scaled = replace(self.geometry, spacing=relative, x=None if x is None else x / min(spacing))
        return [
            [Frame.of(piece, scaled) for piece in channel] for channel in self.pieces(self.data)
        ]

    def fill(self, target: Floats, make: Callable[[int, Frame], Floats | None]) -> Floats:
        """Write what ``make`` gives for each channel number and frame into ``target``."""
        for number, (frames, outputs) in enumerate(
            zip(self.channels, self.pieces(target), strict=True)
        ):
            for frame, output in zip(frames, outputs, strict=True):
                if frame.count and (values := make(number, frame)) is not None:
                    frame.put(values, output)
        return target

    @property
    def real(self) -> type[np.floating]:
        """The type of results."""
        return float_type(self.data)

    def blank(self) -> Floats:
        """An array like the data, of NaN."""
        return np.full(self.data.shape, np.nan, self.real)


def _check_range(array: NDArray[Any]) -> None:
    """A float near its type's limit marks a gap. Beside it, all else would round to nothing."""
    if array.dtype.kind != "f" or not array.size:
        return
    extreme = float(max(np.fmax.reduce(array, None), np.fmin.reduce(array, None), key=abs))
    if 1e30 < abs(extreme) < np.inf and (np.abs(array[array != 0]) < 1e-15 * abs(extreme)).any():
        raise WarmerError(
            f"The data hold {extreme:g}, which looks like a mark for no data. Set it to NaN."
        )
