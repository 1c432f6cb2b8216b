import json
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from scipy.signal import lfilter

from warmer import WarmerError, changepoints

T = np.arange(300)
STEPS = np.repeat([0.0, 6.0, 1.0], [200, 150, 250])


def noise(seed=0, shape=600):
    return np.random.default_rng(seed).normal(size=shape)


def test_positions_sizes_and_layers():
    y, x = STEPS + noise(), 10 + np.arange(600) / 4
    found = changepoints(y, x=x)
    assert found.indices.tolist() == [200, 350]
    assert found.positions.tolist() == [60, 97.5]
    assert found.sizes == pytest.approx([6, -5], abs=0.4)
    assert (found.confidence > 0.99).all()
    assert [(layer.top, layer.base, layer.samples) for layer in found.layers] == [
        (10, 60, 200),
        (60, 97.5, 150),
        (97.5, x[-1], 250),
    ]
    for layer, part in zip(found.layers, np.split(y, [200, 350]), strict=True):
        assert (layer.mean, layer.std) == pytest.approx((part.mean(), part.std()))


JUMP_FREE = {
    "white": lambda r, t: r.normal(size=len(t)),
    "correlated": lambda r, t: lfilter([1], [1, -0.8], r.normal(size=len(t))),
    "heavy tails": lambda r, t: r.standard_t(3, len(t)),
    "slow sine": lambda r, t: 2 * np.sin(t / 150) + r.normal(size=len(t)),
    "curved trend": lambda r, t: (t / 500) ** 2 + r.normal(size=len(t)),
    "weekly": lambda r, t: 8.0 * (t % 7 > 4) + r.normal(size=len(t)),
    "rounded": lambda r, t: r.normal(0, 0.3, len(t)).round(),
    "rare counts": lambda r, t: r.poisson(0.05, len(t)),
    "copied columns": lambda r, t: r.normal(size=(len(t), 1)) * np.ones(6),
}


@pytest.mark.parametrize("kind", JUMP_FREE)
def test_few_false_changes_and_a_true_one_found(kind):
    t = np.arange(2000)
    series = [JUMP_FREE[kind](np.random.default_rng(seed), t) for seed in range(20)]
    assert sum(len(changepoints(y)) for y in series) <= 2
    for y in series[:5]:
        assert 777 in changepoints((y.T + 12 * (t >= 777)).T).indices


@pytest.mark.parametrize(("gain", "offset"), [(1e-12, 0), (-3, 5), (1e9, 1e15)])
def test_units_do_not_matter(gain, offset):
    y, x = STEPS / 4 + noise(), np.arange(600.0)
    plain, scaled = changepoints(y), changepoints(gain * y + offset, x=1e-3 * x + 1e4)
    assert plain.indices.tolist() == scaled.indices.tolist() != []
    assert scaled.sizes == pytest.approx(gain * plain.sizes, rel=1e-5)
    assert scaled.confidence == pytest.approx(plain.confidence, abs=1e-5)


def test_indices_are_the_callers_rows_in_any_order():
    order = np.random.default_rng(1).permutation(600)
    days = np.datetime64("2020-01-01") + np.cumsum(np.random.default_rng(2).integers(1, 4, 600))
    found = changepoints((STEPS + noise())[order], x=days[order])
    assert order[found.indices].tolist() == [200, 350]
    assert (found.positions == days[[200, 350]]).all()


def test_python_datetimes_are_positions_in_utc():
    start = datetime(2024, 1, 1, 2, tzinfo=timezone(timedelta(hours=2)))
    found = changepoints(STEPS, x=[start + timedelta(hours=hour) for hour in range(600)])
    assert found.positions[0] == np.datetime64("2024-01-09T08")


def test_a_gap_in_a_trend_is_no_change_and_one_over_a_step_is():
    y = np.arange(600) / 10 + noise()
    y[250:350] = np.nan
    assert len(changepoints(y)) == 0
    y[300:] += 30
    found = changepoints(y)
    assert found.indices.tolist() == [350]
    assert found.sizes == pytest.approx([30], abs=1)
    assert np.array_equal(np.isnan(found.fitted), np.isnan(y))


def test_a_change_of_slope():
    found = changepoints(np.maximum(np.arange(600) - 400, 0) / 2 + noise())
    assert found.indices == pytest.approx([400], abs=3)
    assert abs(found.sizes[0]) < 1.5


def test_an_outlier_beside_a_step_does_not_move_it():
    y = STEPS + noise() / 4
    y[[197, 203, 353]] = 6, 0, 6
    assert changepoints(y).indices.tolist() == [200, 350]


def test_a_smeared_step_is_one_change():
    y = np.interp(np.arange(600), [295, 305], [0, 30]) + noise()
    assert changepoints(y).indices == pytest.approx([300], abs=3)


def test_columns_share_changes_and_may_lack_values():
    y = noise(shape=(600, 4)) * [1, 1e6, 0, np.nan]
    y[200:, 0] += 6
    y[450:, 1] -= 6e6
    y[:100, 1] = np.nan
    found = changepoints(y)
    assert found.indices.tolist() == [200, 450]
    assert found.sizes[:, :3] / [1, 1e6, 1] == pytest.approx(6 * np.eye(2, 3) * [1, -1, 1], abs=0.4)
    assert np.isnan(found.layers[0].mean).tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "y", [[5], [0, 0, 9, 9], [0.1] * 99, [np.nan] * 20, T, T**2, np.sin(T / 3), np.sin(T / 25)]
)
def test_tiny_constant_and_smooth_data_have_no_changes(y):
    found = changepoints(y)
    assert found.indices.shape == found.sizes.shape == (0,)


@pytest.mark.parametrize("length", [6, 20, 50, 3000])
def test_clean_steps_are_found_exactly(length):
    found = changepoints(np.repeat([2, 7, 3], length))
    assert found.indices.tolist() == [length, 2 * length]
    assert found.sizes == pytest.approx([5, -4])


@pytest.mark.parametrize(("layers", "length"), [(20, 40), (200, 300)])
def test_many_regular_layers_are_neither_a_season_nor_noise(layers, length):
    y = 3.0 * (np.arange(layers) % 2).repeat(length) + noise(shape=layers * length)
    assert changepoints(y).indices == pytest.approx(np.arange(1, layers) * length, abs=5)


def test_confidence_and_ranges_are_calibrated():
    stated, right, inside = [], [], []
    truth = np.arange(1, 100) * 400
    for seed in range(4):
        found = changepoints(0.8 * (np.arange(100) % 2).repeat(400) + noise(seed, 40_000))
        nearest = truth[np.abs(found.indices[:, None] - truth).argmin(axis=1)]
        stated += list(found.confidence)
        right += list(np.abs(found.indices - nearest) <= 5)
        inside += list((found.ranges[:, 0] <= nearest) & (nearest <= found.ranges[:, 1]))
    assert 0.6 < np.mean(right) < 0.9
    assert np.mean(stated) == pytest.approx(np.mean(right), abs=0.05)
    assert np.mean(inside) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("y", "x", "message"),
    [
        ([], None, "shape"),
        (np.zeros((3, 1000)), None, "one row for each sample"),
        ([1, np.inf], None, "infinite"),
        (["a"], None, "real numbers"),
        ([1, 2], [1], "2 samples"),
        ([1, 2], [1, np.nan], "needs a position"),
    ],
)
def test_bad_input(y, x, message):
    with pytest.raises(WarmerError, match=message):
        changepoints(y, x=x)


def test_the_nile_falls_when_the_dam_is_built(data):
    flow = json.loads((data / "tcpd/nile.json").read_text())["series"][0]["raw"]
    assert changepoints(flow).indices.tolist() == [28]
