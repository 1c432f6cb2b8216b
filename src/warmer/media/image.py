"""An image in memory, with what its file said about it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import limits


@dataclass(frozen=True, eq=False)
class Image:
    """The samples of an image file in their stored type and units.

    Attributes:
        values: The measurements, without alpha. Colour, if any, is the last axis.
        axes: One of tifffile's letters for each axis of ``values``.
        alpha: Opacity, shaped like ``values`` without its colour axis.
        maximum: The largest storable value, where it is below the type's (4095 for 12 bits).
        spacing: The distance between samples by axis letter, in any one unit.
        dpi: Pixels per inch across and down.
        inverted: Whether zero is shown as white.
        profile: The ICC colour profile.
        exif: The camera's record, without its orientation, which is already applied.
        nodata: The stored value that the file says marks a gap.
        scaling: The slope and intercept that take stored values to measured ones.
        affine: The map from ``(x, y, z)`` indices to a patient's RAS millimetres.
        native: By the name of a format, what only that format can hold.
    """

    values: NDArray[Any]
    axes: str
    alpha: NDArray[Any] | None = None
    maximum: int | None = None
    spacing: Mapping[str, float] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None
    inverted: bool = False
    profile: bytes | None = None
    exif: bytes = b""
    nodata: float | None = None
    scaling: tuple[float, float] = (1.0, 0.0)
    affine: NDArray[np.float64] | None = None
    native: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_samples(cls, samples: NDArray[Any], axes: str, *, has_alpha: bool) -> Image:
        """Take samples as files store them, with alpha as the last of the last axis."""
        samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
        if not has_alpha:
            return cls(samples, axes)
        if samples.shape[-1] == 2:
            return cls(samples[..., 0], axes[:-1], samples[..., 1])
        return cls(samples[..., :-1], axes, samples[..., -1])

    def samples(self) -> NDArray[Any]:
        """The values with alpha joined on again."""
        if self.alpha is None:
            return self.values
        colour = self.values if "S" in self.axes else self.values[..., None]
        return np.concatenate([colour, self.alpha[..., None].astype(colour.dtype)], axis=-1)

    @property
    def microns(self) -> float | None:
        """The unit of ``spacing`` in micrometres, if it is known."""
        if self.dpi is None or "X" not in self.spacing:
            return None
        return 25400 / (self.dpi[0] * self.spacing["X"])

    def gaps(self) -> NDArray[np.bool_]:
        """Where nothing was measured. What lies under a fully transparent pixel is arbitrary."""
        gaps = (
            np.zeros(self.values.shape, bool) if self.nodata is None else self.values == self.nodata
        )
        if self.alpha is not None:
            gaps |= (self.alpha[..., None] if "S" in self.axes else self.alpha) == 0
        return gaps

    def with_spacing(self, spacing: Mapping[str, float], microns: float | None) -> Image:
        """This image with a spacing, in a unit of so many micrometres."""
        dpi = None
        if microns and {"X", "Y"} <= spacing.keys():
            dpi = (25400 / (spacing["X"] * microns), 25400 / (spacing["Y"] * microns))
        return replace(self, spacing=spacing, dpi=dpi)

    def measured(self) -> Image:
        """This image with its scaling applied: in whole numbers if it only shifts them."""
        if self.scaling == (1, 0):
            return self
        slope, intercept = self.scaling
        values = self.values.astype(np.result_type(self.values, np.float32)) * slope + intercept
        whole = self.values.dtype.kind in "iu" and slope == 1 and intercept.is_integer()
        if whole and np.abs(values).max() < 2**15:
            values = values.astype(np.int16)
        nodata = None if self.nodata is None else self.nodata * slope + intercept
        return replace(self, values=values, scaling=(1.0, 0.0), maximum=None, nodata=nodata)

    def with_values(self, values: NDArray[Any]) -> Image:
        """This image with other measured values, rounded and clipped to its bit depth."""
        dtype = self.values.dtype
        if self.scaling != (1, 0):
            values = (values - self.scaling[1]) / self.scaling[0]
        if dtype.kind == "b":
            values = values >= 0.5
        elif dtype.kind in "iu":
            storable = np.iinfo(dtype)
            values = np.rint(values).clip(storable.min, self.maximum or storable.max)
        return replace(self, values=values.astype(dtype))

    def as_float(self, real: type[np.floating]) -> Image:
        """This image with its measured values as floats, whose alpha runs from 0 to 1."""
        alpha = self.alpha
        if alpha is not None and alpha.dtype.kind == "u":
            alpha = alpha.astype(real) / (self.maximum or np.iinfo(alpha.dtype).max)
        image = self.measured()
        return replace(image, values=image.values.astype(real), alpha=alpha, maximum=None)

    def shown(self) -> Image:
        """This image with zero as black, for formats that know no other way."""
        if not self.inverted:
            return self
        if self.values.dtype.kind == "u" and self.maximum:
            return replace(self, values=self.maximum - self.values, inverted=False)
        flipped = -self.values if self.values.dtype.kind == "f" else ~self.values
        return replace(self, values=flipped, inverted=False)

    def upright(self, orientation: int) -> Image:
        """Turn and mirror as an EXIF or TIFF orientation, 1 to 8, says."""
        if orientation not in range(2, 9):
            return self
        y, x = self.axes.index("Y"), self.axes.index("X")
        mirrored = {2: (x,), 3: (y, x), 4: (y,), 5: (), 6: (y,), 7: (y, x), 8: (x,)}[orientation]
        swapped = orientation >= 5

        def turn(array: NDArray[Any]) -> NDArray[Any]:
            array = np.flip(array, mirrored)
            return array.swapaxes(y, x) if swapped else array

        alpha = None if self.alpha is None else turn(self.alpha)
        turned = replace(self, values=turn(self.values), alpha=alpha)
        if not swapped:
            return turned
        spacing = {{"X": "Y", "Y": "X"}.get(axis, axis): d for axis, d in self.spacing.items()}
        return replace(turned, spacing=spacing, dpi=self.dpi and self.dpi[::-1])


@dataclass(frozen=True)
class Extent:
    """The size of an image as it is shown. ``planes`` counts slices and channels, not colours."""

    width: int
    height: int
    planes: int = 1

    @classmethod
    def of(cls, shape: Sequence[int], axes: str, orientation: int = 1) -> Extent:
        """That of stored samples, which an EXIF ``orientation`` may turn."""
        sides = dict(zip(axes, shape, strict=True))
        width, height = (sides.get(axis, 1) for axis in ("YX" if 5 <= orientation <= 8 else "XY"))
        colours = min(sides.get("S", 1), 4)
        return cls(width, height, math.prod(shape) // max(width * height * colours, 1))

    @property
    def pixels(self) -> int:
        """Over all planes."""
        return self.width * self.height * self.planes


@dataclass(frozen=True)
class Format:
    """A family of image files.

    Attributes:
        suffixes: Its lower-case extensions, which choose it for writing.
        recognises: Takes a path and its first bytes, and chooses the format for reading.
        read: Takes a path and, if only a preview is wanted, the least length of its longer side.
            A preview need hold only the slices that :func:`shown_part` names.
        write: Takes a path and an image that ``lacks`` has passed. ``None`` if it refuses all.
        lacks: Takes an extension and an image, and names what such a file could not hold of it.
        scales: Whether it stores a ``scaling``. Other formats get measured values.
        measure: Takes a path, and reads only its header.
    """

    suffixes: tuple[str, ...]
    recognises: Callable[[Path, bytes], bool]
    read: Callable[[Path, int | None], Image]
    write: Callable[[Path, Image], None] | None
    lacks: Callable[[str, Image], str | None] = lambda suffix, image: None
    scales: bool = False
    measure: Callable[[Path], Extent] | None = None


def starting(*signatures: bytes) -> Callable[[Path, bytes], bool]:
    """Recognise files by how they start."""
    return lambda path, start: start.startswith(signatures)


def lacks_as_picture(image: Image, *, bits: int, alpha: bool) -> str | None:
    """What a format of single grey or RGB pictures, of up to ``bits`` bits, could not hold."""
    dtype = image.values.dtype
    if image.axes not in ("YX", "YXS") or image.values.shape[2:] not in ((), (3,)):
        return f"data of shape {image.values.shape} with axes {image.axes}"
    if dtype.kind not in "bu" or 8 * dtype.itemsize > bits:
        return f"{dtype} values"
    return "transparency" if image.alpha is not None and not alpha else None


def shown_part(shape: Sequence[int], axes: str) -> tuple[slice, ...]:
    """What a picture shows of a stack: the middle slice, in its colours or first three channels."""
    kept = {"Y": slice(None), "X": slice(None), "S": slice(None)}
    if "S" not in axes:
        kept["C"] = slice(3)
    return tuple(kept.get(a, slice(n // 2, n // 2 + 1)) for a, n in zip(axes, shape, strict=True))


def check_size(samples: int, *, pixels: int = 0) -> None:
    """Refuse a file from its header, before it is decoded. ``pixels`` are those of one slice."""
    remedy = "Split it, or save it as Zarr or a tiled TIFF, which are denoised block by block"
    limits.check(pixels, limits.PIXELS, "pixels", remedy)
    limits.check(samples, limits.SAMPLES, "samples", remedy)
