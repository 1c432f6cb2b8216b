import json

import numpy as np
import pytest
from samples import blobs, error, noisy, steps

from warmer import WarmerError, denoise, regress

CLEAN = {
    1: 40 * steps(400),
    2: 100.0 * (blobs((48, 56)) > 70),
    3: 100.0 * (blobs((12, 20, 24)) > 70),
}
METHODS = ["diffusion", "warp", "fluid-warp", "auto"]


@pytest.mark.parametrize("dimensions", CLEAN)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_denoises_and_repeats(method, dimensions):
    clean = CLEAN[dimensions]
    y = noisy(clean, 15)
    y.flat[100:104] = np.nan
    result = denoise(y, method=method)
    np.testing.assert_array_equal(np.isnan(result.values), np.isnan(y))
    assert error(result, clean) < (0.6 if method == "fluid-warp" else 0.3) * 15
    assert np.nanmean(result.values) == pytest.approx(np.nanmean(y))
    settings = json.loads(json.dumps(result.settings.to_dict()))
    np.testing.assert_array_equal(denoise(y, settings=settings), result)


@pytest.mark.parametrize("method", METHODS[1:])
def test_units_do_not_matter(method):
    y = noisy(CLEAN[1], 15)
    converted = (denoise(5 - 1e3 * y, method=method).values - 5) / -1e3
    np.testing.assert_allclose(converted, denoise(y, method=method), atol=1e-4)


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("shape", [(2, 100), (100, 2), (3, 3, 30), (30, 30, 3)])
def test_thin_and_colour_data(method, shape):
    assert error(denoise(noisy(np.zeros(shape), 1), method=method), 0) < 0.5


@pytest.mark.parametrize("dimensions", CLEAN)
@pytest.mark.parametrize("criterion", ["cv", "decorrelation", "evidence"])
def test_every_criterion_stops_at_its_least(criterion, dimensions):
    result = denoise(noisy(CLEAN[dimensions], 15), method="diffusion", criterion=criterion)
    assert error(result, CLEAN[dimensions]) < 0.7 * 15
    assert result.trace.criterion == criterion
    assert len(result.settings.channels[0].passes[0].taus) == result.trace.best
    assert result.trace.best < len(result.trace.values) - 1


@pytest.mark.parametrize(
    ("clean", "most"), [(steps(600), 0.3), (2 * np.sin(np.arange(600) / 50), 1)]
)
def test_beats_an_ordinary_gaussian_process(clean, most):
    signals = [noisy(clean, 0.66, seed) for seed in range(4)]
    ours, theirs = (sum(error(fit(y), clean) ** 2 for y in signals) for fit in (denoise, regress))
    assert ours < most * theirs


@pytest.mark.parametrize("dimensions", CLEAN)
@pytest.mark.parametrize("method", ["diffusion", "warp"])
def test_error_bars_cover_the_truth_and_widen_at_edges(method, dimensions):
    clean = CLEAN[dimensions]
    results = [
        denoise(noisy(clean, 25, seed), method=method)
        for seed in range(5 if dimensions == 1 else 1)
    ]
    assert not results[0].has_std
    bounds = np.array([result.interval(0.9) for result in results])
    assert 0.8 < np.mean((bounds[:, 0] < clean) & (clean < bounds[:, 1])) < 0.995
    edge, std = (
        np.diff(clean, prepend=clean[..., :1]) != 0,
        np.mean([r.std() for r in results], axis=0),
    )
    assert std[edge].mean() > 1.2 * np.median(std)


def test_data_left_alone_have_the_noise_as_their_error():
    assert denoise([1.0, 2.0, np.nan], noise=0.5).std()[:2].tolist() == [0.5, 0.5]
    with pytest.raises(WarmerError, match="between 0 and 1"):
        denoise([1.0, 2.0]).interval(90)


@pytest.mark.parametrize("method", ["warp", "fluid-warp"])
def test_the_deformation_keeps_the_ends_and_the_order(method):
    result = denoise(noisy(CLEAN[1], 8), method=method)
    (moved,) = result.deformation
    np.testing.assert_allclose(moved[[0, -1]], 0, atol=1e-6)
    gaps = np.diff(np.arange(400) + moved)
    assert gaps.min() > 0
    assert sorted(np.argsort(gaps)[-4:]) == [79, 159, 239, 319]
    assert denoise(result.data, method="diffusion").deformation is None


def test_options_that_do_not_fit_the_method_are_refused():
    with pytest.raises(WarmerError, match="use sure or cv"):
        denoise(CLEAN[1], method="warp", criterion="evidence")
    with pytest.raises(WarmerError, match="fluid-warp"):
        denoise(CLEAN[1], lame_ratio=1)
    result = denoise(noisy(CLEAN[2], 15), method="fluid-warp", lame_ratio=3)
    assert result.settings.channels[0].passes[0].flow.lame_ratio == 3
