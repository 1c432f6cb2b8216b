"""Regression on deformed inputs: Brownian motion along every grid line, with gaps that are learned.

A wide gap lets the signal jump, and a narrow one holds it still. Both methods here climb the sum of
all lines' log-likelihoods, and differ in how they may move the samples. Run for long, they stretch
the gaps at the noise too, so they are stopped early like a diffusion.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.diffusion import Floats
from warmer.diffusion.aos import Diffusion, Grid, step
from warmer.diffusion.blur import blur
from warmer.errors import check_number
from warmer.gp import lame
from warmer.gp.brownian import fit_lines

_EXTREME = 1e8  # A link's variance stays within this factor of the noise's.
_SUBSTEPS = 8  # In one step, splitting by axis would leave streaks.
_LEAST_JACOBIAN = 1e-3


class _Lines:
    """The fields with a Brownian model of their lines, whose rate is refitted at every look."""

    def __init__(self, fields: Floats, grid: Grid) -> None:
        self.fields = fields
        self.axes = range(len(grid.spacing))
        linear = Diffusion("linear")
        guide = linear.guide(fields, grid)
        # One over each link's undeformed length, and zero where it is cut.
        self.closeness = np.stack(
            [linear.links(guide, grid, a) / grid.spacing[a] ** 2 for a in self.axes]
        )
        self.open = self.closeness > 0
        self.length = 1 / self.closeness.clip(1e-20)
        self.rate = np.full_like(self.total(self.length), 0.1)
        self.stretch = np.ones_like(self.length)
        for _ in range(8):
            self.gradient(haste=1.6)

    def variances(self, stretch: Floats) -> Floats:
        variances: Floats = (self.rate * stretch * self.length).clip(1 / _EXTREME, _EXTREME)
        return variances

    def gradient(self, haste: float = 1.0) -> Floats:
        """``2 ∂L/∂ ln gap`` for each link, shaped ``(d, batch, *grid)``."""
        variances = self.variances(self.stretch)
        fits = [fit_lines(self.fields, variances[axis], axis) for axis in self.axes]
        variances *= self.open
        seen = variances * np.stack([fit.seen for fit in fits])
        expected = variances * np.stack([fit.expected for fit in fits])
        # MacKay's fixed point for the rate: the likelihood is level when these totals agree.
        ratio = (self.total(seen) + 1e-9) / (self.total(expected) + 1e-9)
        self.rate = (self.rate * ratio**haste).clip(_EXTREME**-2, _EXTREME**2)
        return seen - expected

    def likelihood(self, stretch: Floats) -> Floats:
        """``L`` of each member."""
        variances = self.variances(stretch)
        fits = (fit_lines(self.fields, variances[a], a, likelihood=True) for a in self.axes)
        total: Floats = np.sum([fit.log_likelihood for fit in fits], axis=0)
        return total

    def mean(self) -> Floats:
        """The posterior mean: exact for a signal, and by operator splitting for more axes."""
        links = self.open / self.variances(self.stretch)
        fields, count = self.fields, 1 if len(links) == 1 else _SUBSTEPS
        for _ in range(count):
            fields = step(fields, links.__getitem__, Grid((1.0,) * len(links)), 1 / count)
        return fields

    @staticmethod
    def total(values: Floats, reduce: Any = np.sum) -> Floats:
        """One number for each member, in a shape that broadcasts."""
        reduced: Floats = reduce(values, axis=(0, *range(2, values.ndim)), keepdims=True)
        return reduced


class Deformation(ABC):
    """A way to move the samples. Time is the most by which any gap's logarithm may have changed."""

    def run(self, fields: Floats, grid: Grid, taus: Iterable[float]) -> Iterator[Floats]:
        """Yield the posterior mean of fields with unit noise after each stretch of time."""
        for lines in self._follow(fields, grid, taus):
            yield lines.mean()

    def stretch(self, fields: Floats, grid: Grid, taus: Iterable[float]) -> Floats:
        """Each link's final length over its first, shaped ``(d, batch, *grid)``."""
        *_, lines = self._follow(fields, grid, taus)
        stretch: Floats = lines.stretch
        return stretch

    def _follow(self, fields: Floats, grid: Grid, taus: Iterable[float]) -> Iterator[_Lines]:
        lines = _Lines(fields, grid)
        # Small moves find the places of jumps a little better, which a short signal can afford.
        longest = 0.2 if fields.ndim == 3 and fields.shape[2] < 2**13 else 0.5
        for tau in taus:
            moves = math.ceil(tau / longest - 1e-9)
            for _ in range(moves):
                self._move(lines, tau / moves)
            yield lines

    @abstractmethod
    def _move(self, lines: _Lines, size: float) -> None: ...


@dataclass(frozen=True)
class Warp(Deformation):
    """Gradient ascent on the logarithm of each gap. Neighbouring lines share their evidence."""

    def _move(self, lines: _Lines, size: float) -> None:
        gradient = lines.gradient()
        for axis in lines.axes:
            gradient[axis] = blur(gradient[axis], [0.8 * (a != axis) for a in lines.axes])
        gradient *= size / lines.total(np.abs(gradient), np.max).clip(1e-20)
        lines.stretch *= np.exp(gradient)


@dataclass(frozen=True)
class FluidWarp(Deformation):
    """The likelihood's gradient pushes the samples through a viscous, compressible fluid.

    Attributes:
        lame_ratio: λ/μ. The larger it is, the more the fluid resists a change of volume.
    """

    lame_ratio: float = 0.0

    def __post_init__(self) -> None:
        check_number("lame_ratio", self.lame_ratio, above=-2)

    def _move(self, lines: _Lines, size: float) -> None:
        # Viscosity is in proportion to density, so squeezed places do not chase their noise.
        tension = lines.gradient()
        force = np.stack([-np.diff(tension[a], axis=a + 1, prepend=0) for a in lines.axes])
        # The fluid fills the box wherever the samples have gone, so the force acts where they are.
        positions = _positions(lines.stretch)
        corners = list(_corners(positions))
        spread = [
            sum(np.bincount(at, f.ravel() * share, f.size) for at, share in corners) for f in force
        ]
        field = lame.velocity(np.array(spread).reshape(force.shape), self.lame_ratio)
        velocity = np.reshape(
            [sum(v.ravel()[at] * share for at, share in corners) for v in field], force.shape
        )

        strain = np.zeros_like(lines.stretch)
        for axis in lines.axes:
            strain[axis][_leading(axis)] = np.diff(velocity[axis], axis=axis + 1)
        length = size / lines.total(np.abs(strain / lines.stretch), np.max).clip(1e-20)
        before = lines.likelihood(lines.stretch)
        for _ in range(5):
            moved = lines.stretch + length * strain
            good = (lines.likelihood(moved) > before) & (
                _least_jacobian(_positions(moved)) > _LEAST_JACOBIAN
            )
            if good.all():
                break
            length[0, ~good] /= 2
        lines.stretch[:, good] = moved[:, good]


def _leading(axis: int) -> tuple[slice, ...]:
    """All but the last entry along a grid axis of ``(batch, *grid)``: where there are links."""
    return (slice(None),) * (axis + 1) + (slice(-1),)


def _positions(stretch: Floats) -> NDArray[np.float64]:
    """Where the samples lie, counted in undeformed samples."""
    return np.stack([np.cumsum(s, axis + 1, np.float64) - s for axis, s in enumerate(stretch)])


def _corners(positions: NDArray[np.float64]) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """For linear interpolation, each surrounding node's flat number and its share."""
    shape = positions.shape[1:]
    limits = np.reshape(shape[1:], (-1, *[1] * len(shape)))
    lower = positions.astype(np.intp).clip(0, limits - 2)
    upper_share = (positions - lower).clip(0, 1)
    member = np.arange(shape[0]).reshape(-1, *[1] * len(positions))
    for offsets in itertools.product((0, 1), repeat=len(positions)):
        nodes = [index + offset for index, offset in zip(lower, offsets, strict=True)]
        shares = [s if offset else 1 - s for s, offset in zip(upper_share, offsets, strict=True)]
        yield np.ravel_multi_index((member, *nodes), shape).ravel(), np.prod(shares, axis=0).ravel()


def _least_jacobian(positions: NDArray[np.float64]) -> Floats:
    """The smallest volume that any cell of each member has."""
    cells = (slice(None), *(slice(length - 1) for length in positions.shape[2:]))
    axes = range(len(positions))
    edges = [[np.diff(positions[a], axis=b + 1)[cells] for b in axes] for a in axes]
    volume = sum(
        np.linalg.det(np.eye(len(axes))[list(order)])
        * math.prod(edges[a][b] for a, b in enumerate(order))
        for order in itertools.permutations(axes)
    )
    least: Floats = np.reshape(volume, (positions.shape[1], -1)).min(axis=1)
    return least
