"""Chooses the diffusivity, contrast, presmoothing and stopping time with the least risk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from warmer import parallel
from warmer.analysis import tiles
from warmer.analysis.noise import Noise
from warmer.analysis.settings import Filter
from warmer.analysis.twins import Twins
from warmer.diffusion import Floats
from warmer.diffusion.aos import Diffusion, Grid
from warmer.diffusion.geometry import Frame

_PRESMOOTHING = (0.0, 0.5, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0)
# Contrasts are powers of two, in standard deviations of the noise. Lower ones only rescale time.
_CONTRASTS = {"perona-malik": range(-4, 4), "weickert": range(-5, 4), "charbonnier": range(-5, 4)}

_FIRST_STEP = 0.12  # The first step's size, times the conductance in pure noise.
_STEP_GROWTH = 1.4
_MOST_STEPS = 36
# Stopping locally, calm places go on past the best common time. A signal has too few samples near
# any place to judge the risk there.
_WINDOWS = {1: 0.0, 2: 6.0, 3: 3.0}
_FURTHER_STEPS = 4


class _Candidate(NamedTuple):
    """A place on the lattice that the search walks."""

    diffusivity: str
    contrast: int = 0
    presmooth: int = 0

    def flow(self) -> Diffusion:
        contrast = 2.0**self.contrast
        return Diffusion(self.diffusivity, contrast, _PRESMOOTHING[self.presmooth], isotropic=False)

    def neighbours(self) -> Iterator["_Candidate"]:
        if self.diffusivity == "linear":
            return
        for step in (-1, 1):
            if self.contrast + step in _CONTRASTS[self.diffusivity]:
                yield self._replace(contrast=self.contrast + step)
            if 0 <= self.presmooth + step < len(_PRESMOOTHING):
                yield self._replace(presmooth=self.presmooth + step)


_STARTS = (
    _Candidate("perona-malik", -3, 2),
    _Candidate("perona-malik", -3, 3),
    _Candidate("weickert", -4, 1),
    _Candidate("charbonnier", -4, 3),
    _Candidate("linear"),
)


@dataclass(frozen=True)
class _Trial:
    risk: float
    first_tau: float
    steps: int


def tune(frames: Sequence[Frame], noise: Noise) -> Filter:
    """The filter with the least estimated risk on a sample of ``frames``."""
    total = sum(frame.count for frame in frames)
    values, grid, weights = tiles.sample(frames, min(max(total // 8, 2**14), 2**17))
    # The risk of a short signal is noisy mostly through its probe, so it gets several.
    twins = Twins.of(values, grid, noise, copies=min(15, -(-(2**12) // values.size)))
    trials: dict[_Candidate, _Trial] = {}
    untried: Sequence[_Candidate] = _STARTS
    while untried:
        trials |= zip(
            untried, parallel.each(lambda c: _try(c.flow(), twins, weights), untried), strict=True
        )
        best = min(trials, key=lambda candidate: trials[candidate].risk)
        untried = [candidate for candidate in best.neighbours() if candidate not in trials]
    window = _WINDOWS[len(grid.spacing)]
    steps = trials[best].steps + (_FURTHER_STEPS if window else 0)
    return Filter(noise, best.flow(), _taus(trials[best].first_tau, steps), window)


def _try(flow: Diffusion, twins: Twins, weights: Floats) -> _Trial:
    """Run a flow until its risk has clearly passed its least."""
    first_tau = _FIRST_STEP / _conductance(flow, len(twins.grid.spacing))
    patience = 1 if twins.fields[: twins.batch].size > 2**13 else 2  # Few samples, a rougher curve.
    risks = [0.0]
    for filtered in flow.run(twins.fields, twins.grid, _taus(first_tau, _MOST_STEPS)):
        risks.append(twins.total(twins.risk(filtered), weights))
        if len(risks) > patience and min(risks[-patience:]) > min(risks):
            break
    return _Trial(min(risks), first_tau, int(np.argmin(risks)))


@cache
def _conductance(flow: Diffusion, dimensions: int) -> float:
    """How well the links conduct in pure noise, which sets the flow's pace."""
    side = round(2 ** (12 / dimensions))
    noise = np.random.default_rng(0).standard_normal((1, 1, *[side] * dimensions), np.float32)
    grid = Grid((1.0,) * dimensions)
    return float(np.median(flow.links(flow.guide(noise, grid), grid, 0)))


def _taus(first: float, steps: int) -> tuple[float, ...]:
    return tuple(first * _STEP_GROWTH**step for step in range(steps))
