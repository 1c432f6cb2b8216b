"""One state of the marks, applied to the items that are left."""

from collections import defaultdict
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space
from warmer.search import near_misses, rankers, shortlist
from warmer.search.browsing import browse
from warmer.search.calibration import Remaining, chances, remaining
from warmer.search.feedback import Feedback
from warmer.search.gp import GaussianProcess
from warmer.search.order import highest
from warmer.search.pool import Pool
from warmer.search.shortlist import Rows

type Scores = NDArray[np.floating]

_SAMPLE = 1024
_FINALISTS, _FINALISTS_PER_HIT = 50, 2
# Up to so many regions are scanned along the trend, which is as quick as looking them up.
_SCANNED = 400_000
_TOLERATED = 0.2  # A tour leaves out what has a greater chance of an unwanted concept.


class Ranking:
    """Fits each ranker when it is first needed, and finds its best items."""

    def __init__(self, spaces: list[Space], feedback: Feedback, pool: Pool) -> None:
        self._spaces, self.feedback, self._pool = spaces, feedback, pool
        self._fitted: dict[str, rankers.Ranker] = {}

    def ranker(self, name: str) -> rankers.Ranker:
        """The fitted ranker of this name."""
        if name not in self._fitted:
            self._fitted[name] = rankers.fit(name, self._spaces, self.feedback)
        return self._fitted[name]

    def page(
        self, name: str, seen: Rows, eligible: NDArray[np.bool_], count: int
    ) -> tuple[Rows, Scores, Rows]:
        """The ``count`` objects to show next, their scores, and their :meth:`matches`."""
        feedback, lead = self.feedback, self.feedback.lead
        if not feedback.has_lead:
            toured = eligible if lead is None else eligible & (lead.hints > -_TOLERATED)
            if np.count_nonzero(toured) >= count:
                rows = browse(self._spaces, feedback, self._pool, seen, toured, count)
                return rows, np.zeros(count), np.full(count, -1)
        if feedback.has_only_near_misses:
            many = self.best(name, eligible, count + near_misses.CANDIDATES)
            rows, scores = near_misses.vary(self._spaces, feedback.tree, seen, *many, count)
        else:
            rows, scores = self.best(name, eligible, count)
        return rows, scores, self.matches(name, rows)

    def best(self, name: str, eligible: NDArray[np.bool_], count: int) -> tuple[Rows, Scores]:
        """The ``count`` best eligible items and their scores."""
        ranker = self._leader(name)
        rows = self._candidates(ranker, eligible, count)
        if self._has_many_regions(len(rows)):
            kept = max(_FINALISTS, _FINALISTS_PER_HIT * count)
            rows = np.sort(rows[highest(ranker.estimates(rows), kept)])
        scores = ranker.scores(rows)
        best = highest(scores, count)
        return rows[best], scores[best]

    def matches(self, name: str, rows: Rows) -> Rows:
        """The part of each object that speaks most for it, or -1 if none stands out."""
        parts, owners = self.feedback.tree.children(rows)
        best = np.full(len(rows), -1)
        if len(parts):
            merits = self._leader(name).merits(parts)
            order = np.argsort(merits, kind="stable")
            best[owners[order]] = parts[order]
            starts = np.flatnonzero(np.diff(owners, prepend=-1))
            even = np.maximum.reduceat(merits, starts) == np.minimum.reduceat(merits, starts)
            best[owners[starts[even & (np.diff(starts, append=len(parts)) > 1)]]] = -1
        return best

    def probabilities(self, rows: Rows) -> Scores:
        """The chance that each item of a page is relevant, by the GP whichever ranks."""
        lead = self.feedback.lead
        if lead and lead.is_of_concepts and lead.is_wanted and not len(self.feedback.targets):
            return lead.hints[rows].clip(0, 1)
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
        rows = np.append(rows, drawn)
        scores = (
            self._model.estimates if self._has_many_regions(len(rows)) else self._model.scores
        )(rows)
        order = np.argsort(-scores)
        return remaining(scores[order], stands_for[order], self._model.record)

    @cached_property
    def _model(self) -> GaussianProcess:
        return cast(GaussianProcess, self.ranker("gp"))

    def _leader(self, name: str) -> rankers.Ranker:
        """The maps' votes need a relevant mark or a concept. Words alone only the GP can follow."""
        lead = self.feedback.lead
        has_impulses = self.feedback.targets.any() or (lead is not None and lead.is_of_concepts)
        return self.ranker(name) if has_impulses else self._model

    def _has_many_regions(self, candidates: int) -> bool:
        """Whether scoring all regions of so many objects exactly would be most of a round."""
        is_used = any(space.recipe.kind == "region" for space in self._spaces)
        return is_used and candidates * (self._pool.parts_each - 1) > 2 * _SAMPLE

    def _candidates(self, ranker: rankers.Ranker, eligible: NDArray[np.bool_], count: int) -> Rows:
        work = int(np.count_nonzero(eligible) * self._pool.parts_each)
        if not (
            any(space.cells for space in self._spaces) and shortlist.is_worthwhile(work, count)
        ):
            return np.flatnonzero(eligible)
        groups = defaultdict(list)
        for position, space in enumerate(self._spaces):
            groups[id(space.members), space.cells is None].append(position)
        found = [self._proposed(ranker, group, eligible, count) for group in groups.values()]
        if lead := self.feedback.lead:
            fitting = lead.leading[eligible[lead.leading]]
            if len(fitting) < max(count, _SAMPLE):  # Most have been shown, or are not allowed.
                fitting = highest(np.where(eligible, lead.hints, -np.inf), max(count, _SAMPLE))
            found.append(fitting[eligible[fitting]])
        rows = found[0] if len(found) == 1 else shortlist.distinct(found)
        if len(rows) < count:  # No space describes the others.
            return shortlist.distinct([rows, np.flatnonzero(eligible)[:count]])
        return rows

    def _by_best_regions(
        self, regions: Rows, scores: Scores, eligible: NDArray[np.bool_], count: int
    ) -> Rows:
        """The eligible objects that have the best regions, twice as many as can be finalists."""
        wanted = 2 * max(_FINALISTS, _FINALISTS_PER_HIT * count)
        taken = 2 * wanted
        while True:
            found = self._pool.relatives(regions[highest(scores, taken)], eligible)
            if len(found) >= wanted or taken >= len(regions):
                return found
            taken *= 3

    def _proposed(
        self, ranker: rankers.Ranker, group: list[int], eligible: NDArray[np.bool_], count: int
    ) -> Rows:
        """The eligible relatives of the best members of some spaces, which all have the same."""
        members = self._spaces[group[0]].members
        of_regions = self._spaces[group[0]].recipe.kind == "region" and self._pool.parts_each > 1
        if of_regions and len(members) <= _SCANNED:
            return self._by_best_regions(members, ranker.survey(group[0]), eligible, count)
        useful = self._pool.serving(members, eligible)
        if maps := [cells for position in group if (cells := self._spaces[position].cells)]:
            best = shortlist.shortlist(maps, ranker.guides(group), useful, count)
        else:
            scores = np.sum([ranker.survey(position) for position in group], axis=0)
            best = np.flatnonzero(useful)[highest(scores[useful], shortlist.size_for(count))]
        return self._pool.relatives(members[best], eligible)
