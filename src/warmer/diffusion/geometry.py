"""Between a user's array, with its axes and spacing, and the fields that the kernels take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.axes import default_axes
from warmer.diffusion import Floats
from warmer.diffusion.aos import Grid
from warmer.errors import WarmerError, check_number

Spacing = float | Sequence[float] | None

_CLOSEST = 1e-6  # Samples at one position are this share of a typical gap apart.


def as_numbers(data: ArrayLike, what: str = "data") -> NDArray[Any]:
    """``data`` as an array of real numbers, in which masked entries are NaN."""
    try:
        array = np.asarray(data)
        if array.dtype == object:  # Lists and table columns, which may hold None or pandas' NA.
            gaps = data.isna() if hasattr(data, "isna") else False
            array = np.where(gaps, np.nan, array).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise WarmerError(f"The {what} must be an array of real numbers: {error}.") from error
    if array.dtype.kind not in "biuf":
        raise WarmerError(f"The {what} must be real numbers, not {array.dtype}.")
    if np.ma.is_masked(data):
        return np.where(np.ma.getmask(data), np.nan, array.astype(float_type(array)))
    return array


def float_type(array: NDArray[Any]) -> type[np.floating]:
    """float32 where it holds the array's type exactly, and float64 otherwise."""
    return np.float32 if np.can_cast(array.dtype, np.float32) else np.float64


def has_missing(array: NDArray[Any]) -> bool:
    """Whether any value is NaN. Infinite values are refused."""
    if array.dtype.kind != "f" or np.isfinite(array).all():
        return False
    if count := np.count_nonzero(np.isinf(array)):
        raise WarmerError(f"The data hold {count} infinite values. Set them to NaN to skip them.")
    return True


@dataclass(frozen=True, eq=False)
class Geometry:
    """What each axis of an array means, and where its samples lie.

    Attributes:
        axes: A letter for each axis of the array.
        spacing: The distance between neighbours along each spatial axis, in the array's order.
        x: Positions of uneven samples in 1-D, in the array's order.
    """

    axes: str
    spacing: tuple[float, ...]
    x: NDArray[np.float64] | None = None

    @classmethod
    def of(
        cls, shape: tuple[int, ...], axes: str | None, spacing: Spacing, x: ArrayLike | None
    ) -> Geometry:
        """Check what a caller said about an array, and fill in the rest."""
        axes = _checked_axes(shape, axes)
        spatial = [i for i, axis in enumerate(axes) if axis in "ZYX"]
        if x is not None:
            if len(spatial) != 1 or spacing is not None:
                raise WarmerError("x is for one-dimensional data, and takes the place of spacing.")
            x = as_positions(x, shape[spatial[0]])
            gaps = np.diff(np.unique(x))
            return cls(axes, (float(np.median(gaps)) if gaps.size else 1.0,), x)
        distances = np.atleast_1d(1.0 if spacing is None else spacing).tolist()
        if len(distances) not in (1, len(spatial)):
            names = ", ".join(axes[i] for i in spatial)
            raise WarmerError(f"spacing has {len(distances)} values. Give one, or one for {names}.")
        for distance in distances:
            check_number("spacing", distance, above=0)
        return cls(axes, tuple(map(float, distances * (len(spatial) // len(distances)))))

    def filtered_axes(self, shape: Sequence[int]) -> list[int]:
        """The axes of an array that are filtered along: the spatial ones that are longer than 1."""
        spatial = [axis for axis, letter in enumerate(self.axes) if letter in "ZYX"]
        return [axis for axis in spatial if shape[axis] > 1] or spatial[:1]

    def arrange(self, array: NDArray[Any]) -> NDArray[Any]:
        """A view of ``array`` shaped ``(C, T, S, *grid)``, with 1 for an axis that it lacks."""
        lacking = [letter for letter in "CTS" if letter not in self.axes]
        axes = "".join(lacking) + self.axes
        order = [*map(axes.index, "CTS"), *(i for i, axis in enumerate(axes) if axis in "ZYX")]
        return array[(None,) * len(lacking)].transpose(order)


@dataclass(frozen=True, eq=False)
class Frame:
    """One piece of data that is filtered as a whole, ``(channels, *grid)``, ready for the kernels.

    A sample that lacks any channel is missing. In 1-D, missing samples are left out and the rest
    sorted, so that diffusion bridges a gap. In 2-D and 3-D it flows around them.

    Attributes:
        values: ``(channels, *grid)``, in any type.
        grid: Where they lie.
        taken: In 1-D, the index that each value had in the data, unless that is its own.
    """

    values: NDArray[Any]
    grid: Grid
    taken: NDArray[np.intp] | None = None

    @classmethod
    def of(cls, values: NDArray[Any], geometry: Geometry) -> Frame:
        """Take one ``(S, *grid)`` piece of :meth:`Geometry.arrange`."""
        known = ~np.isnan(values).any(axis=0) if has_missing(values) else None
        if values.ndim > 2 or (known is None and geometry.x is None):
            mask = None if known is None else np.ascontiguousarray(known)[None, None]
            return cls(values, Grid(geometry.spacing, known=mask))
        x = np.arange(values.shape[1]) if geometry.x is None else geometry.x / geometry.spacing[0]
        taken = np.argsort(x, kind="stable")
        taken = taken if known is None else taken[known[taken]]
        gaps = np.maximum(np.diff(x[taken], append=x[taken[-1:]] + 1), _CLOSEST)
        return cls(values[:, taken], Grid(geometry.spacing, gaps=gaps[None]), taken)

    @property
    def count(self) -> int:
        """How many samples are known."""
        known = self.grid.known
        return math.prod(self.values.shape[1:]) if known is None else int(np.count_nonzero(known))

    def fields(self, real: type[np.floating]) -> Floats:
        """The values as a batch of one, which may share their memory."""
        fields = np.ascontiguousarray(self.values[None], real)
        return fields if self.grid.known is None else np.where(self.grid.known, fields, real(0))

    def put(self, values: Floats, target: NDArray[Any]) -> None:
        """Write filtered ``values`` to the known samples of ``target``, shaped like the data."""
        if self.taken is not None:
            target[:, self.taken] = values
        else:
            np.copyto(target, values, where=True if self.grid.known is None else self.grid.known[0])


def _checked_axes(shape: tuple[int, ...], axes: str | None) -> str:
    axes = default_axes(shape) if axes is None else str(axes).upper()
    if axes is None:
        raise WarmerError(
            f"Data of shape {shape} are not a signal, an image or a volume. "
            "Name their axes, such as axes='TZYX'."
        )
    if len(axes) != len(shape) or len(set(axes) & set("TCZYXS")) != len(axes):
        raise WarmerError(
            f"The axes {axes!r} do not fit data of shape {shape}. Give each axis its own letter: "
            "Z, Y, X for space, S for colour, C for separate channels, T for time points."
        )
    if not set(axes) & set("ZYX"):
        raise WarmerError(f"The axes {axes!r} leave nothing to filter along. Name one X, Y or Z.")
    return axes


def as_positions(x: ArrayLike, length: int) -> NDArray[np.float64]:
    """``length`` finite positions. Dates and durations become seconds."""
    x = np.asarray(x)
    if x.dtype == object and x.size and not isinstance(x.flat[0], Real):
        x = np.array([_as_date(moment) for moment in x.flat]).reshape(x.shape)
    if x.dtype.kind in "mM":
        x = (x - np.zeros((), x.dtype)).astype("m8[us]") / np.timedelta64(1, "s")
    positions = as_numbers(x, "positions x").astype(np.float64)
    if positions.shape != (length,):
        raise WarmerError(f"x has shape {positions.shape}, but there are {length} samples.")
    if not np.isfinite(positions).all():
        first = np.flatnonzero(~np.isfinite(positions))[0]
        raise WarmerError(f"x[{first}] is {positions[first]}. Every sample needs a position.")
    return positions


def _as_date(moment: Any) -> Any:
    """Python's and pandas' dates as NumPy's, in UTC if they have a zone."""
    moment = getattr(moment, "start_time", moment)
    if isinstance(moment, datetime) and moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return np.datetime64(moment, "us") if isinstance(moment, date) else moment


def axes_of(data: object, axes: str | None) -> str | None:
    """The columns of a data frame are separate signals, and not an image."""
    return "XC" if axes is None and hasattr(data, "columns") else axes
