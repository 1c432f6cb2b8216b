from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import warmer
from warmer.search import baselines
from warmer.search.evaluation import METHODS, _trials


def test_feedback_beats_a_single_query(classes):
    result = warmer.evaluate(classes, searches=12)
    assert tuple(result.recalls) == METHODS
    assert sorted(result.classes) == sorted("012345" * 2)
    for recalls in result.recalls.values():
        assert recalls.shape == (12, 5)
        assert (np.diff(recalls) >= 0).all()
    assert result.recall["gp"][-1] > 0.9 > result.recall["nearest-neighbour"][-1]


def test_recall_counts_the_other_kept_items(tmp_path):
    """With classes far apart every page is right, until the nine others run out."""
    vectors = np.repeat(100 * np.eye(3), 20, 0) + np.random.default_rng(0).normal(size=(60, 3))
    collection = warmer.index_vectors({"x": vectors}, into=tmp_path)
    labels = {id: int(id) // 20 for id in collection.ids}
    methods = ["gp", "nearest-neighbour", "vector-average", "linear-svm"]
    result = warmer.evaluate(collection, labels, methods=methods, searches=3, page=2, keep=10)
    for recall in result.recall.values():
        assert recall == pytest.approx([2 / 9, 4 / 9, 6 / 9, 8 / 9, 1])


def test_labels_that_mean_nothing_give_chance(classes):
    shuffled = np.random.default_rng(0).permutation([id[0] for id in classes.ids])
    result = warmer.evaluate(classes, dict(zip(classes.ids, shuffled, strict=True)), methods="gp")
    assert result.recall["gp"][-1] == pytest.approx(50 / 279, abs=0.05)


def test_a_trial_keeps_some_of_one_class_and_all_the_others():
    labels = np.array([*"a" * 40, *"b" * 5, "c"])
    trials = list(islice(_trials(labels.tolist(), keep=30, seed=0), 6))
    assert sorted(trial.label for trial in trials) == list("aaabbb")
    for trial in trials:
        own = labels == trial.label
        assert trial.wanted[trial.start]
        assert trial.wanted.sum() == min(30, own.sum())
        np.testing.assert_array_equal(trial.allowed, trial.wanted | ~own)


def test_baselines_follow_their_definitions(classes):
    items = baselines.joined_vectors(classes, np.arange(300))
    for part in np.split(items, [10, 16], axis=1):
        assert np.abs(part.mean(0)).max() < 1e-5
        assert np.mean(np.sum(part**2, 1)) == pytest.approx(1, 1e-4)
    marked, relevant = items[[0, 1, 60, 200]], np.array([True, True, False, False])
    query = 2 * marked[:2].mean(0) - marked[2:].mean(0)
    for baseline, distances in [
        (baselines.nearest, cdist(items, marked[:1])),
        (baselines.average, cdist(items, [query], "cosine")),
    ]:
        order = np.argsort(-baseline(items, marked, relevant))
        np.testing.assert_array_equal(order[:50], distances.ravel().argsort()[:50])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": {"0/0": "a", "0/1": "a"}}, "needs two classes"),
        ({"labels": {"0/0": "a", "nope": "b"}}, "no item 'nope'"),
        ({"methods": ["knn"]}, "no method 'knn'"),
        ({"keep": 1}, "keep is 1"),
    ],
)
def test_faults_are_named(classes, arguments, message):
    with pytest.raises(warmer.WarmerError, match=message):
        warmer.evaluate(classes, **arguments)


def test_recall_on_steel_defects(data, tmp_path):
    collection = warmer.index(data / "neu", into=tmp_path)
    result = warmer.evaluate(collection, methods=[*METHODS[:3], "linear-svm"])
    recall = {method: values[-1] for method, values in result.recall.items()}
    assert 1 - recall["gp"] <= min(0.12, (1 - recall["linear-svm"]) / 2)
    assert min(recall["som"], recall["som-distance"]) >= 0.73
