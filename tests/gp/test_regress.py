import numpy as np
import pytest
from samples import noisy, steps
from scipy import stats

from warmer import WarmerError, regress


def neural(a, b, rate, bias):
    def product(p, q):
        return 2 * (bias**2 + rate**2 * (p - 0.5) * (q - 0.5))

    return 2 / np.pi * np.arcsin(product(a, b) / np.sqrt((1 + product(a, a)) * (1 + product(b, b))))


FORMULAS = {
    "gaussian": lambda a, b, rate: np.exp(-0.5 * (rate * (a - b)) ** 2),
    "laplacian": lambda a, b, rate: np.exp(-rate * np.abs(a - b)),
    "brownian": lambda a, b, rate: 1 + rate * np.minimum(a, b),
    "step": lambda a, b, rate: 1 + rate - 2 * rate * np.abs(a - b),
    "neural": neural,
}


@pytest.mark.parametrize("kernel", FORMULAS)
def test_agrees_with_dense_algebra_at_a_peak_of_the_evidence(kernel):
    random = np.random.default_rng(0)
    x = random.permutation(np.r_[0, 1, 0.5, 0.5, random.random(96)])
    y = noisy(steps(101)[(100 * x).astype(int)] + 40, 0.5)
    fit = regress(y, 7 + 30 * x, kernel=kernel)

    def covariance(a, b, faster=1):
        shape = fit.shape | {"rate": faster * fit.shape["rate"]}
        return fit.amplitude**2 * FORMULAS[kernel](a[:, None], b, **shape)

    def evidence(faster=1, noisier=1):
        total = covariance(x, x, faster) + (noisier * fit.noise) ** 2 * np.eye(100)
        return stats.multivariate_normal(cov=total).logpdf(y - y.mean())

    assert fit.log_evidence == pytest.approx(evidence(), rel=1e-8)
    assert max(evidence(0.7), evidence(1.4), evidence(1, 0.9), evidence(1, 1.1)) < evidence() + 0.01
    at = np.r_[x, np.linspace(0, 1, 9)]
    gain = np.linalg.solve(covariance(x, x) + fit.noise**2 * np.eye(100), covariance(x, at)).T
    variance = (covariance(at, at) - gain @ covariance(x, at)).diagonal()
    np.testing.assert_allclose(
        fit.predict(7 + 30 * at), y.mean() + gain @ (y - y.mean()), atol=1e-7
    )
    np.testing.assert_allclose(fit.std(7 + 30 * at), np.sqrt(variance), atol=1e-6)
    np.testing.assert_array_equal(fit, fit.predict(7 + 30 * x))
    assert fit.std([100.0]) > fit.std([37.0])


def test_missing_values_are_filled_and_dates_are_positions():
    days = np.datetime64("2020-01-01") + np.arange(200)
    y = noisy(np.sin(np.arange(200) / 20), 0.1)
    y[50:55] = np.nan
    fit = regress(y, days)
    np.testing.assert_allclose(fit.values, regress(y).values, atol=1e-6)
    assert fit.predict(days[52]) == pytest.approx(np.sin(52 / 20), abs=0.2)


def test_a_constant_is_its_own_fit():
    fit = regress([0.1] * 7)
    assert fit.values.tolist() == [0.1] * 7
    assert not fit.std().any()


@pytest.mark.parametrize(
    ("y", "kernel", "message"),
    [
        (np.arange(5000), "gaussian", "laplacian"),
        ([1, np.nan, 2], "step", "at least 3"),
        (np.ones((5, 5)), "step", "one signal"),
        ([1, 2, 3], "matern", "no kernel"),
    ],
)
def test_bad_input_names_its_cause(y, kernel, message):
    with pytest.raises(WarmerError, match=message):
        regress(y, kernel=kernel)
