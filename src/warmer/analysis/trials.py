"""For each method, the search for the flow and stopping time that a criterion likes best."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from warmer import parallel
from warmer.analysis.criteria import Criterion, Evidence, Sure
from warmer.analysis.settings import Flow
from warmer.analysis.twins import Twins
from warmer.diffusion import GRAIN
from warmer.diffusion.aos import Diffusion, Grid
from warmer.diffusion.blur import blur
from warmer.diffusion.coherence import Coherence
from warmer.diffusion.learned import Learned
from warmer.gp.warp import Deformation, FluidWarp, Warp

_PRESMOOTHING = (0.0, 0.5, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0)
_SHARPNESS = (1.5, 2.0, 3.0, 4.0, 8.0)
# Contrasts are powers of two, in standard deviations of the noise. Lower ones only rescale time.
_CONTRASTS = {"perona-malik": range(-4, 4), "weickert": range(-5, 4), "charbonnier": range(-5, 4)}

_COHERENCES = [Coherence(scale, max(0.7, scale / 6)) for scale in (2.0, 3.0, 4.0, 5.5, 7.5, 10.0)]
_LONGEST_PERIOD = 16.0  # Anything wider is not a ridge.

_FIRST_STEP = 0.16  # The first step's size, times the conductance in pure noise.
_STEP_GROWTH = {1: 1.4, 2: 1.55, 3: 1.55}  # By the number of dimensions.
_WORTHWHILE = 0.01  # On an image, the search moves on only for this share of the score.
_MOST_STEPS = 60


@dataclass(frozen=True)
class Trial:
    """A flow's scores from the data on, until they had clearly passed their least.

    Attributes:
        taus: More step sizes than were taken.
    """

    flow: Flow
    taus: tuple[float, ...]
    scores: tuple[float, ...]

    @classmethod
    def of(cls, flow: Flow, criterion: Criterion) -> Trial:
        """Run the flow on the criterion's sample."""
        twins = criterion.twins
        taus = _schedule(flow, len(twins.grid.spacing))
        # With few samples, or a flow that acts on one edge at a time, the curve is rough.
        smooth = not isinstance(flow, Deformation) and len(twins.grid.spacing) > 1
        patience = 1 if smooth and twins.fields[: twins.batch].size > 2**13 else 3
        scores = [criterion.untouched]
        for score in criterion.scores(flow, taus):
            scores.append(score)
            if len(scores) > patience and min(scores[-patience:]) >= min(scores[:-patience]):
                break
        return cls(flow, taus, tuple(scores))

    @property
    def score(self) -> float:
        """The least score."""
        return min(self.scores)

    @property
    def steps(self) -> int:
        """The number of steps that gave it."""
        return self.scores.index(self.score)


class _Place(NamedTuple):
    """A diffusion, as indices into the lattice that the search walks."""

    diffusivity: str
    contrast: int = 0
    presmooth: int = 0
    sharpness: int = 1

    def flow(self) -> Diffusion:
        presmooth, sharpness = _PRESMOOTHING[self.presmooth], _SHARPNESS[self.sharpness]
        return Diffusion(
            self.diffusivity, 2.0**self.contrast, presmooth, sharpness, isotropic=False
        )

    def neighbours(self, *, sharpen: bool) -> Iterator[_Place]:
        if self.diffusivity == "linear":
            return
        for step in (-1, 1):
            if self.contrast + step in _CONTRASTS[self.diffusivity]:
                yield self._replace(contrast=self.contrast + step)
            if 0 <= self.presmooth + step < len(_PRESMOOTHING):
                yield self._replace(presmooth=self.presmooth + step)
            if sharpen and 0 <= self.sharpness + step < len(_SHARPNESS):
                yield self._replace(sharpness=self.sharpness + step)


_STARTS = (
    _Place("perona-malik", -3, 2),
    _Place("perona-malik", -3, 3),
    _Place("weickert", -4, 1),
    _Place("charbonnier", -4, 3),
)


def _diffusion(criterion: Criterion) -> Trial:
    """Walk downhill from the best of a few typical flows."""
    as_in_paper, dimensions = isinstance(criterion, Evidence), len(criterion.twins.grid.spacing)
    untried: Sequence[_Place] = [_Place("weickert", -1, 3)] if as_in_paper else _STARTS
    if dimensions == 1 and not as_in_paper:  # An image is hardly ever smooth all over.
        untried = [*untried, _Place("linear")]
    trials: dict[_Place, Trial] = {}
    best: _Place | None = None
    # On a small sample, threads would mostly hand each other the interpreter lock.
    is_quick = (
        isinstance(criterion, Sure) and dimensions > 1 and criterion.twins.fields.size <= GRAIN
    )
    while untried:
        tried = (map if is_quick else parallel.each)(
            lambda place: Trial.of(place.flow(), criterion), untried
        )
        trials |= zip(untried, tried, strict=True)
        before, best = best, min(trials, key=lambda place: trials[place].score)
        if before and dimensions > 1 and isinstance(criterion, Sure):
            gain = trials[before].score - trials[best].score
            if gain < _WORTHWHILE * abs(trials[best].score):
                break
        untried = [place for place in best.neighbours(sharpen=as_in_paper) if place not in trials]
        if as_in_paper:
            # The links are made from the data, so the evidence would gladly cut them at the noise.
            untried = [place for place in untried if _conductance(place.flow(), dimensions) > 0.8]
    return min(trials.values(), key=lambda trial: trial.score)


def _best(flows: Iterable[Flow], criterion: Criterion) -> Trial:
    trials = parallel.each(lambda flow: Trial.of(flow, criterion), flows)
    return min(trials, key=lambda trial: trial.score)


def _fluid_warp(criterion: Criterion) -> Trial:
    # Along one axis the Lamé constants only rescale time.
    ratios = (0.0,) if len(criterion.twins.grid.spacing) == 1 else (-1.5, 0.0)
    return _best(map(FluidWarp, ratios), criterion)


def ridge_period(twins: Twins) -> float:
    """The typical distance between ridges, from how fast the detail varies for its strength."""
    fields = twins.fields[: twins.batch]
    detail = blur(fields - blur(fields, [8.0] * 2), [1.0] * 2)
    slopes = sum(np.mean(np.diff(detail, axis=axis) ** 2) for axis in (-2, -1))
    return min(2 * np.pi * float(np.sqrt(np.mean(detail**2) / (slopes + 1e-30))), _LONGEST_PERIOD)


def _coherence(criterion: Criterion) -> Trial:
    # Over less than half a period, the ends of a broken ridge would set the direction.
    least = ridge_period(criterion.twins) / 2
    return _best((flow for flow in _COHERENCES if flow.scale >= least), criterion)


SEARCHES: dict[str, Callable[[Criterion], Trial]] = {
    "learned": lambda criterion: Trial.of(Learned(), criterion),
    "coherence": _coherence,
    "diffusion": _diffusion,
    "warp": lambda criterion: Trial.of(Warp(), criterion),
    "fluid-warp": _fluid_warp,
}


@cache
def _schedule(flow: Flow, dimensions: int) -> tuple[float, ...]:
    """Step sizes that cover the flow's useful range in a dozen or so steps."""
    if isinstance(flow, Learned):
        return (1.0,)
    if isinstance(flow, Coherence):
        return tuple(0.25 * 1.6**step for step in range(14))
    if not isinstance(flow, Diffusion):
        # The first step is regression with no deformation.
        size = 0.8 if dimensions == 1 else 1.0 if isinstance(flow, FluidWarp) else 2.0
        return (0.0, *[size] * _MOST_STEPS)
    first = _FIRST_STEP / _conductance(flow, dimensions)
    return tuple(first * _STEP_GROWTH[dimensions] ** step for step in range(_MOST_STEPS))


@cache
def _conductance(flow: Diffusion, dimensions: int) -> float:
    """How well a typical link conducts in pure noise, which sets the flow's pace."""
    side = round(2 ** (12 / dimensions))
    noise = np.random.default_rng(0).standard_normal((1, 1, *[side] * dimensions), np.float32)
    grid = Grid((1.0,) * dimensions)
    return float(np.median(flow.links(flow.guide(noise, grid), grid, 0)))
