"""Stein's unbiased risk estimate (SURE), from a filter's response to a small seeded nudge.

For noisy data ``y``, a filter's result ``u`` and a probe ``p`` that is distributed like the noise,

    risk = ‖y − u‖² + 2 pᵀ(u′ − u)/ε − ‖p‖²,     u′ the result for y + εp,

estimates the squared error against the clean data without seeing them. The twin ``u′`` must run the
whole nonlinear filter: with the diffusivity frozen, the estimate overfits.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.analysis.noise import Noise, clipping, intensity, mix
from warmer.diffusion import GRAIN, Floats
from warmer.diffusion.aos import Grid
from warmer.jit import kernel

# A smaller nudge is less biased, but a sharp diffusivity answers it erratically.
NUDGE = 0.25
_PILOT = 1.5  # The blur, in samples, that gives a first look at the intensity.
_SINGLE_PRECISION_RANGE = 10_000  # In standard deviations. Past it, float32 would blur the nudge.


@dataclass(frozen=True, eq=False)
class Twins:
    """A batch of data in units of their noise, followed by nudged copies.

    Attributes:
        fields: ``((1 + copies)·batch, components, *grid)``; components without noise are left out.
        grid: Where they lie.
        probes: ``(copies·batch, components, *grid)``.
        restore: The matrix that takes a change of components to a change of the data.
    """

    fields: Floats
    grid: Grid
    probes: Floats
    restore: NDArray[np.float64]

    @classmethod
    def of(
        cls, values: NDArray[Any], grid: Grid, noise: Noise, *, seed: int = 0, nudged: bool = True
    ) -> Twins:
        """Standardise ``(batch, colours, *grid)`` values that hold at least one known sample."""
        values = values.astype(np.float64)
        known = True if grid.known is None else grid.known
        centre = values.mean(axis=(0, *range(2, values.ndim)), keepdims=True, where=known)
        values -= centre
        if grid.known is not None:
            np.copyto(values, 0, where=~grid.known)
        # With the sign tied to the data, their negative meets the same probe.
        restore = noise.sources * math.copysign(1, values.flat[np.argmax(values.flat[:4096] != 0)])
        standard = mix(np.linalg.pinv(restore), values)
        wide = max(standard.max(), -standard.min()) > _SINGLE_PRECISION_RANGE
        real: type[np.floating] = np.float64 if wide else np.float32

        # The risk of a short signal is noisy mostly through its probe, so it gets several.
        copies = min(7, -(-(2**12) // values.size)) if nudged else 0
        fields: Floats = np.empty((1 + copies, *standard.shape), real)
        fields[0] = standard
        bits = np.random.default_rng(seed).bytes(-(-fields[1:].size // 8))
        signs = np.unpackbits(np.frombuffer(bits, np.uint8), count=fields[1:].size).view(np.int8)
        probes: Floats = (2 * signs - 1).astype(real).reshape(fields[1:].shape)
        for source, spectrum in enumerate(noise.source_spectra):
            probes[:, :, source] = spectrum.shape(probes[:, :, source])
        grid = replace(grid, spectra=noise.source_spectra)
        if noise.growth or noise.limits != (None, None):
            # Stein's identity wants the variance at the noisy value; a filter, at the true one.
            smoothed = np.nan_to_num(grid.smooth(values.astype(real), _PILOT)) + centre.astype(real)
            kept = clipping.variance_kept(smoothed, noise)
            probes *= np.sqrt(kept * noise.relative_variance(intensity(values) + intensity(centre)))
            # The noise of a few photons has a long tail, and a filter does best to expect more.
            kept *= 1 + 0.12 / (1 + noise.photons / 10)
            grid = replace(grid, variance=kept * noise.relative_variance(intensity(smoothed)))
        if grid.known is not None:
            probes *= grid.known
        np.multiply(probes, NUDGE, out=fields[1:])
        fields[1:] += fields[0]

        fields = fields.reshape(-1, *standard.shape[1:])
        return cls(
            fields, grid.repeated(1 + copies), probes.reshape(fields[len(values) :].shape), restore
        )

    @property
    def batch(self) -> int:
        """How many members of ``fields`` are the data themselves."""
        return len(self.fields) - len(self.probes)

    def risk(self, filtered: Floats, cell: int = 0) -> Floats:
        """The risk of a result for ``fields`` over that of the data left alone, in noise variances.

        Returns sums shaped ``(batch, components, *cells)``, over cubes of side ``cell`` samples, or
        over the whole grid.
        """
        _, components, *grid = self.fields.shape
        shape = np.array([1] * (3 - len(grid)) + grid)
        cell = cell or max(grid)
        sums = np.zeros((self.batch * components, *(-(-shape // cell))))
        arrays = (array.reshape(-1) for array in (self.fields, filtered, self.probes))
        data, result, probes = arrays
        parallel.split(
            lambda start, stop: _sum_risk(data, result, probes, shape, cell, sums, start, stop),
            len(sums) * sums.shape[1] * sums.shape[2],
            grain=4 * GRAIN // (grid[-1] * cell ** (len(grid) - 1)),
        )
        return sums.reshape(self.batch, components, *sums.shape[-len(grid) :])

    def amplified(self, fields: Floats, factor: float) -> Floats:
        """Fields like ours, with each twin's difference from its original multiplied."""
        copies = fields.reshape(-1, self.batch, *fields.shape[1:])
        scaled: Floats = copies[0] + factor * (copies - copies[0])
        return scaled.reshape(fields.shape)

    def variance(self, cell: int = 0) -> Floats:
        """The risk of the data left alone, summed as :meth:`risk` sums."""
        # A result whose twins lose their nudge, and which is otherwise the data, gains twice that.
        return self.risk(self.amplified(self.fields, 0), cell) / -2

    def total(self, sums: Floats, weights: Floats | float = 1.0) -> float:
        """Sums for each member and component as one sum in the data's squared units."""
        by_member = sums.reshape(*sums.shape[:2], -1).sum(axis=2) @ np.square(self.restore).sum(
            axis=0
        )
        return float((by_member * weights).sum())


@kernel
def _sum_risk(
    data: Floats,
    result: Floats,
    probes: Floats,
    shape: NDArray[np.int64],
    cell: int,
    sums: NDArray[np.float64],
    start: int,
    stop: int,
) -> None:
    depth, height, width = shape[0], shape[1], shape[2]
    size = data.size - probes.size
    copies = probes.size // size
    scale = data.dtype.type(2 / NUDGE / copies)
    line = np.empty(width, data.dtype)
    for row in range(start, stop):
        plane, k = divmod(row // sums.shape[2], sums.shape[1])
        i = row % sums.shape[2]
        for j in range(width):
            line[j] = 0
        for z in range(k * cell, min((k + 1) * cell, depth)):
            for y in range(i * cell, min((i + 1) * cell, height)):
                at = np.uint64(((plane * depth + z) * height + y) * width)
                for j in range(np.uint64(width)):
                    line[j] += (result[at + j] - data[at + j]) ** 2
                for copy in range(copies):
                    probe = at + np.uint64(copy * size)
                    twin = probe + np.uint64(size)
                    for j in range(np.uint64(width)):
                        change = (result[twin + j] - data[twin + j]) - (
                            result[at + j] - data[at + j]
                        )
                        line[j] += scale * probes[probe + j] * change
        for x in range(sums.shape[3]):
            total = 0.0
            for j in range(x * cell, min((x + 1) * cell, width)):
                total += line[np.uint64(j)]
            sums[plane, k, i, x] = total
