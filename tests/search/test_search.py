import numpy as np
import pytest
from PIL import Image

import warmer
from warmer.search.order import highest
from warmer.search.rankers import RANKERS


def ids(hits):
    return [hit.id for hit in hits]


def judge(search, hits, label="0"):
    found = [id for id in ids(hits) if id.startswith(label)]
    search.mark(relevant=found, irrelevant=set(ids(hits)) - set(found))
    return found


@pytest.fixture
def pictures(tmp_path):
    random = np.random.default_rng(0)
    (tmp_path / "in").mkdir()
    for number in range(40):
        pixels = random.integers(1 + random.integers(255, size=3), size=(32, 32, 3), dtype="u1")
        Image.fromarray(pixels).save(tmp_path / f"in/{number}.png")
    return warmer.index(tmp_path / "in", into=tmp_path / "collection")


@pytest.mark.parametrize("ranker", RANKERS)
def test_feedback_finds_the_class_and_the_feature_that_shows_it(classes, ranker):
    search = warmer.Search(classes, like=["0/0"], ranker=ranker)
    found = [id for _ in range(7) for id in judge(search, search.next(10))]
    assert len(found) >= 40  # Of 49. Chance would give 11.
    assert search.weights["signal"] > 0.5
    assert sum(search.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("start", [{}, {"like": "1/1"}, {"unlike": "1/1"}, {"like": "1/2"}])
def test_every_allowed_item_is_shown_once(classes, ranker, start):
    allowed = classes.ids[::2]
    search = warmer.Search(classes, within=iter(allowed), ranker=ranker, **start)
    hits = [hit for count in (0, 1, 60, 200, 5) for hit in search.next(count)]
    assert sorted(ids(hits)) == sorted(set(allowed) - set(start.values()))
    assert all(0 <= hit.probability <= 1 and np.isfinite(hit.score) for hit in hits)


def test_hits_come_best_first_and_probabilities_fall_when_the_class_runs_out(classes):
    search, means = warmer.Search(classes, like="0/0"), []
    for _ in range(9):
        hits = search.next(10)
        assert hits == sorted(hits, key=lambda hit: -hit.score)
        means.append(np.mean([hit.probability for hit in hits]))
        judge(search, hits)
    assert means[2] > 0.7
    assert means[-1] < 0.2


def test_with_no_example_the_top_labels_come_first_and_cover_the_classes(classes):
    spaces = classes.generation.spaces.values()
    labels = {classes.ids[row] for space in spaces for row in space.levels[0].labels.flat}
    page = ids(warmer.Search(classes).next(15))
    assert set(page) <= labels
    assert len({id[0] for id in page}) == 6


def test_rejections_alone_lead_elsewhere(classes):
    page = ids(warmer.Search(classes, unlike=classes.ids[:100:2]).next(8))
    assert {id[0] for id in page} == set("2345")


@pytest.mark.parametrize("ranker", RANKERS)
def test_a_changed_mark_leaves_no_trace(classes, ranker):
    search = warmer.Search(classes, like=["0/0", "1/0", "2/0"], ranker=ranker)
    assert search.weights
    search.mark(irrelevant=["0/0"])
    search.unmark(["2/0"])
    within = set(classes.ids) - {"2/0"}
    fresh = warmer.Search(classes, like="1/0", unlike="0/0", within=within, ranker=ranker)
    assert search.marks == fresh.marks
    assert ids(search.next()) == ids(fresh.next())


def test_a_partial_mark_leads_until_there_is_a_true_hit(classes):
    search = warmer.Search(classes)
    search.mark(partial=["3/0"])
    assert search.feedback.targets.tolist() == [1]
    assert {hit.id[0] for hit in search.next(3)} == {"3"}
    scores = []
    for mark in "irrelevant", "partial", "relevant":
        search = warmer.Search(classes, like="0/0", within=classes.ids[160:200])
        search.mark(**{mark: classes.ids[150:160]})
        scores.append(np.mean([hit.score for hit in search.next(40)]))
    assert scores[1] == pytest.approx((scores[0] + scores[2]) / 2, abs=0.1)
    assert scores[2] - scores[0] > 0.5


@pytest.mark.parametrize("ranker", RANKERS)
def test_an_outside_picture_counts_like_its_twin_inside(pictures, ranker):
    file, others = pictures.file("7.png"), set(pictures.ids) - {"7.png"}
    expected = [hit.score for hit in warmer.Search(pictures, like="7.png", ranker=ranker).next(5)]
    for example in file, np.asarray(Image.open(file)):
        hits = warmer.Search(pictures, like=example, within=others, ranker=ranker).next(5)
        assert [hit.score for hit in hits] == pytest.approx(expected, abs=1e-3)


def test_the_three_histograms_start_with_one_vote_between_them(pictures):
    weights = warmer.Search(pictures).weights
    assert weights["lbp"] == pytest.approx(1 / 7) == 3 * weights["grey_histogram"]


def test_the_mark_of_an_outside_picture_can_be_changed(pictures):
    search = warmer.Search(pictures, like=[pictures.file("7.png")])
    assert ids(search.next(1)) == ["7.png"]
    search.mark(irrelevant=[pictures.file("7.png")])
    assert [mark for _, mark in search.outside_examples] == ["irrelevant"]
    with pytest.raises(warmer.WarmerError, match="Pass Path"):
        search.mark(relevant=[str(pictures.file("7.png"))])


@pytest.mark.parametrize("ranker", RANKERS)
def test_a_saved_search_goes_on_as_it_would_have(pictures, tmp_path, ranker):
    Image.open(pictures.file("3.png")).rotate(90).save(outside := tmp_path / "outside.png")
    search = warmer.Search(
        pictures, like=[outside, "1.png"], within=pictures.ids[5:], ranker=ranker
    )
    first, second, third, _ = ids(search.next(4))
    search.mark(relevant=first, irrelevant=second, partial=third)
    search.save(name := 'it\'s "50%"; $x$')
    outside.unlink()
    resumed = warmer.Search.load(warmer.Collection(pictures.path), name)
    assert (resumed.ranker, resumed.marks) == (ranker, search.marks)
    assert resumed.next(99) == search.next(99)


def test_a_search_replaces_only_itself_unless_told(pictures):
    search = warmer.Search(pictures, like="1.png")
    search.save("mine")
    search.mark(relevant="2.png")
    search.save("mine")
    with pytest.raises(warmer.WarmerError, match="already"):
        warmer.Search(pictures).save("mine")
    assert list(warmer.Search.load(pictures, "mine").marks) == ["1.png", "2.png"]
    warmer.Search(pictures).save("mine", replace=True)
    assert warmer.Search.load(pictures, "mine").marks == {}
    with pytest.raises(warmer.WarmerError, match="Choose from: 'mine'"):
        warmer.Search.load(pictures, "yours")


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("count", [1, 2, 30])
def test_collections_of_identical_items_can_be_searched(tmp_path, ranker, count):
    collection = warmer.index_vectors({"x": np.ones((count, 3))}, into=tmp_path)
    assert ids(warmer.Search(collection, like="0", ranker=ranker).next(99)) == collection.ids[1:]
    assert len(warmer.Search(collection, ranker=ranker).next(99)) == count


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.mark(relevant=["0/1", "0/999"]), "no item '0/999'"),
        (lambda s: s.mark(relevant=["0/1"], partial=["0/1"]), "both relevant and partial"),
        (lambda s: s.mark(relevant=["0/1", 7]), "7 is no example"),
        (lambda s: s.mark(relevant=np.zeros((9, 9))), "made from vectors"),
        (lambda s: s.next(-1), "-1 items"),
        (lambda s: s.save(""), "cannot be named"),
        (lambda s: setattr(s, "ranker", "svm"), "Choose from: gp"),
        (lambda s: warmer.Search("folder"), "warmer.Collection"),
    ],
)
def test_a_fault_is_named_and_changes_nothing(classes, call, message):
    search = warmer.Search(classes, like="0/0")
    with pytest.raises(warmer.WarmerError, match=message):
        call(search)
    assert search.next() == warmer.Search(classes, like="0/0").next()


@pytest.mark.parametrize("count", [0, 1, 7, 50, 499, 500, 600])
def test_highest_is_a_stable_sort(count):
    scores = np.random.default_rng(count).integers(9, size=500).astype(float)
    np.testing.assert_array_equal(
        highest(scores, count), np.argsort(-scores, kind="stable")[:count]
    )
