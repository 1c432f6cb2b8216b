"""The slow flow of a compressible fluid in a box with sliding walls."""

import numpy as np
from scipy import fft

from warmer.diffusion import Floats


def velocity(force: Floats, lame_ratio: float) -> Floats:
    """Solve ``μΔv + (λ + μ)∇ div v = −F`` with ``μ = 1`` and ``λ = lame_ratio``.

    Both are shaped ``(d, batch, *grid)``, with at least two nodes along each axis. Nothing flows
    through a wall, so component ``a`` is a sine series along axis ``a`` and a cosine series along
    the others, and in those the operator is a d × d matrix for each wave.
    """
    dimensions, _, *grid = force.shape
    waves = np.meshgrid(
        *(2 * np.sin(np.pi / 2 * np.arange(n) / (n - 1)).astype(force.dtype) for n in grid),
        indexing="ij",
        sparse=True,
    )
    squared = np.maximum(sum(wave**2 for wave in waves), 1e-30)
    # A wall's node has half a cell. Scaling by the root of that makes the transforms orthogonal.
    cell = np.ones(grid, force.dtype)
    for axis in range(dimensions):
        np.moveaxis(cell, axis, 0)[[0, -1]] *= 0.5**0.5

    spectrum = _transform(force / cell)
    along = sum(wave * part for wave, part in zip(waves, spectrum, strict=True)) / squared
    for wave, part in zip(waves, spectrum, strict=True):
        part -= (lame_ratio + 1) / (lame_ratio + 2) * wave * along
    return _transform(spectrum / squared) / cell


def _transform(components: Floats) -> Floats:
    """To waves or back: the transform is its own inverse."""
    out = np.zeros_like(components)
    for axis, (component, result) in enumerate(zip(components, out, strict=True), 1):
        inner = (slice(None),) * axis + (slice(1, -1),)
        others = [other for other in range(1, component.ndim) if other != axis]
        if component[inner].size:  # With two nodes, both are walls.
            sines = fft.dst(component[inner], 1, axis=axis, norm="ortho")
            result[inner] = fft.dctn(sines, 1, axes=others, norm="ortho")
    return out
