""":func:`warmer.flow`."""

import numpy as np
from numpy.typing import ArrayLike

from warmer import progress
from warmer.analysis.flow import edges, fluid, matching, pyramid
from warmer.analysis.flow.frames import paired
from warmer.analysis.flow.result import Flow
from warmer.errors import WarmerError, check_choice, check_number

_BACKDROP_SIDE = 1000


def flow(
    first: ArrayLike, second: ArrayLike, *, model: str = "edges", lame_ratio: float | None = None
) -> Flow:
    """Find where each pixel of one image has gone in another.

    Args:
        first: ``(H, W)`` or ``(H, W, channels)``, in any units, with NaN for missing values.
        second: An image of the same size.
        model: ``"edges"`` for solid things, whose motion jumps at their outlines. ``"fluid"`` for
            clouds, particles and tissue, whose motion is smooth.
        lame_ratio: A fluid's λ/μ, in place of one chosen from the data. Near −2 the fluid squeezes
            and does not turn; from about 100 it turns and does not squeeze.

    Returns:
        An ``(H, W, 2)`` array of (dx, dy), with which ``first[y, x] ≈ second[y + dy, x + dx]``. It
        also has ``lame_ratio``, ``vorticity``, ``divergence`` and ``warp``.

    Example:
        >>> y, x = np.mgrid[:48, :64]
        >>> first, second = (np.sin((x - shift) / 4) * np.cos(y / 5) for shift in (0, 1.5))
        >>> round(float(flow(first, second)[24, 32, 0]), 1)
        1.5
    """
    check_model(model, lame_ratio)
    frames = paired(first, second)
    shape = frames[0].shape
    method = fluid if model == "fluid" else edges
    sizes = pyramid.shapes(shape, method.PYRAMID_RATIO)
    shrink = min(_BACKDROP_SIDE / max(shape), 1)
    small = max(round(shrink * shape[0]), 1), max(round(shrink * shape[1]), 1)
    backdrop = pyramid.resize(frames[0].values, small).mean(axis=0)

    if np.array_equal(frames[0].values, frames[1].values) or not all(
        np.ptp(frame.values, axis=(1, 2)).max() > 1e-2 for frame in frames
    ):
        vectors = np.zeros((2, *shape), np.float32)
        ratio = lame_ratio or 0.0
    else:
        start = matching.jump(frames[0], frames[1], sizes[-1])
        doubted = None if matching.share_a_pattern(*frames) else tuple(frames)
        levels = pyramid.levels(frames, sizes, method.PRESMOOTH)
        with progress.task("Finding the flow", sum(h * w for h, w in sizes)) as advance:
            if model == "fluid":
                vectors, ratio = fluid.estimate(levels, start, lame_ratio, advance)
            else:
                vectors = edges.estimate(levels, start, advance)
        if doubted and not matching.explains(vectors, *doubted):  # Noise is no feature.
            vectors[:], ratio = 0, lame_ratio or 0.0

    result = np.stack(list(vectors), axis=-1).view(Flow)
    result.model, result.backdrop = model, backdrop
    if model == "fluid":
        result.lame_ratio = float(ratio)
    return result


def check_model(model: str, lame_ratio: float | None) -> None:
    """Refuse an unknown model, or a ratio that does not suit it."""
    check_choice("flow model", model, ("edges", "fluid"))
    if lame_ratio is not None:
        if model != "fluid":
            raise WarmerError("The Lamé ratio describes a fluid. Give it with the model 'fluid'.")
        check_number("The Lamé ratio", lame_ratio, above=-2)
