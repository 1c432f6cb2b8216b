"""The Gaussian process against dense algebra and general-purpose optimisers."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

import warmer
from warmer.search import gp
from warmer.search.evidence import fit_weights
from warmer.search.feedback import Feedback


def dense_kernels(collection):
    points = [space.points.astype(float) for space in collection.generation.spaces.values()]
    return np.array([np.exp(-cdist(p, p)) + p @ p.T for p in points])


def marks(count, seed):
    rows = np.random.default_rng(seed).choice(300, count, replace=False)
    return rows, (rows < 100).astype(float)


@pytest.mark.parametrize("count", [1, 30, 250])
def test_scores_are_the_posterior_mean(classes, count):
    rows, targets = marks(count, 0)
    spaces = list(classes.generation.spaces.values())
    model = gp.GaussianProcess(spaces, Feedback(classes.generation.tree, [], rows, targets))
    covariance = np.tensordot(model.weights, dense_kernels(classes), 1) + 0.1

    def posterior(kept):
        noisy = covariance[np.ix_(rows[kept], rows[kept])] + 0.02 * np.eye(len(rows[kept]))
        return covariance[:, rows[kept]] @ np.linalg.solve(noisy, targets[kept])

    everything = np.tile(np.arange(300), 3)  # More than one block.
    np.testing.assert_allclose(
        model.scores(everything), posterior(slice(None))[everything], atol=3e-3
    )
    assert model.record.held_out[0] == pytest.approx(posterior(slice(1, None))[rows[0]], abs=3e-3)


@pytest.mark.parametrize("seed", range(6))
def test_weights_maximise_the_evidence(classes, seed):
    rows, targets = marks(10 + 25 * seed, seed)
    kernels, rest = dense_kernels(classes)[:, rows][:, :, rows], 0.02 * np.eye(len(rows)) + 0.1

    def cost(logs):
        covariance = np.tensordot(np.exp(logs), kernels, 1) + rest
        prior = np.sum((logs - np.log([0.025, 0.075, 0.15])) ** 2) / (2 * 1.4**2)
        return prior - multivariate_normal.logpdf(targets, cov=covariance)

    best = minimize(cost, np.full(3, -3.0), method="L-BFGS-B")
    assert cost(np.log(fit_weights(kernels, rest, targets, np.array([1, 3, 6])))) < best.fun + 0.05


def test_few_wanted_marks_all_help_to_choose_the_weights():
    targets = np.zeros(1000)
    targets[:10] = 1
    assert gp._balanced(targets, 20).tolist() == [*range(10), *range(10, 1000, 99)]


def test_probabilities_and_the_estimate_of_what_is_left_hold_in_simulated_searches(classes):
    hits, ends = [], []
    for label, size in product(range(6), (4, 15, 50)):
        members = classes.ids[50 * label :][:50]
        left = set(members[1:size])
        search = warmer.Search(
            classes, like=members[0], within=set(classes.ids) - set(members[size:])
        )
        for _ in range(12):
            estimate = search.remaining()
            ends.append((estimate.expected, estimate.probability, len(left)))
            shown = [hit.id for hit in search.next(10)]
            hits += [(hit.probability, hit.id in left) for hit in search.page]
            search.mark(relevant=left & set(shown), irrelevant=set(shown) - left)
            left -= set(shown)
    (chance, truth), (expected, any_left, count) = np.transpose(hits), np.transpose(ends)
    assert np.mean((chance - truth) ** 2) < 0.6 * truth.var()
    assert chance.mean() == pytest.approx(truth.mean(), abs=0.08)
    assert np.median(np.abs(np.log((expected + 1) / (count + 1)))) < np.log(2.5)
    assert np.median(any_left[count > 3]) > 0.9
    assert np.median(any_left[count == 0]) < 0.2


def test_nothing_remains_once_all_is_shown_or_skipped(classes):
    search = warmer.Search(classes, like="0/0")
    search.skip(classes.ids[:-2])
    assert 0 < search.remaining().probability <= search.remaining().expected < 2
    assert ({hit.id for hit in search.next()}, search.marks) == (
        {"5/48", "5/49"},
        {"0/0": "relevant"},
    )
    assert search.remaining() == warmer.Remaining(0, 0)


def test_weak_features_do_not_drag_a_strong_one_down(tmp_path):
    random, labels = np.random.default_rng(0), np.arange(900) % 30
    strong = {"strong": random.normal(size=(30, 48))[labels] + 1.6 * random.normal(size=(900, 48))}
    weak = {f"noise {width}": random.normal(size=(900, width)) for width in (4, 16, 64)}
    weak["unrelated"] = 3 * random.normal(size=(9, 5))[random.integers(9, size=900)]
    alone, fused = (
        warmer.evaluate(
            warmer.index_vectors(vectors, into=tmp_path / str(len(vectors))),
            {str(row): label for row, label in enumerate(labels)},
            methods="gp",
            searches=30,
        ).recall["gp"][-1]
        for vectors in (strong, strong | weak)
    )
    assert 0.6 < alone < fused + 0.02
