"""A user's array as channels of frames, measured in samples, and the way back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame, Geometry


@dataclass(frozen=True, eq=False)
class Layout:
    """Data with their geometry. An axis of length 1 is no dimension to filter along."""

    data: NDArray[Any]
    geometry: Geometry

    @cached_property
    def dimensions(self) -> list[int]:
        """The spatial axes that are filtered along, counted among the spatial axes."""
        lengths = self.geometry.arrange(self.data).shape[3:]
        return [axis for axis, length in enumerate(lengths) if length > 1] or [0]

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

    def blank(self, real: type[np.floating]) -> Floats:
        """An array like the data, of NaN."""
        return np.full(self.data.shape, np.nan, real)
