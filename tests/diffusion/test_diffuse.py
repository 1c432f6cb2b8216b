from concurrent.futures import ThreadPoolExecutor

import dense
import numpy as np
import pytest
from scipy import ndimage

from warmer import WarmerError, diffuse
from warmer.diffusion.blur import blur
from warmer.diffusion.diffusivity import DIFFUSIVITIES

SHAPES = [(37,), (1,), (2,), (11, 19), (1, 9), (9, 1), (2, 2), (70, 3), (5, 9, 10), (3, 1, 4)]


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", DIFFUSIVITIES)
@pytest.mark.parametrize("isotropic", [True, False])
def test_agrees_with_dense_algebra(shape, name, isotropic):
    y = noise((2, *shape))
    settings = {
        "contrast": 0.3,
        "presmooth": 0.8,
        "spacing": (1.5, 1.0, 0.7)[: len(shape)],
        "isotropic": isotropic,
    }
    taus = [0.5, 2.0, 7.0]
    expected = y.reshape(2, -1) @ dense.smoother(y, taus, name=name, **settings).T
    for real, tolerance in (np.float64, 1e-11), (np.float32, 2e-5):
        axes = "S" + "ZYX"[-len(shape) :]
        result = diffuse(y.astype(real), tau=taus, diffusivity=name, axes=axes, **settings)
        assert result.dtype == real
        np.testing.assert_allclose(result.reshape(2, -1), expected, atol=tolerance)


@pytest.mark.parametrize("sharpness", [1.1, 3, 8])
def test_any_sharpness_agrees_and_its_flux_peaks_at_the_contrast(sharpness):
    y = noise((1, 30))
    smoother = dense.smoother(y, [2], contrast=0.8, spacing=[1], sharpness=sharpness)
    result = diffuse(y[0], contrast=0.8, tau=2, sharpness=sharpness)
    np.testing.assert_allclose(result, smoother @ y[0], atol=1e-11)
    flux = [
        diffuse([0, rise], contrast=1, tau=1e-6, sharpness=sharpness)[0] for rise in (0.95, 1, 1.05)
    ]
    assert np.argmax(flux) == 1


def test_uneven_samples_are_brownian_regression_in_any_order():
    random = np.random.default_rng(1)
    x, y = np.sort(random.uniform(0, 10, 40)), noise(40)
    gaps = np.diff(x)
    operator = dense.laplacian(np.arange(39), np.arange(1, 40), 1 / (gaps * np.median(gaps)), 40)
    order = random.permutation(40)
    result = diffuse(y[order], x=x[order], diffusivity="linear", tau=0.3)
    np.testing.assert_allclose(result, np.linalg.solve(np.eye(40) - 0.3 * operator, y)[order])


def test_even_positions_are_a_spacing_and_equal_ones_are_averaged():
    y = noise(50)
    by_x = diffuse(y, x=3 + 0.25 * np.arange(50), contrast=2, tau=0.1, steps=3)
    np.testing.assert_allclose(by_x, diffuse(y, spacing=0.25, contrast=2, tau=0.1, steps=3))
    twice = diffuse([0, 1, 2, 3], x=[0, 1, 1, 2], contrast=1, tau=0.1)
    assert twice[1] == pytest.approx(twice[2], abs=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_keeps_the_mean_and_the_range_for_any_step(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(5, 24, random.integers(1, 4)))
    y = noise(shape, seed).astype(random.choice([np.float32, np.float64])) ** 3
    y[random.random(shape) < random.choice([0, 0.3])] = np.nan
    result = diffuse(
        y,
        contrast=10 ** random.uniform(-3, 2),
        presmooth=random.choice([0, 1, 30]),
        tau=10.0 ** random.choice([-4, 0, 3, 9, 50]),
        steps=3,
        diffusivity=random.choice(DIFFUSIVITIES),
    )
    slack = float(20 * np.finfo(y.dtype).eps * np.nanmax(np.abs(y)))
    np.testing.assert_array_equal(np.isnan(result), np.isnan(y))
    assert np.nanmean(result, dtype=float) == pytest.approx(np.nanmean(y, dtype=float), abs=slack)
    assert np.nanmin(y) - slack <= np.nanmin(result) <= np.nanmax(result) <= np.nanmax(y) + slack


def test_nothing_flows_through_missing_pixels_or_out_of_them():
    image = np.full((20, 21), 1000.0)
    image[:, 10], image[:, 11:] = np.nan, 5
    np.testing.assert_array_equal(diffuse(image, contrast=1e4, presmooth=2, tau=1e3), image)
    assert np.isnan(diffuse(np.full(5, np.nan), contrast=1)).all()


def test_a_gap_in_a_signal_is_bridged():
    y = noise(30)
    kept = np.r_[:10, 14:30]
    holed = np.ma.masked_array(y, ~np.isin(np.arange(30), kept))
    expected = diffuse(y[kept], x=kept, contrast=1, presmooth=1, tau=2)
    np.testing.assert_allclose(diffuse(holed, contrast=1, presmooth=1, tau=2)[kept], expected)


def test_channels_and_times_are_apart_in_any_axis_order():
    y = noise((12, 2, 14, 3))
    result = diffuse(y, axes="YCXT", contrast=0.5, tau=2)
    np.testing.assert_array_equal(result[:, 1, :, 2], diffuse(y[:, 1, :, 2], contrast=0.5, tau=2))
    colour = y[:, 0]
    np.testing.assert_array_equal(
        diffuse(colour, contrast=1), diffuse(colour, contrast=1, axes="YXS")
    )


@pytest.mark.parametrize("shape", [(700, 650), (300, 400, 3), (70, 90, 100)])
def test_the_result_is_the_same_for_any_number_of_threads(shape, monkeypatch):
    y = noise(shape).astype(np.float32)

    def run(_=None):
        return diffuse(y, contrast=0.3, presmooth=1, tau=3, steps=2)

    monkeypatch.setenv("WARMER_THREADS", "1")
    expected = run()
    monkeypatch.setenv("WARMER_THREADS", "5")
    with ThreadPoolExecutor(3) as callers:
        for result in callers.map(run, range(3)):
            np.testing.assert_array_equal(result, expected)


def test_large_grids_agree_with_their_transposes():
    y = noise((1100, 530))
    settings = {"contrast": 0.3, "presmooth": 1.2, "tau": 5}
    np.testing.assert_allclose(diffuse(y, **settings), diffuse(y.T, **settings).T, atol=1e-12)


@pytest.mark.parametrize("shape", [*SHAPES, (3, 5000), (5000, 3)])
def test_blur_agrees_with_scipy(shape):
    y, deviations = noise(shape), (2.5, 0.6, 4.0)[: len(shape)]
    expected = ndimage.gaussian_filter(y, deviations, truncate=3)
    np.testing.assert_allclose(blur(np.asfortranarray(y), deviations), expected, atol=1e-12)


def test_integers_keep_their_units_and_the_input_is_untouched():
    y = np.array([[0, 60000], [60000, 0]], ">u2")
    y.flags.writeable = False
    result = diffuse(y, diffusivity="linear", tau=1e9)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, 30000)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2], {"contrast": None}, "Give a contrast"),
        ([1, 2], {"contrast": 0}, "contrast is 0"),
        ([1, 2], {"tau": -1}, "tau is -1"),
        ([1, 2], {"tau": [1, 2], "steps": 3}, "2 sizes for 3 steps"),
        ([1, 2], {"steps": 1.5}, "whole number"),
        ([1, 2], {"sharpness": 1}, "above 1"),
        ([1, 2], {"diffusivity": "tukey"}, "perona-malik"),
        ([1, 2], {"spacing": (1, 2)}, "spacing has 2"),
        ([1, 2], {"spacing": np.nan}, "spacing is nan"),
        ([1, 2], {"x": [1]}, "2 samples"),
        ([1, 2], {"x": [1, np.nan]}, r"x\[1\]"),
        ([1, 2], {"axes": "T"}, "nothing to filter"),
        ([[1, 2]], {"axes": "XX"}, "own letter"),
        ([[1, 2]], {"x": [1, 2]}, "one-dimensional"),
        ([1, np.inf], {}, "1 infinite"),
        ([1j], {}, "real numbers"),
        ([[1], [1, 2]], {}, "real numbers"),
        (np.zeros((2, 2, 2, 2)), {}, "Name their axes"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(WarmerError, match=message):
        diffuse(data, **{"contrast": 1} | options)
