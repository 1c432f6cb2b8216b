"""One step of nonlinear diffusion by additive operator splitting: Eqs. 1 to 5."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats
from warmer.diffusion.blur import blur
from warmer.diffusion.diffusivity import DIFFUSIVITIES, conduct
from warmer.diffusion.lines import solve
from warmer.diffusion.spectrum import Spectrum
from warmer.errors import check_choice, check_number


@dataclass(frozen=True, eq=False)
class Grid:
    """Where the samples of some fields lie, and how far each can be trusted.

    Attributes:
        spacing: The typical distance between neighbours, for each grid axis.
        gaps: For uneven samples in 1-D, each link's length over that distance, shaped like links.
        known: Shaped ``(batch, 1, *grid)``, false where a sample is missing and stored as zero.
        variance: Shaped like ``known``, the noise's variance where it is not 1.
        spectra: The noise's spectrum in each channel, where it is not white.

    A batch axis of length 1 stands for all members.
    """

    spacing: tuple[float, ...]
    gaps: Floats | None = None
    known: NDArray[np.bool_] | None = None
    variance: Floats | None = None
    spectra: tuple[Spectrum, ...] = ()

    def smooth(
        self, fields: Floats, deviation: float, buffers: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """Average known neighbours under a Gaussian. Missing samples come back as NaN.

        The result may be ``fields`` itself, or the first of the ``buffers``, as in :func:`blur`.
        """
        if self.gaps is not None and deviation > 0:
            # Two implicit steps have the Gaussian's variance, and follow the gaps.
            links = self.fit(np.ones((len(fields), fields.shape[-1]), fields.dtype))
            links[:, -1] = 0
            for _ in range(2):
                fields = step(fields, lambda _: links, self, deviation**2 / 4)
            return fields
        deviations = [deviation / distance for distance in self.spacing]
        if self.known is None:
            return blur(fields, deviations, buffers)
        coverage = np.where(self.known, blur(self.known.astype(fields.dtype), deviations), np.nan)
        smoothed: Floats = blur(fields * self.known, deviations) / coverage
        return smoothed

    def repeated(self, times: int) -> Grid:
        """The grid of several copies of the batch, one after another."""

        def repeat(array: Any) -> Any:
            return array if array is None or len(array) == 1 else np.concatenate([array] * times)

        return Grid(
            self.spacing, repeat(self.gaps), repeat(self.known), repeat(self.variance), self.spectra
        )

    def fit(self, links: Floats) -> Floats:
        """Let long links conduct less, as Brownian motion's precision falls with the gap."""
        if self.gaps is not None:
            links /= self.gaps
        return links


@dataclass(frozen=True)
class Diffusion:
    """What decides the flow, apart from time. See :func:`warmer.diffuse` for each setting."""

    diffusivity: str = "weickert"
    contrast: float = 1.0
    presmooth: float = 0.0
    sharpness: float = 2.0
    isotropic: bool = True

    def __post_init__(self) -> None:
        check_choice("diffusivity", self.diffusivity, DIFFUSIVITIES)
        check_number("contrast", self.contrast, above=0)
        check_number("presmooth", self.presmooth, least=0)
        check_number("sharpness", self.sharpness, above=1)

    def guide(
        self, fields: Floats, grid: Grid, buffers: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """The presmoothed fields of Eq. 1, whose gradient sets the links."""
        return grid.smooth(fields, 0 if self.diffusivity == "linear" else self.presmooth, buffers)

    def links(self, guide: Floats, grid: Grid, axis: int, out: Floats | None = None) -> Floats:
        """The conductances along one grid axis: the off-diagonal of ``A_l(u)``, in samples."""
        contrasts = [self.contrast * distance for distance in grid.spacing]
        # A rise over a long gap is a gentle slope. Over a short one it is mostly noise, and counts
        # as over a typical gap, or close samples would never be averaged.
        runs = None if grid.gaps is None else np.maximum(grid.gaps, 1)
        law = self.diffusivity, self.sharpness
        return grid.fit(
            conduct(guide, axis, contrasts, *law, isotropic=self.isotropic, runs=runs, out=out)
        )

    def run(self, fields: Floats, grid: Grid, taus: Iterable[float]) -> Iterator[Floats]:
        """Yield the fields after each step. A yielded array is overwritten two steps later.

        Buffers are reused because fresh memory costs a third as much as the arithmetic.
        """
        guide, *outs = (np.empty_like(fields, order="C") for _ in range(3))
        links = np.empty_like(fields[:, 0], order="C")
        for tau, out in zip(taus, cycle(outs)):
            smoothed = self.guide(fields, grid, (guide, out))
            fields = step(fields, partial(self.links, smoothed, grid, out=links), grid, tau, out)
            yield fields


def step(
    fields: Floats,
    links: Callable[[int], Floats],
    grid: Grid,
    tau: float,
    out: Floats | None = None,
) -> Floats:
    """Eq. 5: the mean over the ``d`` axes of ``(I − τ·d·A_l)⁻¹ u``, given each axis's links."""
    out = np.empty_like(fields, order="C") if out is None else out
    dimensions = len(grid.spacing)
    for done, axis in enumerate(reversed(range(dimensions)), 1):
        solve(fields, links(axis), axis, tau * dimensions / grid.spacing[axis] ** 2, out, 1 / done)
    return out


def last(results: Iterable[Floats], start: Floats) -> Floats:
    """Where a run ends, which is at its ``start`` if it takes no step."""
    return deque(chain([start], results), maxlen=1).pop()
