"""Denoising with nothing to tune."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from warmer import progress
from warmer.analysis import filtering
from warmer.analysis.denoised import Denoised, Trace
from warmer.analysis.noise import Noise
from warmer.analysis.noise_estimate import estimate_noise
from warmer.analysis.settings import Filter, Settings
from warmer.analysis.tuning import tune
from warmer.diffusion.geometry import Frame, Geometry, Spacing, as_numbers, float_type
from warmer.errors import WarmerError, check_choice, check_number

METHODS = ("auto", "diffusion")
CRITERIA = ("sure",)

_FEWEST_SAMPLES = 32  # With fewer, noise cannot be told from signal.


def denoise(
    data: ArrayLike,
    *,
    method: str = "auto",
    criterion: str | None = None,
    noise: float | None = None,
    settings: Settings | Mapping[str, object] | Path | str | None = None,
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
        method: ``diffusion``, which is also what ``auto`` chooses.
        criterion: What chooses the settings: ``sure``, Stein's unbiased risk estimate.
        noise: The standard deviation of the noise, where you know it.
        settings: An earlier result's ``settings``, or a JSON file of them, to repeat with no tuning.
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
    check_choice("method", method, METHODS)
    check_choice("criterion", criterion or "sure", CRITERIA)
    if noise is not None:
        check_number("noise", noise, least=0)
        if settings is not None:
            raise WarmerError(
                "The settings hold their own noise. Give noise or settings, not both."
            )
    array = as_numbers(data)
    if array.size == 0:
        raise WarmerError(f"The data are empty: their shape is {array.shape}.")
    geometry = Geometry.of(array.shape, axes, spacing, x)
    values = array.astype(float_type(array))

    # An axis of length 1 is no dimension to diffuse along.
    sources, targets = geometry.arrange(array), geometry.arrange(values)
    kept = [axis for axis, length in enumerate(sources.shape[3:]) if length > 1] or [0]
    single = tuple(axis for axis in range(3, sources.ndim) if axis - 3 not in kept)
    sources, targets = sources.squeeze(single), targets.squeeze(single)
    finest = min(geometry.spacing[axis] for axis in kept)
    relative = tuple(geometry.spacing[axis] / finest for axis in kept)
    in_samples = replace(
        geometry, spacing=relative, x=None if geometry.x is None else geometry.x / finest
    )
    channels = [[Frame.of(piece, in_samples) for piece in channel] for channel in sources]

    if settings is None:
        with progress.task("Tuning"):
            chosen = Settings(len(kept), tuple(_choose(frames, noise) for frames in channels))
    else:
        chosen = Settings.of(settings)
        _check_fit(chosen, len(kept), len(sources), sources.shape[2])

    traces = []
    total = sum(frame.count for frames in channels for frame in frames)
    with progress.task("Filtering", total) as advance:
        for filter, frames, outputs in zip(chosen.channels, channels, targets, strict=True):
            risks = []
            for frame, output in zip(frames, outputs, strict=True):
                if filter.taus and filter.noise.std and frame.count:
                    filtered, risk = filtering.apply(filter, frame, values.dtype.type, advance)
                    frame.put(filtered, output)
                    risks.append(risk)
            mean = np.mean(risks or [np.array([filter.noise.std**2])], axis=0)
            traces.append(Trace("sure", np.cumsum([0.0, *filter.taus])[: len(mean)], mean))
    return Denoised(values, chosen, tuple(traces), array, geometry)


def _choose(frames: Sequence[Frame], deviation: float | None) -> Filter:
    colours = len(frames[0].values)
    frames = [frame for frame in frames if frame.count >= _FEWEST_SAMPLES]
    noise = estimate_noise(frames, deviation) if frames else Noise.apart([deviation or 0] * colours)
    return tune(frames, noise) if frames and noise.std else Filter(noise)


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
