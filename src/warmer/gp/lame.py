"""The slow flow of a compressible fluid in a box with sliding walls.

Fields are shaped ``(d, batch, *grid)``, with at least two nodes along each axis. Nothing flows
through a wall, so component ``a`` is a sine series along axis ``a`` and a cosine series along the
others. Each wave then splits into a part along its direction, which *squeezes* the fluid, and a
part across it, which *shears* it. Lamé's operator resists them with ``λ + 2μ`` and with ``μ``.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from warmer.diffusion import Floats


class Waves:
    """The waves of a box.

    Attributes:
        squared: Each wave's squared wave number.
    """

    def __init__(self, grid: Sequence[int], real: np.dtype[np.floating], *, discrete: bool) -> None:
        """With ``discrete``, derivatives are differences between nodes, and otherwise exact."""
        angles = [(np.pi * np.arange(n) / (n - 1)).astype(real) for n in grid]
        numbers = [2 * np.sin(angle / 2) for angle in angles] if discrete else angles
        vectors = np.stack(np.meshgrid(*numbers, indexing="ij"))[:, None]
        self.squared: Floats = np.maximum((vectors**2).sum(axis=0), 1e-30)
        self._directions: Floats = vectors / np.sqrt(self.squared)
        # A wall's node has half a cell. Scaling by its root makes the transforms orthogonal.
        self._cell = np.ones(grid, real)
        for axis in range(len(grid)):
            np.moveaxis(self._cell, axis, 0)[[0, -1]] *= 0.5**0.5

    def of_force(self, force: Floats) -> Floats:
        """The spectrum of forces on the nodes. This is the transpose of :meth:`field`."""
        return _transform(force / self._cell)

    def field(self, spectrum: Floats) -> Floats:
        """The sum of the waves, at the nodes."""
        return _transform(spectrum) / self._cell

    def scale(self, spectrum: Floats, shear: Floats | float, squeeze: Floats | float) -> Floats:
        """Multiply the two parts of each wave by a factor each."""
        along = (self._directions * spectrum).sum(axis=0)
        scaled: Floats = shear * spectrum + (squeeze - shear) * along * self._directions
        return scaled


def velocity(force: Floats, lame_ratio: float) -> Floats:
    """Solve ``μΔv + (λ + μ)∇ div v = −F`` with ``μ = 1`` and ``λ = lame_ratio``."""
    waves = Waves(force.shape[2:], force.dtype, discrete=True)
    return waves.field(waves.scale(waves.of_force(force), 1, 1 / (lame_ratio + 2)) / waves.squared)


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
