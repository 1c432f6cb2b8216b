"""The time to teach a concept or an attribute, and to fill a page from near misses."""

import tempfile

import numpy as np
from common import print_table, race
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import warmer
from warmer.search.baselines import joined_vectors, linear_svm


def measure(count, folder):
    """Four features of 64 dimensions, in 20 classes."""
    random, classes = np.random.default_rng(0), np.arange(count) % 20
    vectors = {
        name: random.normal(size=(20, 64))[classes] + 3 * random.normal(size=(count, 64))
        for name in "abcd"
    }
    collection = warmer.index_vectors(vectors, into=folder)
    ids, joined = collection.ids, joined_vectors(collection, np.arange(count))
    labels = dict(zip(ids[:400], classes[:400].tolist(), strict=True))

    def page(mark):
        search = warmer.Search(collection, unlike=ids[1:20])
        search.mark(**{mark: ids[:100:20]})
        search.next(20)

    def attribute():
        warmer.learn_attribute(collection, "class", labels).predict()
        warmer.Attribute.delete(collection, "class")

    contests = {
        "A concept from 20 examples, and all ranked | a linear SVM": (
            lambda: warmer.learn_concept(collection, "first", ids[:400:20]).rank(),
            lambda: np.argsort(linear_svm(joined, joined[:400], classes[:400] == 0)),
        ),
        "An attribute from 400 labels, and all predicted | scikit-learn's LDA": (
            attribute,
            lambda: LinearDiscriminantAnalysis().fit(joined[:400], classes[:400]).predict(joined),
        ),
        "A page from near misses | a page from true hits": (
            lambda: page("partial"),
            lambda: page("relevant"),
        ),
    }
    for name, runners in contests.items():
        own, peer = race(*runners, repeats=3)
        yield [*name.split(" | "), f"{count:,}", f"{1000 * own:.0f} ms", f"{own / peer:.1f} ×"]


with tempfile.TemporaryDirectory() as scratch:
    rows = [row for count in (2000, 45_000) for row in measure(count, f"{scratch}/{count}")]
print_table(["Work", "Against", "Items", "Time", "Ratio"], sorted(rows, key=lambda row: row[0]))
