"""What :func:`warmer.denoise` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import progress
from warmer.analysis import error_bars, filtering
from warmer.analysis.layout import Layout
from warmer.analysis.noise import Noise
from warmer.analysis.settings import Pass, Settings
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
        layout: The data and their geometry.
    """

    values: Floats = field(repr=False)
    settings: Settings
    layout: Layout = field(repr=False)
    _traces: tuple[Trace | None, ...] = field(repr=False)

    @staticmethod
    def of(layout: Layout, settings: Settings, traces: Sequence[Trace | None] = ()) -> Denoised:
        """Filter data with settings that fit them, whose tuning may have left ``traces``."""
        risks: list[list[Floats]] = [[] for _ in settings.channels]
        total = sum(frame.count for frames in layout.channels for frame in frames)
        with progress.task("Filtering", total) as advance:

            def make(channel: int, frame: Frame) -> Floats | None:
                filter = settings.channels[channel]
                if not filter.passes or not filter.noise.std:
                    return None
                filtered, risk = filtering.apply(filter, frame, layout.real, advance)
                risks[channel] += [] if risk is None else [risk]
                return filtered

            values = layout.fill(layout.data.astype(layout.real), make)

        # Local stopping has measured the risk on all the data, which beats the sample's.
        measured = tuple(
            Trace.of("sure", filter.passes[0].taus, np.mean(risk, 0).tolist()) if risk else trace
            for filter, risk, trace in zip_longest(settings.channels, risks, traces)
        )
        return Denoised(values, settings, layout, measured)

    @property
    def data(self) -> NDArray[Any]:
        """A copy of the data as they were given."""
        return self.layout.data

    @property
    def geometry(self) -> Geometry:
        """Their axes and spacing."""
        return self.layout.geometry

    @property
    def noise(self) -> Noise:
        """The noise that was found. Separate channels each have their own, in ``settings``."""
        return self.settings.noise

    @cached_property
    def traces(self) -> tuple[Trace, ...]:
        """The criterion over time, for each index along the ``C`` axis."""
        known = enumerate(zip(self._traces, self.settings.channels, strict=True))
        return tuple(trace or trace_of(filter, self._frames(c)) for c, (trace, filter) in known)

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

    def excerpt(self) -> Denoised:
        """As much of the result as is fit to draw, which for one in memory is all of it."""
        return self

    @property
    def deformation(self) -> Floats | None:
        """How far a warp moved each sample along each filtered axis, in samples, or ``None``.

        It is shaped ``(d, *data.shape)``, and the ends of every line stay in place.
        """
        return self._deformation

    @cached_property
    def _std(self) -> Floats:
        return error_bars.deviations(self.layout, self.settings)

    @cached_property
    def _deformation(self) -> Floats | None:
        layout, warps = self.layout, list(map(self._warp, range(len(self.settings.channels))))
        if not any(warps):
            return None
        moves = np.stack([layout.blank() for _ in layout.dimensions])
        for channel, (run, frames) in enumerate(zip(warps, layout.channels, strict=True)):
            for time, frame in enumerate(frames):
                if not frame.count:
                    continue
                noise = self.settings.channels[channel].noise
                lengths = filtering.stretch(run, noise, frame) if run else None
                for axis, move in enumerate(moves):
                    moved = np.zeros(1) if lengths is None else _displacement(lengths, frame, axis)
                    frame.put(moved, layout.pieces(move)[channel, time])
        return moves

    def _warp(self, channel: int) -> Pass | None:
        """A channel's deforming pass, which if it leads is stopped at the best common time."""
        passes = self.settings.channels[channel].passes
        run = next((run for run in passes if isinstance(run.flow, Deformation)), None)
        if run and run is passes[0] and (steps := self.traces[channel].best):
            return replace(run, taus=run.taus[:steps])
        return run

    def _frames(self, channel: int) -> list[Frame]:
        return self.layout.channels[channel]


def _displacement(stretches: Floats, frame: Frame, axis: int) -> Floats:
    """From the factors on the links to how far each sample moves along one axis."""
    stretch = stretches[axis]
    gaps = np.ones_like(stretch) if frame.grid.gaps is None else frame.grid.gaps[0]
    before, after = (np.cumsum(lengths, axis) - lengths for lengths in (gaps, gaps * stretch))
    moved: Floats = after * (before.take([-1], axis) / after.take([-1], axis).clip(1e-300)) - before
    return moved
