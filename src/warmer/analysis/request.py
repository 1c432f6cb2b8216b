"""What a caller asks of a denoising, and the settings that it comes to on some data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warmer import progress
from warmer.analysis.criteria import CRITERIA
from warmer.analysis.noise import Noise
from warmer.analysis.noise.estimate import estimate_noise
from warmer.analysis.sampling import Source
from warmer.analysis.settings import METHODS, Filter, Settings
from warmer.analysis.tuning import Trace, tune
from warmer.diffusion.geometry import Frame
from warmer.errors import WarmerError, check_choice, check_number
from warmer.gp.warp import FluidWarp

_FEWEST_SAMPLES = 32  # With fewer, noise cannot be told from signal.


@dataclass(frozen=True, eq=False)
class Request:
    """The options of :func:`warmer.denoise`, checked against each other."""

    method: str = "auto"
    criterion: str | None = None
    noise: float | None = None
    settings: Settings | Mapping[str, object] | Path | str | None = None
    lame_ratio: float | None = None

    def __post_init__(self) -> None:
        method, criterion = self.method, self.criterion or "sure"
        check_choice("method", method, METHODS)
        check_choice("criterion", criterion, CRITERIA)
        if criterion == "evidence" and method not in ("auto", "diffusion"):
            raise WarmerError(f"The evidence is that of a diffusion. For {method}, use sure or cv.")
        if self.lame_ratio is not None:
            if method != "fluid-warp":
                raise WarmerError("lame_ratio describes a fluid. Give it with method='fluid-warp'.")
            FluidWarp(self.lame_ratio)
        if self.noise is not None:
            check_number("noise", self.noise, least=0)
        if self.settings is None:
            return
        if self.noise is not None:
            raise WarmerError(
                "The settings hold their own noise. Give noise or settings, not both."
            )
        if (method, criterion) != ("auto", "sure"):
            raise WarmerError("The settings hold their own method. Leave out method and criterion.")

    def settle(self, source: Source) -> tuple[Settings, tuple[Trace | None, ...]]:
        """The given settings or else tuned ones, with each channel's trace if tuning made one."""
        if 0 in source.shape:
            raise WarmerError(f"The data are empty: their shape is {source.shape}.")
        dimensions, channels = len(source.space), source.length("C")
        if self.settings is not None:
            settings = Settings.of(self.settings)
            _check_fit(settings, dimensions, channels, source.length("S"))
            return settings, (None,) * channels
        if dimensions == 1 and self.method in ("learned", "coherence"):
            raise WarmerError(
                f"The {self.method} method is for images and volumes. For a signal, use auto."
            )
        with progress.task("Tuning"):
            chosen = [self._choose(source.sample(channel)) for channel in range(channels)]
        filters, traces = zip(*chosen, strict=True)
        return Settings(dimensions, filters), traces

    def _choose(self, frames: Sequence[Frame]) -> tuple[Filter, Trace | None]:
        colours = len(frames[0].values)
        if not (frames := [frame for frame in frames if frame.count >= _FEWEST_SAMPLES]):
            return Filter(Noise.apart([self.noise or 0] * colours)), None
        noise = estimate_noise(frames, self.noise)
        if self.method == "coherence":  # Clean ridges have breaks too, and it needs a unit.
            least = 0.05 * float(np.nanstd(frames[0].values))
            noise = noise if noise.std >= least else Noise.apart([least] * colours)
        if not noise.std:
            return Filter(noise), None
        method = self.method if self.lame_ratio is None else FluidWarp(self.lame_ratio)
        return tune(frames, noise, method, self.criterion or "sure")


def _check_fit(settings: Settings, dimensions: int, channels: int, colours: int) -> None:
    counts = {
        "dimensions": (settings.dimensions, dimensions),
        "channels": (len(settings.channels), channels),
        "colours": (max((len(c.noise.mixing) for c in settings.channels), default=0), colours),
    }
    for name, (tuned, given) in counts.items():
        if tuned != given:
            raise WarmerError(
                f"The settings were tuned on data of another kind ({name}: {tuned} there, {given} "
                "here). Tune them on data like these."
            )
