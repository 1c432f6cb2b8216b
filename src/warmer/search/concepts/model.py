"""A concept's class model: a Gaussian process on its examples and on a sample of all else.

Some of that sample belongs to the concept too. So it first counts as faintly unwanted, and then as
whatever the model makes of each object when that object is left out.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.collection.spaces import Floats, Space
from warmer.collection.tree import Rows
from warmer.search.concepts.chances import Curve
from warmer.search.concepts.selection import Kernels, factors_of, ranked_right, regress, select
from warmer.search.concepts.training import Role, Training, some
from warmer.search.covariances import Marks, block_size, marks_in
from warmer.search.evidence import priors_of
from warmer.search.examples import Outsider
from warmer.search.feedback import Feedback
from warmer.search.leads import hand_on
from warmer.search.sharing import Vector, share

THRESHOLD = 0.5
"""The chance from which an object counts as belonging."""

# Each has an entry for each role.
_FIRST_NOISES = np.array([0.02, 0.02, 1, 6])
_LATER_NOISES = np.array([0.02, 0.02, 0.1, 1.5])
_MOST_FOR_SELECTION = (80, 60, 40, 100)
_NOISE_OF_ALIKE = 1
_PASSES = 2


class ClassModel:
    """What some spaces make of a concept."""

    def __init__(self, spaces: Sequence[Space], training: Training) -> None:
        self.training, self._tree = training, training.sample.tree
        marks = [marks_in(space, training.sample) for space in spaces]
        kernels = np.stack([own.among(precise=False) for own in marks], dtype=np.float32)
        priors, belongs = priors_of(spaces), training.roles == Role.EXAMPLE
        targets, noises = _settle(kernels, factors_of(priors), training)
        likely = ~belongs & (targets >= THRESHOLD)
        few = _few(training.roles, ~likely)
        chosen = select(kernels[:, few[:, None], few], priors, belongs[few], noises[few])
        factors = factors_of(np.array([chosen.get(f, 0) for f in range(len(spaces))]))
        alpha, held_out, self._level = regress(kernels, factors, targets, noises)
        self._terms = [(spaces[f], marks[f], factors[f] * alpha) for f in chosen]
        self._impulses = training.without(likely)

        self.features = {spaces[f].recipe.name: float(factors[f] / factors.sum()) for f in chosen}
        """In the order chosen, each with its share."""
        self.quality = ranked_right(held_out[~likely], belongs[~likely])
        """How often a left-out example scores above an object that does not seem to belong."""
        self._curve, self.chances = self._apply(held_out)
        """For every object. One of another kind has that of its best part, or of a relative."""

    def chance(self, outsider: Outsider) -> float:
        """The chance that a picture from outside belongs."""
        feedback = Feedback(self._tree, [outsider], np.empty(0, np.int64), np.ones(1))
        terms = [marks_in(s, feedback).against(marks) @ alpha for s, marks, alpha in self._terms]
        return float(self._curve(self._level + np.sum(terms, axis=0))[0])

    def on_map(self, space: Space) -> list[Vector]:
        """PicSOM's class model: examples share +1 and the others −1, on the chosen maps."""
        is_chosen = space.recipe.name in self.features
        return [is_chosen * impulses for impulses in self._impulses.on_map(space)]

    def _apply(self, held_out: Vector) -> tuple[Curve, Vector]:
        tree, training = self._tree, self.training
        is_about = np.zeros(len(tree), bool)
        is_about[training.population] = True
        covered = np.flatnonzero(tree.nearest(is_about) >= 0)
        scores = np.zeros(len(tree))
        scores[covered] = self._scores(covered)
        scores[training.sample.rows] = held_out[len(training.sample.outsiders) :]
        curve = _curve(training, held_out, scores[training.unknown])
        own = curve(scores)
        own[training.examples], own[training.counter_examples] = 1, 0
        chances = hand_on(tree, training.population, own[training.population])
        chances[covered], chances[training.counter_examples] = own[covered], 0
        return curve, chances

    def _scores(self, rows: Rows) -> Vector:
        """An object is the same mixture of a space's members as it would be as an example."""
        scores = np.full(len(rows), self._level)
        for space, marks, alpha in self._terms:
            values, average = _field(space, marks, alpha)
            shares = share(self._tree, space.members, rows)
            above = shares.weights * (values[shares.places] - average)
            scores += average + np.bincount(shares.marks, above, len(rows))
        return scores


def _settle(kernels: Kernels, factors: Vector, training: Training) -> tuple[Vector, Vector]:
    """A target and a noise for each of the sample, once those that seem to belong are let in."""
    roles, targets = training.roles, training.sample.targets
    noises = _FIRST_NOISES[roles]
    for _ in range(_PASSES):
        held_out = regress(kernels, factors, targets, noises)[1]
        others = held_out[roles == Role.UNKNOWN]
        chances = _curve(training, held_out, others)(held_out)
        targets = np.where(roles == Role.UNKNOWN, chances, targets)
        # Another concept's example may belong to this one too. If it looks so, it counts less.
        is_alike = (roles == Role.RIVAL) & (chances >= THRESHOLD)
        noises = np.where(is_alike, _NOISE_OF_ALIKE, _LATER_NOISES[roles])
    return targets, noises


def _curve(training: Training, held_out: Vector, others: Vector) -> Curve:
    examples = held_out[training.roles == Role.EXAMPLE]
    counter_examples = held_out[training.roles == Role.COUNTER_EXAMPLE]
    return Curve.fit(examples, counter_examples, others, len(training.unknown))


def _few(roles: Rows, allowed: NDArray[np.bool_]) -> Rows:
    """Enough of the sample to choose features by."""
    groups = (np.flatnonzero(allowed & (roles == role)) for role in Role)
    return np.concatenate(list(map(some, groups, _MOST_FOR_SELECTION, strict=True)))


def _field(space: Space, marks: Marks, alpha: Vector) -> tuple[Floats, float]:
    """What a space adds to the score of each member, and to that of an average one."""
    field, count = marks.field(alpha), len(space.members)
    pieces = parallel.split(
        lambda start, stop: field.at(np.arange(start, stop)), count, grain=block_size(len(alpha))
    )
    return np.concatenate(pieces), field.average()
