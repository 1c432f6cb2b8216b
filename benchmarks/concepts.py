"""Concepts from a few examples: mean average precision against a linear SVM, and tagging."""

import tempfile
from collections import defaultdict

import numpy as np
from common import arguments, print_table
from sklearn.metrics import average_precision_score, f1_score

import warmer
from warmer.search.baselines import joined_vectors, linear_svm
from warmer.search.labels import folder_labels

# Each folder with the examples given of each class, and the number of draws of them.
SETS = {
    "neu": ("neu", 20, 5),
    "caltech": ("caltech", 20, 1),
    "tile": ("magnetic-tile/images", 10, 5),
}
RANDOM_NEGATIVES = 200
MOST_JUDGED = 20  # Classes. All of them give counter-examples and concepts.


def svm_scores(vectors, examples, negatives):
    rows = np.append(examples, negatives)
    return linear_svm(vectors, vectors[rows], np.arange(len(rows)) < len(examples))


def one_draw(collection, labels, vectors, count, random):
    """Yield each method's name, figure and value for each class, on the items that none saw."""
    ids = np.array(collection.ids, object)
    examples = {
        c: random.permutation(np.flatnonzero(labels == c))[:count] for c in np.unique(labels)
    }
    given = np.concatenate(list(examples.values()))
    tested = np.setdiff1d(np.arange(len(ids)), given)

    def judge(method, label, scores, tags=None):
        truth = labels[tested] == label
        yield (method, "precision"), average_precision_score(truth, scores[tested])
        if tags is not None:
            yield (method, "tags"), f1_score(truth, tags[tested])

    def judge_concept(method, label, concept):
        chances = np.array(list(map(concept.rank().get, ids)))
        return judge(method, label, chances, np.isin(ids, list(concept.tag())))

    judged = random.permutation(list(examples))[:MOST_JUDGED].tolist()
    for label in judged:
        own = examples[label]
        others = np.setdiff1d(given, own)
        drawn = random.choice(np.setdiff1d(np.arange(len(ids)), own), RANDOM_NEGATIVES, False)
        for method, negatives in ("the other classes' examples", others), ("random items", drawn):
            yield from judge(
                f"Linear SVM against {method}", label, svm_scores(vectors, own, negatives)
            )
        for method, unlike in ("Examples alone", []), ("With counter-examples", ids[others]):
            concept = warmer.learn_concept(collection, label, ids[own], counter_examples=unlike)
            yield from judge_concept(method, label, concept)
            warmer.Concept.delete(collection, label)
    for label, own in examples.items():
        warmer.learn_concept(collection, label, ids[own])
    for label in judged:
        concept = warmer.Concept.load(collection, label)
        yield from judge_concept("Among the other classes' concepts", label, concept)
        for ranker in "som", "som-distance":
            hits = warmer.Search(collection, concepts=[label], ranker=ranker).next(len(ids))
            scores = np.array(list(map({hit.id: hit.score for hit in hits}.get, ids)))
            yield from judge(f"The same as impulses, `{ranker}`", label, scores)
    for label in examples:
        warmer.Concept.delete(collection, label)


def measure(folder, count, draws, seed):
    figures, random = defaultdict(list), np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as scratch:
        collection = warmer.index(folder, into=scratch)
        labels = np.array(list(folder_labels(collection).values()))
        vectors = joined_vectors(collection, np.arange(len(collection)))
        for _ in range(draws):
            for key, value in one_draw(collection, labels, vectors, count, random):
                figures[key].append(value)
    return {key: f"{np.mean(values):.3f}" for key, values in figures.items()}


parser = arguments(__doc__)
parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()
columns = [
    measure(options.data / SETS[name][0], *SETS[name][1:], options.seed) for name in options.only
]
for figure, heading in ("precision", "Mean average precision"), ("tags", "F1 of the tags"):
    rows = [
        [key[0], *(column[key] for column in columns)] for key in columns[0] if key[1] == figure
    ]
    print_table([heading, *(f"`{SETS[name][0].split('/')[0]}`" for name in options.only)], rows)
