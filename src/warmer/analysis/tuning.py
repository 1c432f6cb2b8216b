"""Turns trials into a filter: which methods to run, how long, and in what shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.criteria import CRITERIA, Criterion, Decorrelation, Evidence, Sure
from warmer.analysis.noise import Noise
from warmer.analysis.settings import Filter, Flow, Pass
from warmer.analysis.trials import SEARCHES, Trial
from warmer.diffusion.aos import Diffusion, last
from warmer.diffusion.geometry import Frame

# By the number of dimensions. Under SURE each place stops at its own time, judged over this window,
# so calm places go on for some steps past the best common time.
_WINDOWS = {1: 300.0, 2: 6.0, 3: 3.0}
_FURTHER_STEPS = 4

_FLAT = 0.05  # An image that diffusion leaves with less of its noise than this is mostly flat.
_SHORT = 2**13  # The fluid is too slow to try unasked on a longer signal.


@dataclass(frozen=True, eq=False)
class Trace:
    """The stopping criterion of one channel over time, the first entry being the data's.

    Attributes:
        criterion: Its name.
        times: The flow's time after each step.
        values: The criterion, of which less is better; NaN where it has no value. For ``sure`` it
            is the estimated mean squared error, in the data's squared units.
    """

    criterion: str
    times: NDArray[np.float64]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, criterion: str, taus: Sequence[float], scores: Sequence[float]) -> "Trace":
        """From a score for the data and one for each of the first steps."""
        values = np.nan_to_num(np.array(scores, float), nan=np.nan, posinf=np.nan)
        return cls(criterion, np.cumsum([0.0, *taus])[: len(values)], values)

    @property
    def best(self) -> int:
        """The number of steps at which the criterion is least."""
        return int(np.argmin(np.nan_to_num(self.values, nan=np.inf)))

    @property
    def label(self) -> str:
        """What the values are, in words."""
        return CRITERIA[self.criterion].label


def tune(
    frames: Sequence[Frame], noise: Noise, method: str | Flow, criterion: str
) -> tuple[Filter, Trace]:
    """The best filter for ``frames`` by a method, or with a given flow, and how it was stopped."""
    judge = CRITERIA[criterion](frames, noise)
    # Decorrelation can only stop a flow. Asked to choose one, it takes any that does nothing.
    chooser = Sure(frames, noise) if isinstance(judge, Decorrelation) else judge
    if not isinstance(method, str):
        trials = [Trial.of(method, chooser)]
    elif method == "auto":
        trials = _candidates(chooser, sum(frame.count for frame in frames))
    else:
        trials = [SEARCHES[method](chooser)]
    trials.sort(key=lambda trial: trial.score)
    best = trials[0] if chooser is judge else Trial.of(trials[0].flow, judge)
    if isinstance(judge, Sure):
        passes = _mixture(judge, trials)
    else:
        passes = (Pass(best.flow, best.taus[: best.steps]),)
    return Filter(noise, passes), Trace.of(criterion, best.taus, best.scores)


def _candidates(criterion: Criterion, count: int) -> list[Trial]:
    """The best trial of each method that could win on such data."""
    diffusion = SEARCHES["diffusion"](criterion)
    if isinstance(criterion, Evidence):
        return [diffusion]
    if len(criterion.twins.grid.spacing) == 1:
        others = ["warp", "fluid-warp"] if count <= _SHORT else ["warp"]
    else:
        flat = not isinstance(criterion, Sure) or diffusion.score < _FLAT * criterion.untouched
        others = ["warp"] * flat
    return [diffusion, *(SEARCHES[method](criterion) for method in others)]


def _mixture(sure: Sure, trials: Sequence[Trial]) -> tuple[Pass, ...]:
    """The best trial, or a mean of the best two: different methods err differently."""
    twins = sure.twins
    passes = [_local_pass(trial, len(twins.grid.spacing)) for trial in trials[:2]]
    if len(passes) == 1:
        return (passes[0],)
    first, second = (
        last(trial.flow.run(twins.fields, twins.grid, trial.taus[: trial.steps]), twins.fields)
        for trial in trials[:2]
    )
    share = min(
        (1.0, 0.75, 0.5), key=lambda share: sure.score(share * first + (1 - share) * second)
    )
    if share == 1:
        return (passes[0],)
    return replace(passes[0], share=share), replace(passes[1], share=1 - share)


def _local_pass(trial: Trial, dimensions: int) -> Pass:
    window = _WINDOWS[dimensions]
    if not isinstance(trial.flow, Diffusion) and dimensions > 1:
        window *= 4  # A deformation adapts by itself. This only evens the pace between tiles.
    return Pass(trial.flow, trial.taus[: trial.steps + _FURTHER_STEPS], window)
