"""The Gaussian process against dense algebra and general-purpose optimisers."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import multivariate_normal

from warmer.search import calibration, gp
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
    model = gp.GaussianProcess(spaces, Feedback([], rows, targets))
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
    assert sorted(gp._balanced(targets)) == [*range(10), *range(850, 1000)]


def test_calibration_recovers_a_logistic_law():
    random = np.random.default_rng(0)
    held_out, scores = random.random(5000), np.linspace(0, 1, 11)
    targets = (random.random(5000) < expit(9 * held_out - 3)).astype(float)
    result = calibration.probabilities(scores, held_out, targets)
    np.testing.assert_allclose(result, expit(9 * scores - 3), atol=0.03)
