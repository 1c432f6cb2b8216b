import dense
import numpy as np
import pytest
from samples import blobs, noisy, steps

from warmer import DiffusionGP, WarmerError, diffuse

SIGNAL = noisy(steps(90), 0.66)
CASES = {
    "signal": (SIGNAL, {"contrast": 0.1, "presmooth": 0.7}, [1, 2, 4, 8, 16]),
    "one step": (SIGNAL, {"contrast": 0.5, "sharpness": 4}, [3]),
    "image": (noisy(blobs((14, 17)), 15), {"contrast": 4}, [1, 3]),
    "volume": (noisy(blobs((5, 6, 7)), 15), {"contrast": 4, "presmooth": 1}, [1, 3]),
}


def both(case):
    y, settings, taus = CASES[case]
    spacing = (1.3, 1.0, 0.8)[: y.ndim]
    gp = DiffusionGP(y, noise=0.7, tau=taus, spacing=spacing, **settings)
    return y, gp, dense.smoother(y[None], taus, spacing=spacing, **settings)


def dense_evidence(y, smoother, variance):
    n = y.size
    rest = np.eye(n) - smoother
    misfit = y.ravel() @ rest @ y.ravel() / variance
    return (
        np.linalg.slogdet(rest + 1 / n)[1] - misfit - (n - 1) * np.log(2 * np.pi * variance)
    ) / 2


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_dense_algebra(case):
    y, gp, smoother = both(case)
    kernel = 0.49 * np.linalg.pinv(np.eye(y.size) - smoother, rtol=1e-13) @ smoother
    np.testing.assert_allclose(gp.mean.ravel(), smoother @ y.ravel(), atol=1e-10)
    np.testing.assert_allclose(gp.variance().ravel(), 0.49 * smoother.diagonal(), rtol=1e-9)
    for number in 0, 41, y.size - 1:
        index = np.unravel_index(number, y.shape)
        np.testing.assert_allclose(gp.weights(index).ravel(), smoother[number], atol=1e-12)
        scale = np.abs(kernel[number]).max()
        np.testing.assert_allclose(gp.covariance(number).ravel(), kernel[number], atol=1e-6 * scale)
    evidence, expected = gp.log_evidence(), dense_evidence(y, smoother, 0.49)
    assert evidence == pytest.approx(expected, rel=1e-9, abs=4 * evidence.error)
    assert (evidence.error == 0) == (y.ndim == 1)


@pytest.mark.parametrize(("case", "axis"), [("signal", 0), ("image", 0), ("volume", -1)])
def test_green_is_the_inverse_of_one_steps_operator(case, axis):
    (y, gp, _), settings = both(case), CASES[case][1]
    operator = dense.operators(y[None], spacing=(1.3, 1.0, 0.8)[: y.ndim], **settings)[axis]
    expected = np.linalg.pinv(-operator, rtol=1e-13)[41]
    np.testing.assert_allclose(
        gp.green(41, axis=axis).ravel(), expected, atol=1e-7 * expected.max()
    )


def test_the_evidence_stays_exact_where_almost_nothing_flows():
    """For one step, pdet(I − A) is n·Π links / det(I − τA) by the matrix-tree theorem."""
    y = noisy(1e3 * steps(60), 1)
    operator = dense.operators(y[None], contrast=0.5, sharpness=8, spacing=[1])[0]
    links = 3 * operator.diagonal(1)
    assert links.min() < 1e-25
    expected = np.log(60) + np.log(links).sum() - np.linalg.slogdet(np.eye(60) - 3 * operator)[1]
    gp = DiffusionGP(y, noise=1, contrast=0.5, sharpness=8, tau=3)
    assert gp.log_determinant() == pytest.approx(expected, rel=1e-12)


def test_a_cut_link_makes_two_processes():
    left, right = SIGNAL[:40], SIGNAL[40:]
    settings = {"noise": 0.66, "contrast": 1, "sharpness": 30, "tau": [2, 5]}
    whole = DiffusionGP(np.r_[left, right + 1e11], **settings)
    parts = [DiffusionGP(part, **settings).log_determinant() for part in (left, right)]
    assert whole.log_determinant() == pytest.approx(sum(parts), rel=1e-3)


def test_variance_across_chunks_is_each_samples_own_weight():
    gp = DiffusionGP(noisy(steps(9000), 1), noise=1, contrast=0.2, tau=[5, 50, 500])
    places = [0, 4095, 4096, 8191, 8192, 8999]
    np.testing.assert_allclose(gp.variance()[places], [gp.weights(i)[i] for i in places])


def test_missing_and_unsorted_samples():
    order = np.random.default_rng(0).permutation(90)
    y = np.where(np.arange(90) % 7 == 3, np.nan, SIGNAL)
    kept, settings = ~np.isnan(y), {"contrast": 0.3, "tau": [1, 4]}
    shuffled = DiffusionGP(y[order], x=order, noise=1, **settings)
    plain = DiffusionGP(y[kept], x=np.flatnonzero(kept), noise=1, **settings)
    assert shuffled.log_evidence() == pytest.approx(plain.log_evidence())
    np.testing.assert_array_equal(shuffled.mean, diffuse(y, **settings)[order])
    first = int(np.argmin(order))
    assert shuffled.weights(first) @ np.nan_to_num(y[order]) == pytest.approx(plain.mean[0])


def test_a_hole_in_an_image_counts_for_nothing():
    y = CASES["image"][0]
    holed = np.pad(y, [(0, 3), (0, 0)], constant_values=np.nan)
    whole, part = (DiffusionGP(a, noise=15, diffusivity="linear", tau=2) for a in (y, holed))
    assert part.log_evidence() == pytest.approx(whole.log_evidence(), rel=1e-4)
    np.testing.assert_allclose(part.covariance((3, 4))[:14], whole.covariance((3, 4)), atol=1e-5)


@pytest.mark.parametrize("settings", [{"contrast": 1}, {"contrast": 100, "presmooth": 1}])
def test_the_estimate_for_an_image_is_within_two_percent(settings):
    y, taus = noisy(blobs((40, 40)), 15), [3, 10, 20]
    rest = np.eye(1600) - dense.smoother(y[None], taus, spacing=(1, 1), **settings)
    estimate = DiffusionGP(y, noise=15, tau=taus, **settings).log_determinant()
    assert estimate == pytest.approx(np.linalg.slogdet(rest + 1 / 1600)[1], rel=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DiffusionGP(SIGNAL, noise=0, contrast=1), "noise is 0"),
        (lambda: DiffusionGP(SIGNAL, noise=1, contrast=1, steps=0), "a step"),
        (lambda: DiffusionGP(np.ones((2, 9)), axes="TX", noise=1, contrast=1), "one at a time"),
        (lambda: DiffusionGP(SIGNAL, noise=1, contrast=1).weights(90), "not one sample"),
        (lambda: DiffusionGP([1, np.nan, 2], noise=1, contrast=1).weights(1), "is missing"),
        (lambda: DiffusionGP(SIGNAL, noise=1, contrast=1).green(0, step=1), "no step 1"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(WarmerError, match=message):
        call()
