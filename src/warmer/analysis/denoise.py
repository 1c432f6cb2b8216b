"""Denoising with nothing to tune."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from warmer.analysis.denoised import Denoised
from warmer.analysis.layout import Layout
from warmer.analysis.lazy import dask_array_of, denoise_lazily
from warmer.analysis.request import Request
from warmer.analysis.sampling import Source, select
from warmer.analysis.settings import METHODS as METHODS
from warmer.analysis.settings import Settings
from warmer.diffusion.geometry import Geometry, Spacing, as_numbers, axes_of
from warmer.errors import WarmerError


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
        data: Real numbers in any units. For a Dask array, only samples to tune on are computed, and
            the result holds Dask arrays.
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
    request = Request(method, criterion, noise, settings, lame_ratio)
    if (lazy := dask_array_of(data)) is not None:
        if x is not None:
            raise WarmerError("Samples at positions x must be sorted in memory. Call compute().")
        return denoise_lazily(lazy, request, axes, spacing)
    array = np.array(as_numbers(data))  # A copy, since error bars are found later.
    layout = Layout.of(array, Geometry.of(array.shape, axes_of(data, axes), spacing, x))
    source = Source(array.shape, layout.geometry, layout.real, partial(select, array))
    return Denoised.of(layout, *request.settle(source))
