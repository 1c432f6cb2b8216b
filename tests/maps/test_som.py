import numpy as np
import pytest
from scipy.spatial.distance import cdist

import warmer
from warmer.maps.matching import Matcher
from warmer.maps.sides import side_for
from warmer.maps.training import update


def clusters(count, dimensions=8, seed=0):
    random = np.random.default_rng(seed)
    centres = 3 * random.normal(size=(12, dimensions))
    return centres[random.integers(12, size=count)] + random.normal(size=(count, dimensions))


@pytest.fixture(scope="module")
def fitted():
    items = clusters(4000)
    return items, warmer.TreeSOM(side=32).fit(items)


def test_matching_is_a_full_search_of_the_window_under_the_parent():
    random = np.random.default_rng(1)
    items, codebook = random.random((300, 5), "f4"), random.random((16, 16, 5), "f4")
    parents = random.integers(16, size=300, dtype=np.int32)
    expected = []
    for item, parent in zip(items, parents, strict=True):
        top, left = np.clip(4 * np.array(divmod(parent, 4)) - 2, 0, 8)
        distances = np.linalg.norm(codebook[top : top + 8, left : left + 8] - item, axis=-1)
        row, column = divmod(distances.argmin(), 8)
        expected.append((top + row) * 16 + left + column)
    assert Matcher(items, parents, 4, 16).units(codebook).tolist() == expected


def test_an_epoch_is_the_neighbourhood_weighted_mean():
    random = np.random.default_rng(2)
    items, units = random.random((200, 3), "f4"), random.integers(36, size=200, dtype=np.int32)
    grid = np.indices((6, 6)).reshape(2, -1).T
    weights = np.exp(-cdist(grid, grid[units], "sqeuclidean") / (2 * 1.5**2))
    with_ones = np.column_stack([items, np.ones(200, "f4")])
    result = update(np.zeros((6, 6, 3), "f4"), with_ones, units, 1.5)
    np.testing.assert_allclose(
        result.reshape(36, 3), weights @ items / weights.sum(1)[:, None], 1e-5
    )


def test_descending_the_tree_is_nearly_as_good_as_a_full_search(fitted):
    items, som = fitted
    distances = cdist(items, som.codebook.reshape(-1, 8))
    found = distances[np.arange(len(items)), som.predict(items)]
    assert found.mean() < 1.03 * distances.min(1).mean()


def test_the_map_is_in_order_and_fits_within_clusters(fitted):
    items, som = fitted
    distances = cdist(items, som.codebook.reshape(-1, 8))
    first, second = (np.array(divmod(units, 32)) for units in distances.argsort(1).T[:2])
    assert np.mean(np.abs(first - second).max(0) > 1) < 0.15
    assert distances.min(1).mean() < 0.8 * np.sqrt(8)  # The clusters' centres alone give about √8.


def test_every_unit_is_labelled_with_its_nearest_item(fitted):
    items, som = fitted
    for level in som.levels:
        distances = cdist(level.codebook.reshape(-1, 8), items)
        labels = level.labels.ravel()
        lenders = labels[np.unique(level.units)]
        for unit, label in enumerate(labels):
            own = np.flatnonzero(level.units == unit)
            choice = own if len(own) else lenders
            assert label in choice
            assert distances[unit, label] == pytest.approx(distances[unit, choice].min(), rel=1e-3)


def test_the_seed_decides_the_map(fitted):
    items, som = fitted
    np.testing.assert_array_equal(warmer.TreeSOM(side=32).fit(items).codebook, som.codebook)
    assert not np.array_equal(warmer.TreeSOM(side=32, seed=1).fit(items).codebook, som.codebook)


def test_an_offset_does_not_spoil_the_fit(fitted):
    items, som = fitted
    shifted = warmer.TreeSOM(side=32).fit(items + 1e4)
    error, reference = (
        np.linalg.norm(m.codebook.reshape(-1, 8)[m.predict(x)] - x, axis=1).mean()
        for m, x in ((shifted, items + 1e4), (som, items))
    )
    assert error == pytest.approx(reference, rel=0.02)


@pytest.mark.parametrize("seed", range(25))
def test_any_shape_gives_a_whole_map_within_the_data(seed):
    random = np.random.default_rng(seed)
    count, dimensions = random.choice([1, 2, 7, 300]), random.choice([1, 2, 9])
    side = int(random.choice([2, 3, 5, 17, 40]))
    items = random.integers(random.choice([1, 2, 100]), size=(count, dimensions))
    som = warmer.TreeSOM(side=side).fit(items)
    assert som.codebook.shape == (side, side, dimensions)
    assert items.min() - 1e-2 <= som.codebook.min() <= som.codebook.max() <= items.max() + 1e-2
    assert 0 <= som.labels.min() <= som.labels.max() < count
    np.testing.assert_array_equal(som.predict(items), som.levels[-1].units)


def test_depth_grows_with_the_collection():
    assert [side_for(n) for n in (1, 60, 1800, 45_000, 10**7)] == [2, 4, 32, 128, 256]
    assert [level.side for level in warmer.TreeSOM().fit(clusters(1800)).levels] == [2, 8, 32]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: warmer.TreeSOM(side=2.5), "side 2.5"),
        (lambda: warmer.TreeSOM().codebook, "not been trained"),
        (lambda: warmer.TreeSOM().fit([1, 2]), "shape"),
        (lambda: warmer.TreeSOM().fit([[1], [2, 3]]), "different lengths"),
        (lambda: warmer.TreeSOM().fit([[1], [np.nan]]), "row 1"),
        (lambda: warmer.TreeSOM().fit([[1], [2]]).predict([[1, 2]]), "2 columns"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(warmer.WarmerError, match=message):
        call()
