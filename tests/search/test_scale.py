"""The maps as the index, and thousands of marks, against full scans and dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import warmer
from warmer.collection import writer
from warmer.features import siglip
from warmer.maps.cells import partition
from warmer.search import gp, shortlist
from warmer.search.covariances import kernel
from warmer.search.feedback import Feedback
from warmer.search.rankers import RANKERS

LABELS = np.arange(20_000) % 200


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    random = np.random.default_rng(0)
    vectors = {
        name: random.normal(size=(200, 24))[LABELS] + random.normal(size=(len(LABELS), 24))
        for name in "ab"
    }
    return warmer.index_vectors(vectors, into=tmp_path_factory.mktemp("large"))


def found(collection, label, **options):
    search, total = warmer.Search(collection, like=str(label), **options), 0
    for _ in range(4):
        shown = {hit.id for hit in search.next(10)}
        assert len(shown) == 10
        assert shown <= set(options.get("within", shown))
        hits = {id for id in shown if LABELS[int(id)] == label}
        search.mark(relevant=sorted(hits), irrelevant=sorted(shown - hits))
        total += len(hits)
    return total


def test_cells_hold_each_item_once_under_its_nearest_centre():
    items = np.random.default_rng(0).normal(size=(1000, 5)).astype("f4")
    centres = np.vstack([items[:30], [[99] * 5]], dtype="f4")
    cells = partition(centres, items)
    np.testing.assert_array_equal(cells.of_item, cdist(items, centres).argmin(1))
    expected = [item for cell in (7, 30, 2) for item in np.flatnonzero(cells.of_item == cell)]
    assert cells.items(np.array([7, 30, 2])).tolist() == expected
    np.testing.assert_allclose(cells.centres[7], items[cells.of_item == 7].mean(0), atol=1e-5)


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_maps_find_what_a_full_scan_does(large, ranker, monkeypatch):
    rare = [id for id in large.ids if LABELS[int(id)] >= 6 or int(id) < 6000]
    through_maps = sum(found(large, label, ranker=ranker, within=rare) for label in range(6))
    monkeypatch.setattr(shortlist, "is_worthwhile", lambda *_: False)
    scanned = sum(found(large, label, ranker=ranker, within=rare) for label in range(6))
    assert through_maps >= 0.97 * scanned > 120


def test_a_round_scores_few_items(large, monkeypatch):
    counts, scores = [], gp.GaussianProcess.scores
    monkeypatch.setattr(
        gp.GaussianProcess,
        "scores",
        lambda self, rows: counts.append(len(rows)) or scores(self, rows),
    )
    assert found(large, 3) >= 38
    assert max(counts) <= len(large) / 8


def test_pages_stay_full_when_within_shuts_out_the_best_cells(large):
    far = np.argsort(large.generation.spaces["a"].points @ large.generation.spaces["a"].points[0])
    within = list(map(str, far[:9000]))
    search = warmer.Search(large, like="0", within=within)
    hits = [hit.id for count in (100, 150, 1000, 9000) for hit in search.next(count)]
    assert sorted(hits) == sorted(within)


def test_words_lead_until_marks_overrule_them(large, monkeypatch):
    collection = warmer.Collection(large.path)
    space = collection.generation.spaces.pop("a")
    space.recipe = replace(space.recipe, model="any")
    collection.generation.spaces["siglip"] = space
    direction = space.vectors[LABELS == 7].mean(0)
    monkeypatch.setattr(siglip, "embed_text", lambda text, model: direction)
    search = warmer.Search(collection, text="sevens")
    first = [hit.id for hit in search.next(20)]
    assert first == list(map(str, np.argsort(-space.vectors @ direction)[:20]))
    assert 0.2 < search.page[0].probability < 0.99
    search.mark(irrelevant=first, relevant=["9", "209", "409"])
    assert np.mean([LABELS[int(hit.id)] == 9 for hit in search.next(20)]) > 0.8


def test_thousands_of_marks_rank_like_the_dense_posterior(large):
    random = np.random.default_rng(1)
    rows, unseen = np.split(random.permutation(len(LABELS))[:6000], [2000])
    spaces, targets = list(large.generation.spaces.values()), (LABELS[rows] < 12) * 1.0
    model = gp.GaussianProcess(spaces, Feedback(large.generation.tree, [], rows, targets))

    def covariance(items):
        pairs = zip(model.weights, spaces, strict=True)
        return 0.1 + sum(w * kernel(s.points[items], s.points[rows]) for w, s in pairs)

    dense = covariance(unseen) @ np.linalg.solve(covariance(rows) + 0.02 * np.eye(2000), targets)
    ours, theirs = (
        np.sum(LABELS[unseen[np.argsort(-s)[:200]]] < 12) for s in (model.scores(unseen), dense)
    )
    assert ours >= 0.97 * theirs > 150


def test_the_index_follows_added_and_removed_images(tmp_path, monkeypatch):
    from PIL import Image

    monkeypatch.setattr(writer, "FEWEST_ITEMS", 50)
    monkeypatch.setattr(shortlist, "is_worthwhile", lambda *_: True)
    monkeypatch.setattr(shortlist, "_KEPT", 1)
    monkeypatch.setattr(shortlist, "_KEPT_PER_HIT", 3)

    def draw(name, seed, low):
        pixels = np.random.default_rng(seed).integers(low, low + 50, (16, 16), "u1")
        Image.fromarray(pixels).save(tmp_path / f"in/{name}.png")

    (tmp_path / "in").mkdir()
    for number in range(100):
        draw(f"old{number}", number, number)
    options = {"into": tmp_path / "c", "features": ["grey_histogram"]}
    before = warmer.index(tmp_path / "in", **options).generation.spaces["grey_histogram"]
    for number in range(4):
        draw(f"new{number}", number, 200)
        (tmp_path / f"in/old{number}.png").unlink()
    collection = warmer.index(tmp_path / "in", **options)
    after = collection.generation.spaces["grey_histogram"]
    np.testing.assert_array_equal(after.levels[-1].codebook, before.levels[-1].codebook)
    hits = warmer.Search(collection, like="new0.png").next(3)
    assert {hit.id for hit in hits} == {"new1.png", "new2.png", "new3.png"}
