"""What :func:`warmer.denoise` returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import progress
from warmer.analysis import error_bars, filtering
from warmer.analysis.layout import Layout
from warmer.analysis.noise import Noise
from warmer.analysis.settings import Settings
from warmer.analysis.tuning import Trace, trace_of
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame, Geometry
from warmer.gp.uncertain import Uncertain
from warmer.gp.warp import Deformation


@dataclass(frozen=True, eq=False)
class Denoised(Uncertain):
    """Denoised data, and how they came about. ``np.asarray`` gives the values.

    Attributes:
        values: The result, shaped like the data and in their units.
        settings: The tuned filter, which ``denoise(other, settings=...)`` repeats.
        data: A copy of the data as they were given.
        geometry: Their axes and spacing.
    """

    values: Floats = field(repr=False)
    settings: Settings
    data: NDArray[Any] = field(repr=False)
    geometry: Geometry = field(repr=False)
    _traces: tuple[Trace | None, ...] = field(repr=False)

    @property
    def noise(self) -> Noise:
        """The noise that was found. Separate channels each have their own, in ``settings``."""
        first, *others = (channel.noise for channel in self.settings.channels)
        return Noise.apart([noise.std for noise in (first, *others)]) if others else first

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.data, self.geometry)

    @cached_property
    def traces(self) -> tuple[Trace, ...]:
        """The criterion over time, for each index along the ``C`` axis."""
        known = zip(self._traces, self.settings.channels, self._layout.channels, strict=True)
        return tuple(trace or trace_of(filter, frames) for trace, filter, frames in known)

    @property
    def trace(self) -> Trace:
        """The criterion over time, for the first channel."""
        return self.traces[0]

    @property
    def method(self) -> str | None:
        """The method with the largest share in the first channel, unless it was left alone."""
        return next((run.method for run in self.settings.channels[0].passes), None)

    def std(self) -> Floats:
        """The standard deviation of each value's error. The first call reruns the filter."""
        return self._std.copy()

    @property
    def has_std(self) -> bool:
        """Whether the error bars have been computed, and so cost nothing more."""
        return "_std" in vars(self)

    @cached_property
    def _std(self) -> Floats:
        layout, real = self._layout, self.values.dtype.type
        with progress.task("Finding error bars", self.data.size) as advance:

            def make(channel: int, frame: Frame) -> Floats:
                return error_bars.deviation(self.settings.channels[channel], frame, real, advance)

            return layout.fill(layout.blank(real), make)

    @cached_property
    def deformation(self) -> Floats | None:
        """How far a warp moved each sample along each filtered axis, in samples, or ``None``.

        It is shaped ``(d, *data.shape)``, and the ends of every line stay in place.
        """
        layout, real = self._layout, self.values.dtype.type
        warps = [
            next((run for run in channel.passes if isinstance(run.flow, Deformation)), None)
            for channel in self.settings.channels
        ]
        if not any(warps):
            return None

        def make(axis: int, channel: int, frame: Frame) -> Floats:
            if (run := warps[channel]) is None:
                return np.zeros(frame.values.shape)
            if run is self.settings.channels[channel].passes[0] and self.traces[channel].best:
                run = replace(run, taus=run.taus[: self.traces[channel].best])
            lengths = filtering.stretch(run, self.settings.channels[channel].noise, frame)[axis]
            return np.broadcast_to(_displacement(lengths, frame, axis), frame.values.shape)

        return np.stack(
            [
                layout.fill(layout.blank(real), partial(make, axis))
                for axis in range(len(layout.dimensions))
            ]
        )


def _displacement(stretch: Floats, frame: Frame, axis: int) -> Floats:
    """From the factors on the links along one axis to how far each sample moves."""
    gaps = np.ones_like(stretch) if frame.grid.gaps is None else frame.grid.gaps[0]
    before, after = (np.cumsum(lengths, axis) - lengths for lengths in (gaps, gaps * stretch))
    moved: Floats = after * (before.take([-1], axis) / after.take([-1], axis).clip(1e-300)) - before
    return moved
