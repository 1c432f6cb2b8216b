"""Faces: how soon a search with no start image finds one, and how pure the maps' units are."""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, print_table

import warmer
from warmer.features.registry import FACES

PAGE = 10


def look_of(id):
    """A file is named subject_pose_expression_eyes."""
    _, pose, _, eyes = Path(id).stem.split("_")
    return f"{pose} {eyes}"


def subject_of(id):
    return Path(id).stem.split("_")[0]


def shown_over_random(collection, ids, **options):
    """The mean number shown up to the first true hit, over that of random order.

    Until that hit, all searches for one look get the same marks, so one run serves all subjects.
    """
    shown = random = 0
    for look in sorted(set(map(look_of, ids))):
        fitting = [subject_of(id) for id in ids if look_of(id) == look]
        search, order, waiting = warmer.Search(collection, within=ids, **options), [], set(fitting)
        random += sum((len(ids) + 1) / (fitting.count(subject) + 1) for subject in waiting)
        while waiting:
            page = [hit.id for hit in search.next(PAGE)]
            close = [id for id in page if look_of(id) == look]
            search.mark(partial=close, irrelevant=[id for id in page if id not in close])
            order += page
            for id in close:
                shown += (order.index(id) + 1) * (subject_of(id) in waiting)
                waiting.discard(subject_of(id))
    return shown / random


def purity(collection, feature, ids, depth):
    """The share of these faces that have the commonest look among those of them in their unit."""
    units = collection.spaces[feature].levels[depth].units[list(map(collection.row, ids))]
    looks = np.unique(list(map(look_of, ids)), return_inverse=True)[1]
    counts = np.zeros((units.max() + 1, looks.max() + 1))
    np.add.at(counts, (units, looks), 1)
    return counts.max(1).sum() / len(ids)


def measure(collection, known):
    labels = {id: look_of(id) for id in collection.ids if subject_of(id) in known}
    unseen = [id for id in collection.ids if id not in labels]
    predicted = warmer.learn_attribute(collection, "look", labels, replace=True).predict()
    figures = {
        "Shown before the first hit, over random order": shown_over_random(collection, unseen),
        "The same with `som`": shown_over_random(collection, unseen, ranker="som"),
        "The same without the attribute": shown_over_random(collection, unseen, features="faces"),
        "Share of looks predicted right": np.mean([predicted[id] == look_of(id) for id in unseen]),
    }
    for depth, side in enumerate(collection.spaces["look"].recipe.sides):
        own = purity(collection, "look", unseen, depth)
        plain = max(purity(collection, feature, unseen, depth) for feature in FACES)
        figures[f"Purity of the discriminative map, {side} × {side}"] = own
        figures[f"Its gain over the best plain map, {side} × {side}"] = own - plain
    return figures


parser = arguments(__doc__)
parser.add_argument("--splits", type=int, default=20)
parser.add_argument("--seed", type=int, default=1)
given = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    faces = warmer.index(given.data / "faces", into=scratch, features="faces")
    subjects, random = sorted(set(map(subject_of, faces.ids))), np.random.default_rng(given.seed)
    halves = [random.permutation(subjects)[: len(subjects) // 2] for _ in range(given.splits)]
    splits = [measure(faces, set(half)) for half in halves]
rows = [
    [
        name,
        *(f"{summary([split[name] for split in splits]):.3f}" for summary in (np.mean, min, max)),
    ]
    for name in splits[0]
]
print_table(["Figure", "Mean", "Least", "Most"], rows)
