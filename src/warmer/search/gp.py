"""The default ranker: Gaussian-process regression of the marks.

The covariance of two objects is ``c + Σ_f w_f k_f``, with one kernel for each feature. The constant
stands for the unknown share of relevant objects, and the evidence chooses the weights. A lead gives
the prior mean, times a factor that the marks can lower. Siblings have a little more in common.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.spaces import Space
from warmer.collection.tree import Rows, places
from warmer.maps.cells import FEWEST_ITEMS, Cells
from warmer.search.calibration import TrackRecord
from warmer.search.covariances import PointField, PointMarks, block_size, marks_in
from warmer.search.evidence import fit_weights, priors_of
from warmer.search.feedback import Feedback
from warmer.search.gathering import FairGathering
from warmer.search.order import highest
from warmer.search.sharing import Vector
from warmer.search.shortlist import Guide

type Indices = NDArray[np.intp]

_NOISE = 0.02
_CONSTANT = 0.1
_KINSHIP = 0.01
_INWARD = 7  # How much more regions count at first, if what is wanted lies within pictures.
_DOUBT_OF_LEAD = 0.25  # The variance of the factor on a lead's hints.
# So many marks settle the weights; more would only cost cubic time.
_MARKS_FOR_WEIGHTS = 160
# Of more marks than this, those are left out that follow most clearly from the rest.
_BASIS = 1000
_GUIDING_MARKS = 14


class GaussianProcess:
    """The posterior mean of relevance."""

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None:
        self._spaces, self._feedback, self._targets = spaces, feedback, feedback.targets
        self._marks = [marks_in(space, feedback) for space in spaces]
        self._hints = feedback.hints()
        surprises = self._targets - self._hints
        few = _balanced(self._targets, _MARKS_FOR_WEIGHTS)
        kernels = np.stack([marks[few].among(precise=True) for marks in self._marks], dtype=float)
        rest = self._rest(few, few)
        priors, of_regions = priors_of(spaces), [s.recipe.kind == "region" for s in spaces]
        priors[of_regions] *= 1 + _INWARD * feedback.inwardness
        self.weights = fit_weights(kernels, rest, surprises[few], priors)

        self._basis = few
        precision = np.linalg.inv(np.tensordot(self.weights, kernels, 1) + rest)
        self._alpha = precision @ surprises[few]
        # Each mark's score when the others predict it.
        held_out = np.empty(len(surprises))
        held_out[few] = self._targets[few] - self._alpha / precision.diagonal()
        if len(few) < len(surprises):
            others = np.delete(np.arange(len(surprises)), few)
            held_out[others] = self._hints[others] + self._covariances(others, few) @ self._alpha
            shortfalls = (held_out - self._targets) * np.where(self._targets > 0, -1, 1)
            shortfalls[few] = np.inf
            self._basis = np.sort(highest(shortfalls, _BASIS))
            covariances = self._covariances(self._basis, self._basis)
            self._alpha, diagonal = _solve(covariances, surprises[self._basis])
            held_out[self._basis] = self._targets[self._basis] - self._alpha / diagonal
        self.record = TrackRecord(held_out, self._targets, feedback.has_lead)
        """How well each mark follows from the others."""
        self._fields = [
            marks[self._basis].field(weight * self._alpha)
            for marks, weight in zip(self._marks, self.weights, strict=True)
        ]
        self._gathering = FairGathering(feedback.tree, self._own, focus := self._focus())
        self._quickly = FairGathering(feedback.tree, partial(self._own, quickly=True), focus)

    def scores(self, rows: Rows) -> Vector:
        """The expected mark of each object: near 1 for a relevant one, near 0 for another."""
        return self._gathered(rows, self._gathering)

    def estimates(self, rows: Rows) -> Vector:
        """The same, with regions judged by the trend alone."""
        return self._gathered(rows, self._quickly)

    def _gathered(self, rows: Rows, gathering: FairGathering) -> Vector:
        level = _CONSTANT * self._alpha.sum() + self._averages.sum()
        scores = level + self._led(rows) + gathering.scores(rows)
        if rows.max(initial=0) >= self._feedback.tree.items:
            scores += _KINSHIP * self._feedback.kinship(rows)[:, self._basis] @ self._alpha
        return np.asarray(scores)

    def merits(self, parts: Rows) -> Vector:
        """How much each part speaks for its parent."""
        return self._led(parts) + self._gathering.within(parts)

    def guides(self, positions: Sequence[int]) -> list[Guide]:
        """The trend at each cell, and its nearness to the relevant marks: to their mean and to one.

        The second finds a class that is too rare to have cells of its own. Its items lie in the
        cells nearest to it, among many that are rejected.
        """
        wanted = np.flatnonzero(self._targets > 0)
        trends, likenesses = [], []
        for position in positions:
            cells = cast(Cells, self._spaces[position].cells)
            mixture = cast(PointMarks, self._marks[position]).mixture[wanted]
            centre = mixture.spread(np.full(len(wanted), 1 / max(len(wanted), 1))) @ mixture.points
            some = mixture.points[_evenly(np.arange(len(mixture.points)), _GUIDING_MARKS)]
            trend = cast(PointField, self._fields[position]).trend()
            dots = np.vstack([trend, centre, some]) @ cells.centres.T
            nearness = dots[1:] - cells.half_squares
            trends.append(dots[0])
            likenesses.append(self.weights[position] * (2 * nearness[0] + nearness.max(0)))
        return [trends, likenesses]

    def survey(self, position: int) -> NDArray[np.floating]:
        """What one space adds to the score of each of its members, roughly if they are many."""
        field, count = self._fields[position], len(self._spaces[position].members)
        return field.roughly() if count > FEWEST_ITEMS else field.at(np.arange(count))

    @cached_property
    def _averages(self) -> Vector:
        """What each space adds for an object that it says nothing of, where there can be one."""
        pairs, everything = zip(self._spaces, self._fields, strict=True), len(self._feedback.tree)
        return np.array([f.average() if len(s.members) < everything else 0.0 for s, f in pairs])

    def _own(self, rows: Rows, *, quickly: bool = False) -> Vector:
        """What the spaces that describe each object add to its score, above the average."""
        scores, averages = np.zeros(len(rows)), self._averages

        def run(start: int, stop: int) -> None:
            members = None
            for space, field, average in zip(self._spaces, self._fields, averages, strict=True):
                if space.members is not members:
                    found = places(members := space.members, rows[start:stop])
                    described = np.flatnonzero(found >= 0)
                if len(described):
                    value = field.about if quickly else field.at
                    scores[start + described] += value(found[described]) - average

        parallel.split(run, len(rows), grain=block_size(1 if quickly else len(self._basis)))
        return scores

    def _led(self, rows: Rows) -> Vector:
        if self._feedback.lead is None:
            return np.zeros(len(rows))
        trust = 1 + _DOUBT_OF_LEAD * self._hints[self._basis] @ self._alpha
        return np.asarray(trust * self._feedback.lead.hints[rows])

    def _focus(self) -> float:
        """Near 1 if the wanted marks point at single parts, and near 0 if at many alike."""
        wanted, total, focused = np.flatnonzero(self._targets > 0), 1e-9, 1e-9
        for space, marks, weight in zip(self._spaces, self._marks, self.weights, strict=True):
            if space.members[-1] >= self._feedback.tree.items and isinstance(marks, PointMarks):
                shares = marks.mixture[wanted].weights if len(wanted) else None
                total += weight
                focused += weight * (1 if shares is None else np.sqrt(shares.max(1)).mean())
        return focused / total

    def _rest(self, first: Indices, second: Indices) -> Vector:
        """The covariances between marks that come from no feature."""
        rest = _CONSTANT + np.outer(_DOUBT_OF_LEAD * self._hints[first], self._hints[second])
        if not self._feedback.tree.is_flat:
            parents = self._feedback.parents
            rest += _KINSHIP * ((parents[first, None] == parents[second]) & (parents[second] >= 0))
        if first is second:
            rest[np.diag_indices_from(rest)] += _NOISE
        return rest

    def _covariances(self, first: Indices, second: Indices) -> Vector:
        def part(start: int, stop: int) -> NDArray[np.float32]:
            total = np.zeros((len(first), len(second)), np.float32)
            for marks, weight in zip(
                self._marks[start:stop], self.weights[start:stop], strict=True
            ):
                some = marks[first]
                own = some.among(precise=False) if first is second else some.against(marks[second])
                total += np.multiply(own, np.float32(weight), out=own)
            return total

        return np.asarray(self._rest(first, second) + sum(parallel.split(part, len(self._marks))))


def _solve(covariances: Vector, targets: Vector) -> tuple[Vector, Vector]:
    """The inverse's product with ``targets``, and its diagonal, at a third of its cost."""
    from scipy.linalg.lapack import dpotrf, dtrtri  # Too slow to import for the first few pages.

    factor = dpotrf(covariances.T, lower=True, overwrite_a=True)[0]
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]
    return root @ targets @ root, np.einsum("ij,ij->j", root, root)


def _balanced(targets: Vector, count: int) -> Indices:
    """At most ``count`` marks in order, as evenly split between wanted and unwanted as can be."""
    wanted, unwanted = np.flatnonzero(targets > 0), np.flatnonzero(targets == 0)
    wanted = _evenly(wanted, max(count // 2, count - len(unwanted)))
    return np.sort(np.append(wanted, _evenly(unwanted, count - len(wanted))))


def _evenly(marks: Indices, count: int) -> Indices:
    """At most ``count`` of them, from all stages of the search."""
    count = min(count, len(marks))
    return marks[np.arange(count) * len(marks) // max(count, 1)]
