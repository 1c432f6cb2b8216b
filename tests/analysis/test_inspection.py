from dataclasses import replace

import numpy as np
import pytest

import warmer
from warmer.analysis import inspection
from warmer.analysis.denoise import METHODS
from warmer.analysis.inspection import Inspection, extremes


def halves(*shape):
    clean = np.where(np.arange(shape[-1]) < shape[-1] // 2, 0.0, 8.0)
    return np.random.default_rng(0).normal(clean, 1, shape)


def everywhere(array):
    return tuple(slice(0, length) for length in array.shape)


def stopped(result, steps):
    """Settings whose main method takes so many steps at every place."""
    [filter] = result.settings.channels
    taus = tuple(np.diff(result.trace.times)[:steps])
    run = replace(filter.passes[0], taus=taus, window=0, share=1)
    return replace(result.settings, channels=(replace(filter, passes=(run,)),))


@pytest.mark.parametrize("method", METHODS[1:])
def test_any_method_can_be_cut_short_and_probed(method):
    data = halves(24, 32)
    result = warmer.denoise(data, method=method)
    look, whole = Inspection(result), everywhere(data)
    assert np.array_equal(look.after(0, whole)[0], data)
    assert np.array_equal(look.after(None, whole)[0], result.values)
    expected = warmer.denoise(data, settings=stopped(result, 1)).values
    assert look.after(1, whole)[0] == pytest.approx(expected)
    weights = look.weights((12, 12)).values
    assert weights.sum() == pytest.approx(1, abs=0.05)
    assert weights[:, :16].sum() > 0.8
    assert weights.max() < 0.9


def test_a_region_matches_the_whole():
    data = halves(40, 240)
    result = warmer.denoise(data, method="diffusion")
    region = (slice(5, 20), slice(100, 140))
    expected = warmer.denoise(data, settings=stopped(result, 3)).values[region]
    assert Inspection(result).after(3, region)[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [(200,), (30, 40), (8, 12, 14)])
def test_a_diffusions_weights_make_its_value(shape):
    data = halves(*shape)
    data.flat[3] = np.nan
    look = Inspection(warmer.denoise(data, method="diffusion"))
    point = tuple(length // 2 for length in shape)
    weights = look.weights(point, 3)
    assert weights.values.min() >= 0
    value = look.after(3, everywhere(data))[0][point]
    assert np.nansum(weights.values * data[weights.region]) == pytest.approx(value, abs=1e-3)
    with pytest.raises(warmer.WarmerError, match="missing"):
        look.weights(tuple(map(int, np.unravel_index(3, shape))))


def test_the_response_to_a_nudge_is_the_row_of_a_linear_flow(monkeypatch):
    data = halves(120)
    result = warmer.denoise(data, method="diffusion")
    [filter] = result.settings.channels
    linear = replace(filter.passes[0], flow=inspection.Diffusion("linear"))
    settings = replace(result.settings, channels=(replace(filter, passes=(linear,)),))
    look = Inspection(replace(result, settings=settings))
    row = look.weights((30,), 4).values
    monkeypatch.setattr(inspection, "_smoother_row", inspection._response)
    assert look.weights((30,), 4).values == pytest.approx(row, abs=1e-4)


def test_a_signal_is_seen_in_order_of_position():
    random = np.random.default_rng(1)
    x, data, order = (
        random.exponential(size=150).cumsum(),
        halves(2, 150).T,
        random.permutation(150),
    )
    plain, shuffled = (
        Inspection(warmer.denoise(data[rows], x=x[rows], axes="XC", method="diffusion"), channel=1)
        for rows in (slice(None), order)
    )
    assert np.array_equal(shuffled.data[0], data[:, 1])
    assert shuffled.after(2, (slice(50, 90),)) == pytest.approx(plain.after(2, (slice(50, 90),)))
    assert shuffled.weights((70,)).values == pytest.approx(plain.weights((70,)).values)


def test_extremes_keep_spikes_and_gaps():
    values = np.random.default_rng(0).normal(size=10_001)
    values[[17, 10_000]], values[4000:4500] = (40, -40), np.nan
    picks = extremes(values, 200)
    assert len(picks) <= 200
    assert {17, 10_000} < set(picks)
    assert np.isnan(values[picks]).any()
