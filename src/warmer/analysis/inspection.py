"""Looks inside a denoising: the data at each time of the flow, and what each value is made of."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.analysis import filtering
from warmer.analysis.denoised import Denoised
from warmer.analysis.layout import Layout
from warmer.analysis.settings import Filter
from warmer.analysis.tiles import widened, within
from warmer.analysis.tuning import Trace
from warmer.analysis.twins import NUDGE, Twins
from warmer.axes import Region
from warmer.diffusion import Floats
from warmer.diffusion.aos import Diffusion
from warmer.diffusion.geometry import Frame, Geometry
from warmer.errors import WarmerError
from warmer.gp.smoother import Smoother

# By the number of dimensions: how many samples around a region are filtered along with it.
_MARGIN = {1: 4000, 2: 48, 3: 12}


@dataclass(frozen=True, eq=False)
class Weights:
    """How much each sample in ``region`` counts in one filtered value."""

    region: Region
    values: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Inspection:
    """One channel of a result at one time point.

    Arrays are ``(colours, *grid)``, and a signal's samples stand in order of position. Work on a
    region sees only a margin around it, so its cost does not grow with the data.
    """

    result: Denoised
    channel: int = 0
    time: int = 0

    @cached_property
    def order(self) -> NDArray[np.intp] | slice:
        """The index in the data of each place along the last axis."""
        x = self.result.geometry.x
        return slice(None) if x is None else np.argsort(x, kind="stable")

    def piece(self, array: NDArray[Any]) -> NDArray[Any]:
        """The part that is inspected, of any array that is shaped like the data."""
        return np.asarray(
            self.result.layout.pieces(array)[self.channel, self.time][..., self.order]
        )

    @cached_property
    def data(self) -> NDArray[Any]:
        return self.piece(self.result.data)

    @property
    def trace(self) -> Trace:
        return self.result.traces[self.channel]

    def after(self, steps: int | None, region: Region) -> Floats:
        """The result or, with ``steps``, the main method stopped there at every place alike."""
        if steps is None:
            return self.piece(self.result.values)[:, *region]
        filter, wide = self._cut_short(steps), self._widened(region)
        crop = self._crop(wide)
        values: Floats = crop.data.astype(real := self.result.values.dtype.type)
        if filter.passes:
            crop.fill(values, lambda _, frame: filtering.apply(filter, frame, real)[0])
        return values[:, *within(region, wide)]

    def weights(self, point: tuple[int, ...], steps: int | None = None) -> Weights:
        """The weights at a point after ``steps``, by default as many as the criterion likes best.

        For a diffusion they are a row of its smoother. For any other flow they are its response to
        a nudge at the point, which is that row as far as the flow is linear and symmetric.
        """
        shape = self.data.shape[1:]
        if len(point) != len(shape) or not all(
            0 <= i < n for i, n in zip(point, shape, strict=True)
        ):
            raise WarmerError(f"The point {point} lies outside data of shape {shape}.")
        spot = tuple(slice(index, index + 1) for index in point)
        if np.isnan(self.data[:, *spot]).any():
            raise WarmerError("The value there is missing, so it has no weights. Choose another.")
        filter = self._cut_short(self.trace.best if steps is None else steps)
        crop = self._crop(wide := self._widened(spot))
        impulse = np.zeros(crop.data.shape)
        impulse[:, *within(spot, wide)] = 1

        def respond(_: int, frame: Frame) -> Floats:
            own = impulse if frame.taken is None else impulse[:, frame.taken]
            diffusing = isinstance(filter.passes[0].flow, Diffusion)
            return (_smoother_row if diffusing else _response)(filter, frame, own)

        weights = crop.fill(np.zeros_like(impulse), respond) if filter.passes else impulse
        return Weights(wide, weights.mean(axis=0, dtype=np.float64))

    def _cut_short(self, steps: int) -> Filter:
        filter, taus = self.result.settings.channels[self.channel], np.diff(self.trace.times)
        if steps not in range(len(taus) + 1):
            raise WarmerError(f"There is no step {steps}. Choose 0 to {len(taus)}.")
        if steps == 0 or not filter.passes:
            return Filter(filter.noise)
        run = replace(filter.passes[0], taus=tuple(taus[:steps].tolist()), window=0.0, share=1.0)
        return Filter(filter.noise, (run,))

    def _widened(self, region: Region) -> Region:
        return widened(region, [_MARGIN[len(region)]] * len(region), self.data.shape[1:])

    def _crop(self, region: Region) -> Layout:
        whole = self.result.geometry
        spacing = tuple(whole.spacing[axis] for axis in self.result.layout.dimensions)
        x = None if whole.x is None else whole.x[self.order][region]
        return Layout(self.data[:, *region], Geometry("S" + "ZYX"[-len(region) :], spacing, x))


def extremes(values: NDArray[Any], most: int) -> NDArray[np.intp]:
    """Up to ``most`` indices that draw like all of a signal: each stretch's lowest and highest.

    >>> extremes(np.array([0, 5, 1, 1, 2, 2, -4, 3]), 4).tolist()
    [0, 1, 6, 7]
    """
    if len(values) <= most:
        return np.arange(len(values))
    width = math.ceil(2 * len(values) / most)
    padded = np.pad(values.astype(float), (0, -len(values) % width), constant_values=np.nan)
    stretches, starts = padded.reshape(-1, width), np.arange(0, len(values), width)
    lowest = np.nan_to_num(stretches, nan=np.inf).argmin(axis=1)
    highest = np.nan_to_num(stretches, nan=-np.inf).argmax(axis=1)
    return np.union1d(starts + lowest, starts + highest)


def _smoother_row(filter: Filter, frame: Frame, impulse: Floats) -> Floats:
    run = filter.passes[0]
    assert isinstance(run.flow, Diffusion)
    twins = Twins.of(frame.values[None], frame.grid, filter.noise, nudged=False)
    *_, (smoother, _) = Smoother.follow(run.flow, twins.fields, twins.grid, run.taus)
    row: Floats = smoother.apply(impulse[None].astype(twins.fields.dtype), transposed=True)[0]
    return row


def _response(filter: Filter, frame: Frame, impulse: Floats) -> Floats:
    size = NUDGE * filter.noise.std
    up, down = (
        filtering.apply(filter, replace(frame, values=frame.values + nudge), np.float64)[0]
        for nudge in (size * impulse, -size * impulse)
    )
    return (up - down) / (2 * size)
