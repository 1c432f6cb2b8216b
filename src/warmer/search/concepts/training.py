"""What a concept learns from: what the user said, and a sample of all else that stands in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Generation
from warmer.collection.tree import Rows, Tree
from warmer.search.concepts.store import Lesson
from warmer.search.examples import Outsider
from warmer.search.feedback import Feedback


class Role(IntEnum):
    """What is known of an object."""

    EXAMPLE = 0
    COUNTER_EXAMPLE = 1
    RIVAL = 2
    """An example of another concept."""
    UNKNOWN = 3


_MOST = (400, 300, 200, 400)  # Of each role. More would cost much time and change little.


@dataclass(frozen=True, eq=False)
class Training:
    """A lesson in the rows of one generation."""

    examples: Rows
    counter_examples: Rows
    kinds: list[str]
    """Those of the examples, the commonest first. They are what the concept is about."""
    population: Rows
    """All objects of those kinds."""
    unknown: Rows
    """Those of them that the lesson says nothing of."""
    sample: Feedback
    """The ``m`` objects and outside pictures to learn from."""
    roles: Rows
    """``(m,)``."""

    @classmethod
    def of(cls, generation: Generation, lesson: Lesson, rivals: Sequence[Lesson]) -> Self | None:
        """``None`` if no example is left. ``rivals`` are the lessons of the other concepts."""
        tree = generation.tree
        examples, counter_examples = (_rows(generation, lesson, side) for side in (True, False))
        kinds = _kinds(tree, examples, [o for o, belongs in lesson.outsiders.items() if belongs])
        if not kinds:
            return None
        population = np.sort(np.concatenate(list(map(tree.of_kind, kinds))))
        is_unknown, is_rival = np.ones(len(tree), bool), np.zeros(len(tree), bool)
        is_unknown[examples] = is_unknown[counter_examples] = False
        for rival in rivals:
            theirs = _rows(generation, rival, True)
            # Concepts that share an example overlap, and then neither speaks against the other.
            is_rival[theirs] |= not np.isin(theirs, examples).any()
        unknown = population[is_unknown[population]]
        sides = unknown[is_rival[unknown]], unknown[~is_rival[unknown]]
        groups = list(map(some, [examples, counter_examples, *sides], _MOST, strict=True))
        outside = [Role.EXAMPLE if b else Role.COUNTER_EXAMPLE for b in lesson.outsiders.values()]
        roles = np.array([*outside, *np.repeat(list(Role), list(map(len, groups)))])
        targets = (roles == Role.EXAMPLE).astype(np.float64)
        sample = Feedback(tree, list(lesson.outsiders), np.concatenate(groups), targets)
        return cls(examples, counter_examples, kinds, population, unknown, sample, roles)

    def without(self, dropped: NDArray[np.bool_]) -> Feedback:
        """The sample less some of its objects. The outside pictures all stay."""
        sample = self.sample
        rows = sample.rows[~dropped[len(sample.outsiders) :]]
        return Feedback(sample.tree, sample.outsiders, rows, sample.targets[~dropped])


def some(rows: Rows, most: int) -> Rows:
    """A fixed random sample, in order."""
    return np.sort(np.random.default_rng(0).choice(rows, min(most, len(rows)), replace=False))


def _rows(generation: Generation, lesson: Lesson, side: bool) -> Rows:
    rows = generation.rows_of(n for n, belongs in lesson.objects.items() if belongs == side)
    return np.sort(rows[rows >= 0])


def _kinds(tree: Tree, examples: Rows, outsiders: list[Outsider]) -> list[str]:
    has_regions = "region" in tree.present_kinds
    kinds = Counter(map(tree.kind, examples.tolist()))
    kinds.update("region" if has_regions and o.is_cut_out else "image" for o in outsiders)
    return [kind for kind, _ in kinds.most_common() if kind in tree.present_kinds]
