"""Searching 10⁵ and 10⁶ items: the time of a round, the memory, and what the maps miss."""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import peak_memory, print_table, race
from rounds import one_round
from sklearn.svm import LinearSVC

import warmer
from warmer.search import shortlist
from warmer.search.baselines import joined_vectors

CLUSTERS, RARE, RARE_SIZE = 2000, 20, 30


def mixture(folder, count, noise):
    """Four features of 64 dimensions. Twenty classes have only 30 items, and the rest share all."""
    random = np.random.default_rng(0)
    labels = random.integers(RARE, CLUSTERS, size=count)
    labels[random.choice(count, RARE * RARE_SIZE, replace=False)] = np.arange(RARE).repeat(
        RARE_SIZE
    )
    if not (folder / "derived").exists():
        vectors = {name: random.standard_normal((count, 64), np.float32) for name in "abcd"}
        for matrix in vectors.values():
            matrix *= noise
            matrix += random.standard_normal((CLUSTERS, 64), np.float32)[labels]
        warmer.index_vectors(vectors, into=folder)
    return warmer.Collection(folder), labels


def first_marks(labels, count):
    """A third of them relevant, from as many clusters as that takes."""
    wanted = np.argsort(-labels, kind="stable")[: count // 3]
    others = np.flatnonzero(labels < labels[wanted].min())[: count - len(wanted)]
    return wanted, others


def our_round(collection, labels, count):
    wanted, others = (list(map(str, rows)) for rows in first_marks(labels, count))
    return one_round(collection, wanted, others)


def svm_round(collection, labels):
    items = joined_vectors(collection, np.arange(len(labels)))
    wanted, others = first_marks(labels, 100)
    marked = np.append(wanted, others)

    def run():
        svm = LinearSVC(class_weight="balanced").fit(items[marked], np.isin(marked, wanted))
        np.argpartition(items @ -svm.coef_[0].astype(np.float32), 20)

    return run


def times(home):
    small, large = mixture(home / "1e5", 10**5, 1), mixture(home / "1e6", 10**6, 1)
    rounds = {
        "10⁶ items, 100 marks": our_round(*large, 100),
        "10⁵ items, 100 marks": our_round(*small, 100),
        "10⁶ items, 2,000 marks": our_round(*large, 2000),
        "linear SVM, 10⁶ items, 100 marks": svm_round(*large),
    }
    seconds = race(*rounds.values(), repeats=15)
    rows = [
        [name, f"{1000 * s:.1f}", f"{s / seconds[0]:.2f}"]
        for name, s in zip(rounds, seconds, strict=True)
    ]
    print_table(["Round", "Milliseconds", "Relative"], rows)


def memory(home):
    collection, _ = mixture(home / "1e6", 10**6, 1)
    opening = f"import warmer; c = warmer.Collection({str(collection.path)!r})"
    peaks = {
        start: peak_memory(f"{opening}; warmer.Search(c, like={like}).next(20)")
        for start, like in [("an example", ["0"]), ("no example", [])]
    }
    vectors = 4 * 4 * 64 * len(collection)
    rows = [[start, f"{peak / 1e6:.0f}", f"{peak / vectors:.2f}"] for start, peak in peaks.items()]
    print_table(["First page from", "Peak MB", "Share of the vectors"], rows)


def found(collection, labels, classes, ranker):
    """Relevant items in five pages of ten, with each class cut down to 30 by ``within``."""
    ids, total = np.array(collection.ids, object), 0
    for number, label in enumerate(classes):
        members = np.random.default_rng(number).permutation(np.flatnonzero(labels == label))
        within = None if len(members) <= RARE_SIZE else np.delete(ids, members[RARE_SIZE:])
        search = warmer.Search(collection, like=ids[members[0]], within=within, ranker=ranker)
        for _ in range(5):
            shown = {hit.id for hit in search.next(10)}
            hits = shown.intersection(ids[members])
            search.mark(relevant=sorted(hits), irrelevant=sorted(shown - hits))
            total += len(hits)
    return total


def against_scan(name, collection, labels, classes, ranker="gp"):
    through_maps = found(collection, labels, classes, ranker)
    with patch.object(shortlist, "is_worthwhile", return_value=False):
        scanned = found(collection, labels, classes, ranker)
    return [name, f"`{ranker}`", through_maps, scanned, f"{through_maps / scanned:.1%}"]


def misses(home, images):
    cases = [
        ("10⁶ generated", *mixture(home / "1e6", 10**6, 1), range(RARE - 10, RARE + 2)),
        ("10⁵ generated, twice the noise", *mixture(home / "noisy", 10**5, 2), range(10, 30)),
        ("10⁵ generated", *mixture(home / "1e5", 10**5, 1), range(10, 30), "som"),
    ]
    if images:
        collection = warmer.Collection(images)
        labels = np.array([id.partition("/")[0] for id in collection.ids])
        cases.append(
            (f"{len(labels):,} images", collection, labels, np.resize(np.unique(labels), 40))
        )
    header = ["Collection", "Ranker", "Through the maps", "By full scan", "Share"]
    print_table(header, [against_scan(*case) for case in cases])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["times", "memory", "misses"])
    parser.add_argument(
        "--images", type=Path, help="a large collection of class folders, for misses"
    )
    parser.add_argument(
        "--keep", type=Path, help="folder in which collections are kept between runs"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = given.keep or Path(scratch)
        if given.table == "misses":
            misses(home, given.images)
        else:
            {"times": times, "memory": memory}[given.table](home)
