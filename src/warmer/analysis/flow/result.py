"""What :func:`warmer.flow` returns."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from warmer import parallel
from warmer.analysis.flow.frames import as_frame, filled
from warmer.analysis.flow.pyramid import destinations, strips
from warmer.analysis.flow.spline import Spline
from warmer.diffusion import Floats
from warmer.diffusion.geometry import float_type
from warmer.errors import WarmerError


class Flow(np.ndarray[tuple[int, ...], np.dtype[np.float32]]):
    """An ``(H, W, 2)`` array of (dx, dy) in pixels: ``first[y, x] ≈ second[y + dy, x + dx]``.

    Slices of it and arithmetic on it are plain arrays.

    Attributes:
        model: ``"edges"`` or ``"fluid"``.
        lame_ratio: A fluid's λ/μ, as chosen or given. None for ``"edges"``.
        backdrop: A small grey copy of the first frame, for plots.
    """

    model: str | None = None
    lame_ratio: float | None = None
    backdrop: NDArray[np.float32] | None = None

    def __array_finalize__(self, source: object) -> None:
        if isinstance(source, Flow):
            vars(self).update(vars(source))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restored, (np.asarray(self), vars(self))

    @classmethod
    def _restored(cls, vectors: NDArray[np.float32], attributes: dict[str, Any]) -> Self:
        flow = vectors.view(cls)
        vars(flow).update(attributes)
        return flow

    @property
    def speed(self) -> Floats:
        """``(H, W)``, the length of each vector."""
        speed: Floats = np.hypot(self[..., 0], self[..., 1])
        return speed

    @property
    def vorticity(self) -> Floats:
        """``(H, W)``, twice the turn in radians. Anticlockwise on screen is positive."""
        return self._derivative(0, axis=0) - self._derivative(1, axis=1)

    @property
    def divergence(self) -> Floats:
        """``(H, W)``, to first order the gain in area. Sources are positive and sinks negative."""
        return self._derivative(0, axis=1) + self._derivative(1, axis=0)

    def _derivative(self, component: int, axis: int) -> Floats:
        derivative: Floats = np.gradient(self[..., component], axis=axis)
        return derivative

    def warp(self, second: ArrayLike) -> Floats:
        """The second frame, or any image aligned with it, moved onto the first.

        The result is in the image's own units, with NaN where its source is missing or outside.
        """
        image = as_frame(second, "image")
        height, width = self.shape[:2]
        if image.shape[:2] != (height, width):
            raise WarmerError(
                f"The image is {image.shape[1]} × {image.shape[0]} pixels and the flow "
                f"{width} × {height}. Warp an image of the frames' size."
            )
        out = np.full(image.shape, np.nan, float_type(image))
        for channel, warped in zip(np.moveaxis(image, 2, 0), np.moveaxis(out, 2, 0), strict=True):
            if not np.isnan(channel).all():
                self._warp_channel(channel.astype(out.dtype), warped)
        return out if np.ndim(second) == 3 else out[..., 0]

    def _warp_channel(self, values: Floats, out: Floats) -> None:
        height, width = values.shape
        gaps = np.isnan(values)
        # In units of their own range, the values lose nothing to the spline's single precision.
        low, high = np.nanmin(values), np.nanmax(values)
        span = (high - low) or 1
        spline = Spline(filled(((values - low) / span).astype(np.float32)[None]).values)

        def move(rows: slice) -> None:
            ends = destinations(np.moveaxis(self[rows], 2, 0), rows, slice(0, width))
            lost = ndimage.map_coordinates(gaps, ends[::-1], order=0, mode="grid-constant", cval=1)
            moved = spline.at(ends)[0].clip(0, 1).astype(out.dtype)
            out[rows] = np.where(lost, np.nan, low + span * moved)

        parallel.each(move, strips((height, width)))
