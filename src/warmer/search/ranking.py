"""One state of the marks, applied to the items that are left."""

from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Space
from warmer.search import rankers, shortlist
from warmer.search.calibration import Remaining, chances, remaining
from warmer.search.feedback import Feedback
from warmer.search.gp import GaussianProcess
from warmer.search.order import highest
from warmer.search.shortlist import Rows

Scores = NDArray[np.floating]

_SAMPLE = 1024


class Ranking:
    """Fits each ranker when it is first needed, and finds its best items."""

    def __init__(self, spaces: list[Space], feedback: Feedback) -> None:
        self._spaces, self.feedback = spaces, feedback
        self._fitted: dict[str, rankers.Ranker] = {}

    def ranker(self, name: str) -> rankers.Ranker:
        """The fitted ranker of this name."""
        if name not in self._fitted:
            self._fitted[name] = rankers.fit(name, self._spaces, self.feedback)
        return self._fitted[name]

    def best(self, name: str, eligible: NDArray[np.bool_], count: int) -> tuple[Rows, Scores]:
        """The ``count`` best eligible items and their scores."""
        # The maps' votes need a relevant mark. Until there is one, only the words can lead.
        ranker = self.ranker(name) if self.feedback.targets.any() else self._model
        rows = self._candidates(ranker, eligible, count)
        scores = ranker.scores(rows)
        best = highest(scores, count)
        return rows[best], scores[best]

    def probabilities(self, rows: Rows) -> Scores:
        """The chance that each item of a page is relevant, by the GP whichever ranks."""
        scores = self._model.scores(rows)
        order = np.argsort(-scores, kind="stable")
        ranks = np.arange(1.0, len(rows) + 1)
        return chances(scores[order], ranks, self._model.record)[np.argsort(order)]

    def remaining(self, eligible: NDArray[np.bool_]) -> Remaining:
        """How many relevant items are among the eligible ones."""
        rows = self._candidates(self._model, eligible, 0)
        others = eligible.copy()
        others[rows] = False
        # A sample stands for all that the maps have passed over.
        rest = np.flatnonzero(others)
        drawn = np.random.default_rng(0).choice(rest, min(len(rest), _SAMPLE), replace=False)
        stands_for = np.repeat([1, len(rest) / max(len(drawn), 1)], [len(rows), len(drawn)])
        scores = self._model.scores(np.append(rows, drawn))
        order = np.argsort(-scores)
        return remaining(scores[order], stands_for[order], self._model.record)

    @cached_property
    def _model(self) -> GaussianProcess:
        return cast(GaussianProcess, self.ranker("gp"))

    def _candidates(self, ranker: rankers.Ranker, eligible: NDArray[np.bool_], count: int) -> Rows:
        maps = [space.cells for space in self._spaces if space.cells]
        if not (maps and shortlist.is_worthwhile(int(np.count_nonzero(eligible)), count)):
            return np.flatnonzero(eligible)
        rows = shortlist.shortlist(maps, ranker.guides(maps), eligible, count)
        if (words := self.feedback.words) is None:
            return rows
        fitting = words.leading[eligible[words.leading]]
        if len(fitting) < max(count, _SAMPLE):  # Most of them have been shown, or are not allowed.
            fitting = highest(np.where(eligible, words.hints, -1), max(count, _SAMPLE))
        return shortlist.distinct([rows, fitting])
