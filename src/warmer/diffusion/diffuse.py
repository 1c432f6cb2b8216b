"""Nonlinear diffusion with settings that the caller chooses."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from warmer.diffusion import Floats
from warmer.diffusion.aos import Diffusion, last
from warmer.diffusion.geometry import Frame, Geometry, Spacing, as_numbers, axes_of, float_type
from warmer.errors import WarmerError, check_number


def diffuse(
    data: ArrayLike,
    *,
    contrast: float | None = None,
    presmooth: float = 0.0,
    tau: float | Sequence[float] = 1.0,
    steps: int | None = None,
    sharpness: float = 2.0,
    diffusivity: str = "weickert",
    isotropic: bool = True,
    axes: str | None = None,
    spacing: Spacing = None,
    x: ArrayLike | None = None,
) -> Floats:
    """Smooth a signal, image or volume, less where it has edges.

    Solves ``∂u/∂t = ∇·(g(‖∇u_σ‖) ∇u)`` with reflecting boundaries by additive operator splitting.
    For any step size the mean is kept and no new extreme appears. NaN is missing, and stays NaN.
    :func:`warmer.denoise` chooses all these settings for you.

    Args:
        data: Real numbers in any units.
        contrast: λ, the gradient past which edges are kept, in the data's units per unit of length.
        presmooth: The standard deviation of the Gaussian that gradients are measured through.
        tau: τ, the size of every step or of each, in squared units of length.
        steps: m, the number of steps: by default one for each ``tau``.
        sharpness: s, how abruptly the ``weickert`` diffusivity falls.
        diffusivity: ``weickert``, ``1 − exp(−c(λ/‖∇u‖)ˢ)``; ``perona-malik``, ``1/(1 + ‖∇u‖²/λ²)``;
            ``charbonnier``, its square root; or ``linear``, 1, which needs no contrast.
        isotropic: If false, each axis heeds only its own derivative, and so smooths along edges.
        axes: A letter for each axis. Diffusion runs along ``Z``, ``Y`` and ``X``; ``S`` is colour,
            filtered together; ``C`` and ``T`` are filtered apart.
        spacing: The distance between samples, for all spatial axes or for each.
        x: Uneven positions of one-dimensional data, in any order.

    Returns:
        An array like ``data``: float32 if that holds its type exactly, and otherwise float64.

    Example:
        >>> diffuse([0.0, 0.2, 0.1, 5.0, 5.2, 5.1], contrast=0.05, tau=3, steps=2).round(1)
        array([0.1, 0.1, 0.1, 5.1, 5.1, 5.1])
    """
    array = as_numbers(data)
    geometry = Geometry.of(array.shape, axes_of(data, axes), spacing, x)
    diffusion = flow_of(diffusivity, contrast, presmooth, sharpness, isotropic)
    taus = step_sizes(tau, steps)
    real = float_type(array)
    result = array.astype(real, order="C")
    pieces = geometry.arrange(result)
    for index in np.ndindex(pieces.shape[:2]):
        frame = Frame.of(pieces[index], geometry)
        if frame.values.size and taus:
            fields = frame.fields(real)
            frame.put(last(diffusion.run(fields, frame.grid, taus), fields)[0], pieces[index])
    return result


def flow_of(
    diffusivity: str, contrast: float | None, presmooth: float, sharpness: float, isotropic: bool
) -> Diffusion:
    """The flow that a caller's settings describe."""
    diffusion = Diffusion(
        diffusivity, 1.0 if contrast is None else contrast, presmooth, sharpness, isotropic
    )
    if contrast is None and diffusivity != "linear":
        raise WarmerError("Give a contrast, or call denoise(), which chooses one from the data.")
    return diffusion


def step_sizes(tau: float | Sequence[float], steps: int | None) -> list[float]:
    """One size for each step, from one size and a count or from all sizes."""
    taus: list[float] = np.atleast_1d(tau).tolist()
    for size in taus:
        check_number("tau", size, least=0)
    if steps is None:
        return taus
    if not isinstance(steps, Integral) or steps < 0:
        raise WarmerError(f"steps is {steps!r}. It must be a whole number of 0 or more.")
    if len(taus) not in (1, steps):
        raise WarmerError(
            f"tau has {len(taus)} sizes for {steps} steps. Give one, or one for each."
        )
    return taus if len(taus) == steps else taus * steps
