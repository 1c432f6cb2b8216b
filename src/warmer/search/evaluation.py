"""Simulated searches for a rare class, by a user who knows every item's label."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from warmer import progress
from warmer.blas import serial_blas
from warmer.collection.collection import Collection
from warmer.errors import WarmerError, check_choice
from warmer.search.baselines import BASELINES, Baseline, Floats, joined_vectors
from warmer.search.labels import folder_labels
from warmer.search.order import highest
from warmer.search.pool import Pool
from warmer.search.query import features_in
from warmer.search.rankers import RANKERS
from warmer.search.search import Search

METHODS = (*RANKERS, *BASELINES)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How much of a class each method found. All methods ran the same searches."""

    recalls: dict[str, NDArray[np.float64]]
    """For each method, the share found by each search after each round, ``(searches, rounds)``."""
    classes: tuple[Hashable, ...]
    """The class that each search was for."""
    page: int
    """Items shown in a round."""

    @property
    def recall(self) -> dict[str, list[float]]:
        """Each method's mean recall after each round."""
        return {method: values.mean(0).tolist() for method, values in self.recalls.items()}

    @property
    def standard_error(self) -> dict[str, list[float]]:
        """The standard errors of those means."""
        root = np.sqrt(max(len(self.classes) - 1, 1))
        return {method: (values.std(0) / root).tolist() for method, values in self.recalls.items()}


@dataclass(frozen=True)
class _Trial:
    """One search. Items go by their position among the labelled ones."""

    label: Hashable
    start: int
    wanted: NDArray[np.bool_]
    allowed: NDArray[np.bool_]


def evaluate(
    collection: Collection,
    labels: Mapping[str, Hashable] | None = None,
    *,
    methods: Iterable[str] = METHODS,
    features: Iterable[str] | None = None,
    searches: int = 60,
    rounds: int = 5,
    page: int = 10,
    keep: int = 30,
    seed: int = 0,
) -> Evaluation:
    """Compare warmer's rankers with the usual baselines on a labelled collection.

    ``labels`` gives each id its class; by default that is the folder it lies in. Items without a
    label take no part. Each search takes the next class in turn, keeps ``keep`` of its items among
    all those of other classes, and starts from one of them. Then come ``rounds`` pages of ``page``
    items, all marked truthfully. Recall is the share of the other kept items that were shown.
    ``features`` limits what all methods look at. By default they have all, taught ones included.
    """
    methods = list(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    for method in methods:
        check_choice("method", method, METHODS)
    limits = {"searches": (searches, 1), "rounds": (rounds, 1), "page": (page, 1)}
    for name, (value, least) in (limits | {"keep": (keep, 2), "seed": (seed, 0)}).items():
        if not isinstance(value, Integral) or value < least:
            raise WarmerError(f"{name} is {value!r}. Give a whole number from {least} up.")
    labels = folder_labels(collection) if labels is None else dict(labels)
    rows = np.array(sorted(map(collection.row, labels)), np.int64)
    ids = np.array(list(map(collection.generation.id, rows)), object)
    trials = list(islice(_trials([labels[id] for id in ids], keep, seed), searches))
    chosen = None if features is None else features_in(collection, features)
    vectors = cache(partial(joined_vectors, collection, rows, chosen))
    start = partial(Search, collection, features=chosen, kind=_kind(collection, rows))

    recalls = {method: np.empty((searches, rounds)) for method in methods}
    with serial_blas(), progress.task("Searching", searches * len(methods)) as advance:
        for method in methods:
            run = (
                partial(_run_baseline, BASELINES[method], vectors())
                if method in BASELINES
                else partial(_run_ranker, partial(start, ranker=method), ids)
            )
            for trial, recall in zip(trials, recalls[method], strict=True):
                found = np.cumsum(list(islice(run(trial, page), rounds)))
                recall[:] = found / (trial.wanted.sum() - 1)
                advance(1)
    return Evaluation(recalls, tuple(trial.label for trial in trials), page)


def _kind(collection: Collection, rows: NDArray[np.int64]) -> str | None:
    """What a search must ask for to be given the labelled objects."""
    tree = collection.generation.tree
    if Pool.of(tree, None).under(None)[rows].all():
        return None
    kind, *others = sorted(set(map(tree.kind, rows)))
    if others:
        raise WarmerError(
            f"The labels are on objects of several kinds ({', '.join([kind, *others])}), which no "
            "search gives together. Label items, or parts of one kind."
        )
    return kind


def _trials(labels: list[Hashable], keep: int, seed: int) -> Iterator[_Trial]:
    members = defaultdict(list)
    for position, label in enumerate(labels):
        members[label].append(position)
    classes = [label for label in members if len(members[label]) > 1]
    if len(members) < 2 or not classes:
        raise WarmerError(
            "An evaluation needs two classes, one of them with two items (labelled items: "
            f"{len(labels)}, classes: {len(members)}). Put each class in a folder of its own, or "
            "give a table with --labels."
        )
    random = np.random.default_rng(seed)
    for turn in cycle(random.permutation(len(classes))):
        shuffled = random.permutation(members[classes[turn]])
        wanted, allowed = np.zeros(len(labels), bool), np.ones(len(labels), bool)
        wanted[shuffled[:keep]], allowed[shuffled[keep:]] = True, False
        yield _Trial(classes[turn], shuffled[0], wanted, allowed)


def _run_ranker(
    start: Callable[..., Search], ids: NDArray[np.object_], trial: _Trial, page: int
) -> Iterator[int]:
    """The number of wanted items on each page."""
    search = start(like=ids[trial.start], within=ids[trial.allowed])
    wanted = set(ids[trial.wanted])
    while True:
        shown = [hit.id for hit in search.next(page)]
        found = [id for id in shown if id in wanted]
        search.mark(relevant=found, irrelevant=[id for id in shown if id not in wanted])
        yield len(found)


def _run_baseline(baseline: Baseline, vectors: Floats, trial: _Trial, page: int) -> Iterator[int]:
    marked, left = np.array([trial.start]), trial.allowed.copy()
    while True:
        left[marked] = False
        scores = baseline(vectors, vectors[marked], trial.wanted[marked])
        shown = np.flatnonzero(left)[highest(scores[left], page)]
        marked = np.append(marked, shown)
        yield int(trial.wanted[shown].sum())
