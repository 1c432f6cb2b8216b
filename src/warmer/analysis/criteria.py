"""The ways to judge a filter without the clean data. For each, less is better."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from scipy import ndimage

from warmer.analysis import tiles
from warmer.analysis.noise import Noise
from warmer.analysis.settings import Flow
from warmer.analysis.twins import Twins
from warmer.diffusion import Floats
from warmer.diffusion.aos import Diffusion
from warmer.diffusion.geometry import Frame
from warmer.diffusion.learned import Learned

_FOLDS = 5
_GENTLE = 0.1


class Criterion(ABC):
    """Scores the steps of any flow on one sample of the data.

    Attributes:
        twins: The sample, in units of its noise.
        untouched: The score of the data left alone, if they have one.
    """

    name: ClassVar[str]
    label: ClassVar[str]
    untouched = math.inf

    def __init__(self, frames: Sequence[Frame], noise: Noise) -> None:
        total = sum(frame.count for frame in frames)
        budget = self._budget(total, len(frames[0].grid.spacing))
        values, grid, self._weights = tiles.sample(frames, budget)
        self.twins = Twins.of(values, grid, noise, nudged=isinstance(self, Sure))
        self._known = np.ones_like(values[:, :1], bool) if grid.known is None else grid.known
        counts = self._known.reshape(len(values), -1).sum(axis=1) * values.shape[1]
        self._weights = self._weights / (counts @ self._weights)

    @abstractmethod
    def scores(self, flow: Flow, taus: Sequence[float]) -> Iterator[float]:
        """The score after each step."""

    @staticmethod
    def _budget(total: int, dimensions: int) -> int:
        return min(max(total // 8, 2**14), 2**17)


class Sure(Criterion):
    """Stein's unbiased estimate of the mean squared error."""

    name = "sure"
    label = "Estimated squared error (SURE)"

    def __init__(self, frames: Sequence[Frame], noise: Noise) -> None:
        super().__init__(frames, noise)
        self.untouched = self.twins.total(self.twins.variance(), self._weights)

    def scores(self, flow: Flow, taus: Sequence[float]) -> Iterator[float]:
        return map(self.score, self.run(flow, taus))

    def run(self, flow: Flow, taus: Sequence[float]) -> Iterator[Floats]:
        """The flow's results for the twins' fields."""
        fields, grid = self.twins.fields, self.twins.grid
        if not isinstance(flow, Learned):
            return flow.run(fields, grid, taus)
        # The network is smooth, and takes a full nudge for more noise than it was told of.
        results = flow.run(self.twins.amplified(fields, _GENTLE), grid, taus)
        return (self.twins.amplified(result, 1 / _GENTLE) for result in results)

    def score(self, filtered: Floats) -> float:
        """The score of any result for the twins' fields."""
        return self.untouched + self.twins.total(self.twins.risk(filtered), self._weights)


class CrossValidation(Criterion):
    """The mean squared error at samples that the filter did not see.

    Each of five interleaved folds is replaced in turn by the mean of its neighbours.
    """

    name = "cv"
    label = "Squared error at held-out samples"

    def __init__(self, frames: Sequence[Frame], noise: Noise) -> None:
        super().__init__(frames, noise)
        fields = self.twins.fields
        cross = ndimage.generate_binary_structure(fields.ndim - 2, 1).astype(fields.dtype)
        cross.flat[cross.size // 2] = 0
        sums, counts = (
            ndimage.correlate(array.astype(fields.dtype), cross[None, None], mode="constant")
            for array in (fields, self._known)
        )
        # These strides give every neighbour another fold.
        fold = np.tensordot(np.arange(1, fields.ndim - 1), np.indices(fields.shape[2:]), 1) % _FOLDS
        self._held = np.stack([(fold == number) & self._known for number in range(_FOLDS)])
        self._folds = np.where(self._held, sums / counts.clip(1), fields)

    def scores(self, flow: Flow, taus: Sequence[float]) -> Iterator[float]:
        fields, grid = self.twins.fields, self.twins.grid.repeated(_FOLDS)
        for filtered in flow.run(self._folds.reshape(-1, *fields.shape[1:]), grid, taus):
            errors = np.square(filtered.reshape(self._folds.shape) - fields) * self._held
            yield self.twins.total(errors.sum(axis=0), self._weights)


class Decorrelation(Criterion):
    """Mrázek and Navara's rule: what is removed should not resemble what is kept."""

    name = "decorrelation"
    label = "Correlation of the result with what was removed"

    def scores(self, flow: Flow, taus: Sequence[float]) -> Iterator[float]:
        def product(first: Floats, second: Floats) -> float:
            return self.twins.total(first * second, self._weights)

        for kept in flow.run(self.twins.fields, self.twins.grid, taus):
            removed = self.twins.fields - kept
            norm = math.sqrt(product(kept, kept) * product(removed, removed))
            yield abs(product(kept, removed)) / norm if norm else 1.0


class Evidence(Criterion):
    """The negative log-evidence of Eq. 11, for each sample and in units of the noise."""

    name = "evidence"
    label = "Negative log-evidence per sample"

    def scores(self, flow: Flow, taus: Sequence[float]) -> Iterator[float]:
        from warmer.gp import evidence
        from warmer.gp.smoother import Smoother

        assert isinstance(flow, Diffusion)
        data = self.twins.fields.astype(np.float64)
        count = int(self._known.sum()) * data.shape[1]
        for smoother, mean in Smoother.follow(flow, data, self.twins.grid, taus):
            determinant = evidence.log_determinant(smoother, rough=True)
            yield -evidence.log_evidence(data, mean, 1.0, *determinant) / count

    @staticmethod
    def _budget(total: int, dimensions: int) -> int:
        return 2**15 if dimensions == 1 else 2**14  # Each score here costs dozens of runs.


CRITERIA = {
    criterion.name: criterion for criterion in (Sure, Evidence, Decorrelation, CrossValidation)
}
