"""Turns trials into a filter: which methods to run, how long, and in what shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.criteria import CRITERIA, Decorrelation, Sure
from warmer.analysis.noise import Noise
from warmer.analysis.settings import Filter, Flow, Pass
from warmer.analysis.shortlist import shortlist
from warmer.analysis.trials import SEARCHES, Trial, ridge_period
from warmer.analysis.twins import Twins
from warmer.diffusion.aos import last
from warmer.diffusion.geometry import Frame
from warmer.diffusion.learned import Learned
from warmer.gp.warp import Deformation

# By the number of dimensions. Under SURE each place stops at its own time, judged over this window,
# so calm places go on for some steps past the best common time.
_WINDOWS = {1: 300.0, 2: 6.0, 3: 3.0}
_FURTHER_STEPS = 3

_LEARNED = Pass(Learned(), (1.0,))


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
    def of(cls, criterion: str, taus: Sequence[float], scores: Sequence[float]) -> Trace:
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
) -> tuple[Filter, Trace | None]:
    """The best filter for ``frames`` by a method, or with a given flow, and how it was stopped.

    There is no trace if there was nothing to choose.
    """
    if method == "learned" and criterion == "sure":
        return Filter(noise, (_LEARNED,)), None
    judge = CRITERIA[criterion](frames, noise)
    # Decorrelation can only stop a flow. Asked to choose one, it takes any that does nothing.
    chooser = Sure(frames, noise) if isinstance(judge, Decorrelation) else judge
    if isinstance(method, str):
        count = sum(frame.count for frame in frames)
        methods = shortlist(chooser, noise, count) if method == "auto" else [method]
        if not methods:
            return Filter(noise), None
        if methods == ["learned"] and criterion == "sure":
            return Filter(noise, (_LEARNED,)), None
        trials = sorted(
            (SEARCHES[name](chooser) for name in methods), key=lambda trial: trial.score
        )
    else:
        trials = [Trial.of(method, chooser)]
    best = trials[0] if chooser is judge else Trial.of(trials[0].flow, judge)
    if method == "coherence":
        passes: tuple[Pass, ...] = (_bridging_pass(best, chooser.twins),)
    elif isinstance(judge, Sure):
        passes = _mixture(judge, trials)
    else:
        passes = (Pass(best.flow, best.taus[: best.steps]),)
    best = next((trial for trial in (best, *trials) if trial.flow == passes[0].flow), best)
    return Filter(noise, passes), Trace.of(criterion, best.taus, best.scores)


def trace_of(filter: Filter, frames: Sequence[Frame]) -> Trace:
    """The risk along the first pass of a filter that was not tuned on these frames."""
    frames = [frame for frame in frames if frame.count]
    if not (filter.passes and filter.noise.std and frames):
        return Trace.of("sure", (), [filter.noise.std**2])
    sure, run = Sure(frames, filter.noise), filter.passes[0]
    scores = [max(score, 0.0) for score in sure.scores(run.flow, run.taus)]
    return Trace.of("sure", run.taus, [sure.untouched, *scores])


def _mixture(sure: Sure, trials: Sequence[Trial]) -> tuple[Pass, ...]:
    """The best trial, or a mean of the best two: different methods err differently."""
    twins = sure.twins
    passes = [_local_pass(trial, len(twins.grid.spacing)) for trial in trials[:2]]
    if len(passes) == 1 or (
        passes[0] is _LEARNED and trials[1].score - trials[0].score > 0.25 * abs(trials[0].score)
    ):
        return (passes[0],)
    first, second = (
        last(sure.run(trial.flow, trial.taus[: trial.steps]), twins.fields) for trial in trials[:2]
    )
    # The estimate is noisy, and the learned method is usually best, so others must clearly beat it.
    learned = [isinstance(run.flow, Learned) for run in passes]
    favour = (learned[0] - learned[1]) * (0.08 * abs(trials[0].score) + 0.002 * sure.untouched)
    shares = (1.0, 0.8, 0.5, *[0.0] * learned[1])
    share = min(shares, key=lambda s: sure.score(s * first + (1 - s) * second) - favour * s)
    return tuple(
        replace(run, share=s)
        for run, s in zip(passes, (share, round(1 - share, 2)), strict=True)
        if s
    )


def _local_pass(trial: Trial, dimensions: int) -> Pass:
    if isinstance(trial.flow, Learned):
        return _LEARNED
    window = _WINDOWS[dimensions]
    if isinstance(trial.flow, Deformation) and dimensions > 1:
        window *= 4  # A deformation adapts by itself. This only evens the pace between tiles.
    return Pass(trial.flow, trial.taus[: trial.steps + _FURTHER_STEPS], window)


def _bridging_pass(trial: Trial, twins: Twins) -> Pass:
    """To any criterion a break in a ridge is signal, so go on until one of a period is bridged."""
    needed = int(np.searchsorted(np.cumsum(trial.taus), ridge_period(twins) ** 2 / 8)) + 1
    return Pass(trial.flow, trial.taus[: max(trial.steps, needed)])
