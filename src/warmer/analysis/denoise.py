"""Denoising with nothing to tune."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer import progress
from warmer.analysis import filtering
from warmer.analysis.criteria import CRITERIA
from warmer.analysis.denoised import Denoised
from warmer.analysis.layout import Layout
from warmer.analysis.noise import Noise
from warmer.analysis.noise.estimate import estimate_noise
from warmer.analysis.settings import FLOWS, Filter, Flow, Settings
from warmer.analysis.tuning import Trace, tune
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame, Geometry, Spacing, as_numbers, axes_of, float_type
from warmer.errors import WarmerError, check_choice, check_number
from warmer.gp.warp import FluidWarp

METHODS = ("auto", *FLOWS)

_FEWEST_SAMPLES = 32  # With fewer, noise cannot be told from signal.


def denoise(
    data: ArrayLike,
    *,
    method: str = "auto",
    criterion: str | None = None,
    noise: float | None = None,
    settings: Settings | Mapping[str, object] | Path | str | None = None,
    lame_ratio: float | None = None,
    axes: str | None = None,
    spacing: Spacing = None,
    x: ArrayLike | None = None,
) -> Denoised:
    """Remove noise from a signal, image or volume, and keep its edges.

    The noise is measured, and the filter is chosen that has the least estimated error. Units do not
    matter: ``denoise(a·y + b)`` is ``a·denoise(y) + b``. The mean is kept, NaN is missing and stays
    NaN, and constant or tiny data come back unchanged.

    Args:
        data: Real numbers in any units.
        method: ``learned``, diffusion with learned filters, for images and volumes; ``diffusion``;
            ``coherence``, which closes broken ridges; ``warp`` or ``fluid-warp``, regression on
            deformed inputs, for data that are flat between jumps; or ``auto``, which takes the one
            with the least estimated error, or a mean of two, and may leave a clean image alone.
        criterion: What chooses the settings: ``sure``, Stein's unbiased risk estimate and the
            default; ``cv``, cross-validation; ``evidence``, for diffusion only; or
            ``decorrelation``, which chooses only the stopping time.
        noise: The standard deviation of the noise, where you know it.
        settings: An earlier result's ``settings``, or their JSON file, to repeat with no tuning.
        lame_ratio: For ``fluid-warp``, λ/μ of the fluid, in place of one chosen from the data.
        axes: A letter for each axis, as for :func:`warmer.diffuse`. Each ``C`` gets its own
            filter, which serves all its ``T``.
        spacing: The distance between samples along each spatial axis.
        x: Uneven positions of one-dimensional data, in any order.

    Example:
        >>> clean = np.repeat([0.0, 3.0, 1.0], 300)
        >>> result = denoise(clean + np.random.default_rng(0).normal(0, 0.5, 900))
        >>> round(result.noise.std, 1), bool(np.std(result.values - clean) < 0.1)
        (0.5, True)
    """
    criterion = criterion or "sure"
    wanted = _checked_method(method, criterion, lame_ratio)
    if noise is not None:
        check_number("noise", noise, least=0)
        if settings is not None:
            raise WarmerError(
                "The settings hold their own noise. Give noise or settings, not both."
            )
    if settings is not None and (method, criterion) != ("auto", "sure"):
        raise WarmerError("The settings hold their own method. Leave out method and criterion.")
    array = np.array(as_numbers(data))  # A copy, since error bars are found later.
    if array.size == 0:
        raise WarmerError(f"The data are empty: their shape is {array.shape}.")
    _check_range(array)
    layout = Layout(array, Geometry.of(array.shape, axes_of(data, axes), spacing, x))
    channels = layout.channels

    if settings is None:
        _check_dimensions(method, len(layout.dimensions))
        with progress.task("Tuning"):
            filters, traces = zip(
                *(_choose(c, noise, wanted, criterion) for c in channels), strict=True
            )
        chosen = Settings(len(layout.dimensions), filters)
    else:
        chosen = Settings.of(settings)
        _check_fit(chosen, len(layout.dimensions), len(channels), len(channels[0][0].values))
        traces = (None,) * len(channels)

    real = float_type(array)
    risks: list[list[Floats]] = [[] for _ in channels]
    total = sum(frame.count for frames in channels for frame in frames)
    with progress.task("Filtering", total) as advance:

        def make(channel: int, frame: Frame) -> Floats | None:
            filter = chosen.channels[channel]
            if not filter.passes or not filter.noise.std:
                return None
            filtered, risk = filtering.apply(filter, frame, real, advance)
            risks[channel] += [] if risk is None else [risk]
            return filtered

        values = layout.fill(array.astype(real), make)

    # Local stopping has measured the risk on all the data, which beats the sample's.
    traces = tuple(
        Trace.of("sure", filter.passes[0].taus, np.mean(risk, axis=0).tolist()) if risk else trace
        for filter, risk, trace in zip(chosen.channels, risks, traces, strict=True)
    )
    return Denoised(values, chosen, array, layout.geometry, traces)


def _checked_method(method: str, criterion: str, lame_ratio: float | None) -> str | Flow:
    check_choice("method", method, METHODS)
    check_choice("criterion", criterion, CRITERIA)
    if criterion == "evidence" and method not in ("auto", "diffusion"):
        raise WarmerError(f"The evidence is that of a diffusion. For {method}, use sure or cv.")
    if lame_ratio is None:
        return method
    if method != "fluid-warp":
        raise WarmerError("lame_ratio describes a fluid. Give it with method='fluid-warp'.")
    return FluidWarp(lame_ratio)


def _check_range(array: NDArray[Any]) -> None:
    """A float near its type's limit marks a gap. Beside it, all else would round to nothing."""
    if array.dtype.kind != "f":
        return
    extreme = float(max(np.fmax.reduce(array, None), np.fmin.reduce(array, None), key=abs))
    if 1e30 < abs(extreme) < np.inf and (np.abs(array[array != 0]) < 1e-15 * abs(extreme)).any():
        raise WarmerError(
            f"The data hold {extreme:g}, which looks like a mark for no data. Set it to NaN."
        )


def _check_dimensions(method: str, dimensions: int) -> None:
    if dimensions == 1 and method in ("learned", "coherence"):
        raise WarmerError(f"The {method} method is for images and volumes. For a signal, use auto.")


def _choose(
    frames: Sequence[Frame], deviation: float | None, method: str | Flow, criterion: str
) -> tuple[Filter, Trace | None]:
    colours = len(frames[0].values)
    frames = [frame for frame in frames if frame.count >= _FEWEST_SAMPLES]
    noise = estimate_noise(frames, deviation) if frames else Noise.apart([deviation or 0] * colours)
    if method == "coherence" and frames:  # Clean ridges have breaks too, and it needs a unit.
        least = 0.05 * float(np.nanstd(frames[0].values))
        noise = noise if noise.std >= least else Noise.apart([least] * colours)
    if frames and noise.std:
        return tune(frames, noise, method, criterion)
    return Filter(noise), None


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
