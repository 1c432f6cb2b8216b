import numpy as np
import pytest
from scipy.spatial.distance import pdist

import warmer
from warmer.collection.projection import Projection

MATRIX = np.random.default_rng(0).normal(size=(50, 6)) * [9, 5, 3, 1, 1, 1] + 100


def flat(projection, vectors):
    return (vectors - projection.mean) @ projection.basis


def test_given_vectors_come_back_under_any_name(tmp_path):
    given = {"../a/b": MATRIX, "'; --": MATRIX[:, :1].astype(int), "constant": np.ones((50, 2))}
    collection = warmer.index_vectors(given, into=tmp_path / "c")
    for name, matrix in given.items():
        ids, stored = collection.vectors(name)
        assert ids == list(map(str, range(50)))
        np.testing.assert_array_equal(stored, matrix.astype(np.float32), strict=True)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


def test_marks_stay_with_their_ids_when_vectors_are_replaced(tmp_path):
    first = warmer.index_vectors({"x": MATRIX[:3]}, into=tmp_path, ids=np.array(["a", "b", "c"]))
    warmer.Search(first, like="c", unlike="a").save("kept")
    second = warmer.index_vectors({"y": MATRIX[:3]}, into=tmp_path, ids=["c", "d", "a"])
    assert warmer.Search.load(second, "kept").marks == {"c": "relevant", "a": "irrelevant"}


@pytest.mark.parametrize(
    ("vectors", "ids", "message"),
    [
        (MATRIX, None, "a name"),
        ({"x": MATRIX, "y": MATRIX[1:]}, None, "'y' has 49 rows for 50"),
        ({"x": [[1.0], [1e300]]}, None, "'x' holds NaN or infinity in row 1"),
        ({"x": MATRIX[:2]}, ["a", "a"], "'a' is given 2 times"),
        ({"x": MATRIX[:2]}, [1, 2], "not text"),
    ],
)
def test_faults_are_named_before_anything_is_written(tmp_path, vectors, ids, message):
    with pytest.raises(warmer.WarmerError, match=message):
        warmer.index_vectors(vectors, into=tmp_path / "c", ids=ids)
    assert not (tmp_path / "c").exists()


def test_vectors_and_images_do_not_replace_each_other(source):
    warmer.index(source, features=["lbp"])
    warmer.index_vectors({"x": MATRIX}, into="given")
    with pytest.raises(warmer.WarmerError, match="is the collection of"):
        warmer.index_vectors({"x": MATRIX}, into="photos.warmer")
    with pytest.raises(warmer.WarmerError, match="is the collection of"):
        warmer.index(source, into="given")


@pytest.mark.parametrize("vectors", [MATRIX, MATRIX.T], ids=["tall", "wide"])
def test_without_whitening_distances_keep_their_proportions(vectors):
    projection = Projection.fit(vectors, whiten=False)
    expected = pdist(vectors) / np.sqrt(vectors.var(0).sum())
    np.testing.assert_allclose(pdist(flat(projection, vectors)), expected)
    np.testing.assert_allclose(np.linalg.norm(projection(vectors), axis=1), 1, 1e-6)


def test_whitening_evens_out_strong_axes_and_leaves_faint_ones_faint():
    vectors = np.random.default_rng(1).normal(size=(2000, 3)) * [10, 3, 0.01]
    variances = flat(Projection.fit(vectors, whiten=True), vectors).var(0)
    assert variances == pytest.approx([0.5, 0.5, 0], abs=0.02)


def test_whitening_a_few_items_keeps_near_ones_near():
    random = np.random.default_rng(2)
    vectors = np.repeat(random.normal(size=(2, 40)), 4, 0) + 0.1 * random.normal(size=(8, 40))
    points = Projection.fit(vectors, whiten=True)(vectors)
    assert pdist(points[:4]).max() < 0.3 * np.linalg.norm(points[0] - points[4])
