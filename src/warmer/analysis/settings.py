"""A tuned filter, as plain numbers that can be stored and applied to other data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from warmer.analysis.noise import Noise
from warmer.diffusion.aos import Diffusion
from warmer.diffusion.coherence import Coherence
from warmer.diffusion.learned import Learned
from warmer.diffusion.spectrum import Spectrum
from warmer.errors import WarmerError, check_number
from warmer.gp.warp import FluidWarp, Warp
from warmer.limits import parse_json

FORMAT = 1

Flow = Learned | Diffusion | Coherence | Warp | FluidWarp
"""Whatever has ``run(fields, grid, taus)``, and yields ever smoother fields of unit noise."""

FLOWS: dict[str, type[Flow]] = {
    "learned": Learned,
    "diffusion": Diffusion,
    "coherence": Coherence,
    "warp": Warp,
    "fluid-warp": FluidWarp,
}
METHODS = ("auto", *FLOWS)


@dataclass(frozen=True)
class Pass:
    """One method's run over the data.

    Attributes:
        flow: A contrast is in standard deviations of the noise, and lengths are in samples along
            the most finely sampled axis.
        taus: The size of each step.
        window: The width, in samples, over which the risk is averaged to stop each place at its
            own time. At 0, every place takes all the steps.
        share: Its weight in the result.
    """

    flow: Flow
    taus: tuple[float, ...]
    window: float = 0.0
    share: float = 1.0

    def __post_init__(self) -> None:
        for tau in self.taus:
            check_number("tau", tau, least=0)
        check_number("window", self.window, least=0)
        check_number("share", self.share, above=0)

    @property
    def method(self) -> str:
        """The name that ``method=`` has for its flow."""
        return next(name for name, kind in FLOWS.items() if isinstance(self.flow, kind))


@dataclass(frozen=True)
class Filter:
    """The filter of one channel: a weighted mean of passes, the largest share first.

    With no passes, the data are left alone.
    """

    noise: Noise
    passes: tuple[Pass, ...] = ()

    def describe(self) -> str:
        """What was found and done, in a line."""
        found = str(self.noise) if self.noise.std else "no measurable noise"
        return f"{found}; {' and '.join(map(self._describe, self.passes)) or 'left unchanged'}"

    def _describe(self, run: Pass) -> str:
        name, details = run.method, [f"{'up to ' * bool(run.window)}{len(run.taus)} steps"]
        if isinstance(flow := run.flow, Diffusion):
            name = f"{flow.diffusivity} diffusion"
            if flow.diffusivity != "linear":
                contrast = flow.contrast * self.noise.std
                details[:0] = f"contrast {contrast:.3g}", f"presmoothing {flow.presmooth:g}"
        elif isinstance(flow, Coherence):
            details[:0] = [f"scale {flow.scale:g}"]
        name = (
            "learned diffusion" if isinstance(flow, Learned) else f"{name} ({', '.join(details)})"
        )
        return f"{run.share:.0%} " * (run.share != 1) + name


@dataclass(frozen=True)
class Settings:
    """All that :func:`warmer.denoise` chose. Pass it as ``settings=`` to treat other data alike.

    Attributes:
        dimensions: The number of axes along which the data were filtered.
        channels: One filter for each index along the ``C`` axis, or one if there is none.
    """

    dimensions: int
    channels: tuple[Filter, ...]

    @property
    def noise(self) -> Noise:
        """The noise of the one channel, or the strength of each channel's."""
        first, *others = (channel.noise for channel in self.channels)
        return Noise.apart([noise.std for noise in (first, *others)]) if others else first

    def to_dict(self) -> dict[str, object]:
        """The form that ``json.dump`` takes."""
        channels = [
            {
                "noise": asdict(channel.noise),
                "passes": [{"method": run.method, **asdict(run)} for run in channel.passes],
            }
            for channel in self.channels
        ]
        return {"format": FORMAT, "dimensions": self.dimensions, "channels": channels}

    @classmethod
    def of(cls, source: Settings | Mapping[str, object] | Path | str) -> Settings:
        """Take settings as they are, from :meth:`to_dict`'s form, or from a JSON file of it."""
        if isinstance(source, Settings):
            return source
        name = f" in {source}" if isinstance(source, Path | str) else ""
        try:
            stored = (
                parse_json(Path(source).read_bytes()) if isinstance(source, Path | str) else source
            )
            return cls._parse(stored)
        except OSError as error:
            raise WarmerError(f"Cannot read {source}: {error.strerror}.") from error
        except (LookupError, TypeError, ValueError, WarmerError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise WarmerError(
                f"The settings{name} cannot be used: {cause}. "
                "Give those of one result, or what `warmer denoise --json` prints for one input."
            ) from error

    @classmethod
    def _parse(cls, stored: Any) -> Settings:
        if not isinstance(stored, Mapping):
            raise TypeError(f"they are a {type(stored).__name__}")
        if stored["format"] > FORMAT:
            raise ValueError("a newer version of warmer wrote them")
        channels = tuple(
            Filter(
                _parse_noise(**channel["noise"]), tuple(_parse_pass(**p) for p in channel["passes"])
            )
            for channel in stored["channels"]
        )
        return cls(stored["dimensions"], channels)


def _parse_noise(mixing: Any, spectra: Any, limits: Any, **rest: Any) -> Noise:
    shapes, (low, high) = tuple(Spectrum(**spectrum) for spectrum in spectra), limits
    return Noise(tuple(map(tuple, mixing)), spectra=shapes, limits=(low, high), **rest)


def _parse_pass(method: str, flow: Any, taus: Any, **rest: Any) -> Pass:
    return Pass(FLOWS[method](**flow), tuple(taus), **rest)
