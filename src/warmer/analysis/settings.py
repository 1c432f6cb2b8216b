"""A tuned filter, as plain numbers that can be stored and applied to other data."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from warmer.analysis.noise import Noise
from warmer.diffusion.aos import Diffusion
from warmer.errors import WarmerError, check_number

FORMAT = 1
_LINEAR = Diffusion("linear")


@dataclass(frozen=True)
class Filter:
    """The filter of one channel.

    Attributes:
        noise: The noise that it removes.
        flow: Its contrast is in standard deviations of the noise, and its lengths are in samples
            along the most finely sampled axis.
        taus: The size of each step. With none, the data are left alone.
        window: The width, in samples, over which the risk is averaged to stop each place at its
            own time. At 0, every place takes all the steps.
    """

    noise: Noise
    flow: Diffusion = _LINEAR
    taus: tuple[float, ...] = ()
    window: float = 0.0

    def __post_init__(self) -> None:
        for tau in self.taus:
            check_number("tau", tau, least=0)
        check_number("window", self.window, least=0)

    def describe(self) -> str:
        """What was found and done, in a line."""
        if not self.taus:
            return f"{self.noise if self.noise.std else 'no measurable noise'}; left unchanged"
        flow = f"{self.flow.diffusivity} diffusion"
        if self.flow.diffusivity != "linear":
            contrast = self.flow.contrast * self.noise.std
            flow += f", contrast {contrast:.3g}, presmoothing {self.flow.presmooth:g}"
        return f"{self.noise}; {flow}, {'up to ' * bool(self.window)}{len(self.taus)} steps"


@dataclass(frozen=True)
class Settings:
    """All that :func:`warmer.denoise` chose. Pass it as ``settings=`` to treat other data alike.

    Attributes:
        dimensions: The number of axes along which the data were filtered.
        channels: One filter for each index along the ``C`` axis, or one if there is none.
    """

    dimensions: int
    channels: tuple[Filter, ...]

    def to_dict(self) -> dict[str, object]:
        """The form that ``json.dump`` takes."""
        return {"format": FORMAT, **asdict(self)}

    @classmethod
    def of(cls, source: "Settings | Mapping[str, object] | Path | str") -> "Settings":
        """Take settings as they are, from :meth:`to_dict`'s form, or from a JSON file of it."""
        if isinstance(source, Settings):
            return source
        name = f" in {source}" if isinstance(source, Path | str) else ""
        try:
            stored = (
                json.loads(Path(source).read_bytes()) if isinstance(source, Path | str) else source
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
    def _parse(cls, stored: Any) -> "Settings":
        if not isinstance(stored, Mapping):
            raise TypeError(f"they are a {type(stored).__name__}")
        if stored["format"] > FORMAT:
            raise ValueError("a newer version of warmer wrote them")
        channels = tuple(
            Filter(
                Noise(
                    **channel["noise"] | {"mixing": tuple(map(tuple, channel["noise"]["mixing"]))}
                ),
                Diffusion(**channel["flow"]),
                tuple(channel["taus"]),
                channel["window"],
            )
            for channel in stored["channels"]
        )
        return cls(stored["dimensions"], channels)
