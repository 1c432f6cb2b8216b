from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.ndimage import median_filter

from warmer.analysis.changes import cleaning
from warmer.analysis.changes.partition import cheapest_cuts, contrasts, moments
from warmer.analysis.changes.profile import fill_profile


def error(design, y):
    return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)


@pytest.mark.parametrize("seed", range(6))
def test_the_partition_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    x, values = np.sort(random.random(27)), random.normal(size=(2, 27)).cumsum(axis=1)
    values[0, random.integers(27)] = np.nan
    weights, edges = np.array([1.0, 0.4]), np.arange(0, 28, 3)

    def piece(start, stop):
        total = 5.0
        for y, weight in zip(values[:, start:stop], weights, strict=True):
            design = np.vander(x[start:stop], 2, increasing=True)[~np.isnan(y)]
            y = y[~np.isnan(y)]
            total += min(weight * error(design[:, :1], y), weight * error(design, y) + 2)
        return total

    costs = {pair: piece(*pair) for pair in combinations(edges, 2)}
    every = ((0, *inner, 27) for k in range(9) for inner in combinations(edges[1:-1], k))
    best = min(every, key=lambda bounds: sum(costs[pair] for pair in pairwise(bounds)))
    previous, cuts = cheapest_cuts(moments(x, values, edges), weights, 5.0, 2.0), [9]
    while cuts[0]:
        cuts.insert(0, previous[cuts[0]])
    assert tuple(edges[cuts]) == best


def test_a_lone_step_has_the_greatest_contrast():
    values = np.repeat([0.0, 2.0], [37, 63])
    values[50] = np.nan
    saved = contrasts(values)
    assert (saved.argmax(), saved.max()) == (37, pytest.approx(4 * 37 * 62 / 99))


@pytest.mark.parametrize(("memory", "worth"), [(0, 1), (0.7, 1), (0, 0.5)])
@pytest.mark.parametrize("shape", ["step", "kink"])
def test_the_profile_matches_dense_least_squares(memory, worth, shape):
    random = np.random.default_rng(1)
    x = np.sort(random.random(60))
    y = random.normal(size=60) + (4 * (x > 0.5) if shape == "step" else 90 * np.abs(x - 0.5))
    y[[0, 20, 21]] = np.nan
    profile = np.full(60, -np.inf)
    fill_profile(x, y, np.array([[0, 60, 5, 55]]), memory, 1.0, worth, profile)

    known = ~np.isnan(y)
    whiten = np.eye(57) - memory * np.eye(57, k=-1)
    whiten[0, 0] = np.sqrt(1 - memory**2)
    powers = list(np.vander(x[known] - 0.5, 6, increasing=True).T)

    def criterion(columns, extra=0):
        misfit = error(whiten @ np.array(columns).T, whiten @ y[known]) + 6 / worth
        return (57 * worth + 6) * np.log(misfit) + (len(columns) + extra) * np.log(57 * worth)

    smooth = min(criterion(powers[:k]) for k in range(1, 7))
    for i in np.flatnonzero(known)[4:50]:
        step, kink = 1.0 * (x[known] >= x[i]), np.maximum(x[known] - x[i], 0)
        abrupt = [criterion([*powers[:k], step]) for k in range(1, 7)]
        abrupt += [criterion([*powers[:2], *own], 1.5) for own in ([kink], [kink, step])]
        assert profile[i] == pytest.approx((smooth - min(abrupt)) / 2, abs=1e-6)
    assert profile[20] == profile[21] == profile[22]


def test_outliers_become_the_running_median():
    values = np.random.default_rng(0).standard_t(2, 500)
    limit, median = 3 * cleaning.spread(np.diff(values)) / np.sqrt(2), median_filter(values, 7)
    fives = median_filter(values, 5)
    strays = np.abs(values - [median, np.roll(fives, 3), np.roll(fives, -3)]) > limit
    expected = np.where(strays.all(axis=0), median, values)
    assert (expected != values).any()
    np.testing.assert_array_equal(cleaning.without_outliers(values, 0.0)[5:-5], expected[5:-5])


@pytest.mark.parametrize("period", [2, 7, 12, 52.18])
def test_a_season_is_subtracted_and_a_step_is_not(period):
    rest = np.repeat([0.0, 3.0], 500) + np.random.default_rng(0).normal(size=1000)
    wave = 5 * np.cos(2 * np.pi * np.arange(1000) / period)
    assert np.std(cleaning.without_seasons(rest + wave) - rest) < 0.4
