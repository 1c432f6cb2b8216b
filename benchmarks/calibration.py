"""Hits' probabilities and the estimate of what is left, against the truth in simulated searches.

With --fit, it prints the coefficients for warmer/search/calibration.py.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, print_table
from sklearn.linear_model import LogisticRegression

import warmer
from warmer.search import calibration
from warmer.search.labels import folder_labels

FITTED = {"neu": "neu", "caltech": "caltech", "magnetic-tile": "magnetic-tile/images"}


def clusters(into, count, kinds, noise, seed):
    """Generated classes of any sharpness, with ids that name them as folders would."""
    random = np.random.default_rng(seed)
    labels = random.integers(kinds, size=count)
    vectors = {
        name: random.normal(size=(kinds, 24))[labels] + noise * random.normal(size=(count, 24))
        for name in "ab"
    }
    return warmer.index_vectors(vectors, into=into, ids=[f"{k}/{i}" for i, k in enumerate(labels)])


def states(collection, searches, seed):
    """Each search before each of its pages, with the relevant items that it has not shown.

    The class keeps 3 to 200 of its items, and 12 pages of 10 or 20 are marked truthfully.
    """
    random = np.random.default_rng(seed)
    ids, labels = (
        np.array(part, object) for part in zip(*folder_labels(collection).items(), strict=True)
    )
    for _ in range(searches):
        members = random.permutation(ids[labels == random.choice(labels)])
        keep, page = round(np.exp(random.uniform(np.log(3), np.log(200)))), random.choice([10, 20])
        search = warmer.Search(collection, like=members[0], within=set(ids) - set(members[keep:]))
        left = set(members[1:keep])
        for _ in range(12):
            yield search, left, int(page)
            shown = [hit.id for hit in search.page]
            search.mark(relevant=left.intersection(shown), irrelevant=set(shown) - left)
            left = left - set(shown)


def check(name, collection, searches):
    hits, ends = [], []
    for search, left, page in states(collection, searches, seed=1):
        estimate = search.remaining()
        ends.append((estimate.expected, estimate.probability, len(left)))
        hits += [(hit.probability, hit.id in left) for hit in search.next(page)]
    (chance, truth), (expected, any_left, left) = np.transpose(hits), np.transpose(ends)
    low = any_left < 0.2
    return [
        name,
        f"{calibration_error(chance, truth):.3f}",
        f"{np.mean((chance - truth) ** 2):.3f} ({truth.var():.3f})",
        f"{np.exp(np.median(np.abs(np.log((expected + 1) / (left + 1))))):.2f} ×",
        f"{calibration_error(any_left, left > 0):.3f}",
        f"{np.mean(left[low] > 0):.0%} of {low.sum()}" if low.any() else "never said",
    ]


def calibration_error(chance, truth):
    """The mean gap between forecast and outcome, in ten bins of the forecast."""
    return np.abs(np.bincount((chance * 10).astype(int), chance - truth)).sum() / len(chance)


def fit(collections, searches):
    rows, ends = [], []
    for collection in collections:
        random = np.random.default_rng(0)
        for search, left, page in states(collection, searches, seed=0):
            model, unseen = search._ranked().ranker("gp"), np.flatnonzero(search._left)
            scores = model.scores(unseen)
            order = np.argsort(-scores)
            ranks = np.arange(1.0, len(order) + 1)
            truth = np.isin(unseen[order], list(map(collection.row, left)))
            # The far ranks are thinned out. They weigh less than a page, which users see.
            odds = np.where(truth, 1, np.minimum(20 / ranks, 1))
            kept = random.random(len(odds)) < odds
            terms = calibration.item_terms(scores[order][kept], ranks[kept], model.record)
            weights = np.where(ranks <= 20, 3, 1)[kept] / odds[kept]
            rows.append(
                (
                    np.kron(terms, calibration.search_terms(scores.max(), model.record)),
                    truth[kept],
                    weights,
                )
            )
            ends.append((scores[order], model.record, bool(left)))
            search.next(page)

    def regress(terms, truth, weights=None):
        model = LogisticRegression(fit_intercept=False, C=0.1, solver="newton-cholesky")
        return model.fit(terms, truth, weights).coef_[0].round(3)

    items = regress(*map(np.concatenate, zip(*rows, strict=True))).reshape(4, -1)
    calibration._ITEM_COEFFICIENTS = items
    terms = [
        calibration.end_terms(
            calibration.remaining(s, np.ones(len(s)), record).expected, s[0], record
        )
        for s, record, _ in ends
    ]
    print(f"_ITEM_COEFFICIENTS = np.array({items.tolist()})")
    print(f"_END_COEFFICIENTS = np.array({regress(terms, [end[2] for end in ends]).tolist()})")


parser = arguments(__doc__)
parser.add_argument("--searches", type=int, default=50)
parser.add_argument("--fit", action="store_true")
parser.add_argument("--keep", type=Path, help="folder in which collections are kept between runs")
given = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    home = given.keep or Path(scratch)
    sets = {f"`{n}`": warmer.index(given.data / f, into=home / n) for n, f in FITTED.items()}
    if given.fit:
        shapes = [(3000, 20, 1.3), (8000, 80, 1.0)]
        made = [clusters(home / f"fit{i}", *shape, seed=i) for i, shape in enumerate(shapes, 1)]
        fit([*sets.values(), *made], given.searches)
    else:
        sets["`faces`, by person"] = warmer.index(given.data / "faces", into=home / "faces")
        sets["50,000 generated"] = clusters(home / "generated", 50_000, 400, 0.9, seed=9)
        header = [
            "Set",
            "Hits: calibration error",
            "Hits: Brier score",
            "Number left: typical factor",
            "Any left: calibration error",
            "Some left when below 20%",
        ]
        print_table(header, [check(name, c, given.searches) for name, c in sets.items()])
