"""Discriminative maps, and the search that has only near misses to follow."""

import json

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import warmer
from warmer.collection.taught import attributes, discriminant
from warmer.collection.taught.discriminant import Discriminant, nearest
from warmer.search.browsing import portraits
from warmer.search.near_misses import vary

# Twenty people in four poses, three times each. Who it is shows far more than the pose does.
PERSON, POSE, TAKE = np.indices((20, 4, 3)).reshape(3, -1)
IDS = [f"{pose}/{person}-{take}" for person, pose, take in zip(PERSON, POSE, TAKE, strict=True)]
LABELS = dict(zip(IDS[:120], POSE[:120].tolist(), strict=False))


def looks(seed=0):
    random = np.random.default_rng(seed)
    joined = np.hstack([2 * random.normal(size=(20, 12))[PERSON], np.eye(4)[POSE]])
    joined += 0.15 * random.normal(size=joined.shape)
    return joined @ np.linalg.qr(random.normal(size=(16, 16)))[0]


@pytest.fixture
def people(tmp_path):
    return warmer.index_vectors({"looks": looks()}, into=tmp_path / "c", ids=IDS)


def right_among_unseen(collection):
    predicted = warmer.Attribute.load(collection, "pose").predict()
    return np.mean([predicted[id] == int(id[0]) for id in IDS[120:]])


def test_the_projection_spans_the_axes_of_fishers_discriminant(monkeypatch):
    monkeypatch.setattr(discriminant, "_RIDGE", 1e-9)
    vectors = looks().astype("f4")
    own = Discriminant.fit([vectors[:, :5], 100 * vectors[:, 5:]], POSE, 4)
    projected = own(vectors[:, :5], 100 * vectors[:, 5:])
    reference = LinearDiscriminantAnalysis().fit_transform(vectors, POSE)
    mixing = np.linalg.lstsq(projected, reference)[0]
    assert projected @ mixing == pytest.approx(reference, abs=1e-3)


@pytest.mark.parametrize("length", [3, 60])
def test_the_accuracy_agrees_with_leaving_each_out(length):
    classes = np.arange(45) % 3
    vectors = np.random.default_rng(0).normal(size=(45, length)) + 0.5 * classes[:, None]
    fits = [
        Discriminant.fit([np.delete(vectors, left, 0)], np.delete(classes, left), 3)
        for left in range(45)
    ]
    guesses = [nearest(fit(vectors[[n]]), fit.corners)[0] for n, fit in enumerate(fits)]
    accuracy = Discriminant.fit([vectors], classes, 3).accuracy
    assert accuracy == pytest.approx(np.mean(guesses == classes), abs=0.05)


def test_an_attribute_is_a_feature_whose_map_sorts_unseen_people(people):
    attribute = warmer.learn_attribute(people, "pose", LABELS)
    assert (attribute.classes, attribute.labels) == ([0, 1, 2, 3], LABELS)
    assert warmer.Collection(people.path).features == people.features == ["looks", "pose"]
    assert right_among_unseen(people) > 0.9

    def purity(feature):
        counts = np.zeros((64, 4))
        np.add.at(counts, (people.spaces[feature].levels[-1].units[120:], POSE[120:]), 1)
        return counts.max(1).sum() / 120

    assert purity("pose") > purity("looks") + 0.3
    warmer.Attribute.delete(people, "pose")
    assert (people.features, warmer.Attribute.names(people)) == (["looks"], [])


def test_the_projection_outlasts_its_objects_and_applies_to_new_ones(tmp_path):
    first = warmer.index_vectors({"looks": looks()[:120]}, into=tmp_path, ids=IDS[:120])
    warmer.learn_attribute(first, "pose", LABELS)
    later = warmer.index_vectors({"looks": looks()[120:]}, into=tmp_path, ids=IDS[120:])
    assert right_among_unseen(later) > 0.9
    resting = warmer.index_vectors({"other": looks()[120:]}, into=tmp_path, ids=IDS[120:])
    with pytest.raises(warmer.WarmerError, match="does not apply"):
        warmer.Attribute.load(resting, "pose")
    assert (
        right_among_unseen(warmer.index_vectors({"other": looks()}, into=tmp_path, ids=IDS)) > 0.9
    )


@pytest.mark.parametrize("name", ["looks", "other"])
def test_indexing_learns_it_again_when_the_features_change(people, name, monkeypatch):
    warmer.learn_attribute(people, "pose", LABELS)
    changed = warmer.index_vectors({name: looks(1)}, into=people.path, ids=IDS)
    with monkeypatch.context() as patch:
        patch.delattr(attributes.Fit, "learn")
        assert right_among_unseen(changed) > 0.9
    assert right_among_unseen(people) > 0.9  # It was opened before.


def test_labels_are_lost_only_on_request(people):
    warmer.learn_attribute(people, "pose", LABELS)
    assert warmer.learn_attribute(people, "pose", LABELS).labels == LABELS
    others = {IDS[0]: ("up", True), IDS[200]: np.float32(2)}
    with pytest.raises(warmer.WarmerError, match="would be lost"):
        warmer.learn_attribute(people, "pose", others)
    assert warmer.learn_attribute(people, "pose", others, add=True).labels == LABELS | others
    assert warmer.learn_attribute(people, "pose", others, replace=True).labels == others


@pytest.mark.parametrize(
    ("name", "labels", "message"),
    [
        ("looks", LABELS, "name of a feature"),
        ("history", LABELS, "name of a feature"),
        ("two\nlines", LABELS, "cannot be named"),
        ("pose", {}, "no labels"),
        ("pose", IDS, "no labels"),
        ("pose", dict.fromkeys(IDS, "up"), "are the same"),
        ("pose", LABELS | {IDS[0]: np.nan}, "has the label nan"),
        ("pose", LABELS | {"nobody": 1}, "no item 'nobody'"),
    ],
)
def test_bad_lessons_are_refused(people, name, labels, message):
    with pytest.raises(warmer.WarmerError, match=message):
        warmer.learn_attribute(people, name, labels)
    assert warmer.Attribute.names(people) == []


def test_an_outside_picture_lies_where_its_twin_does(tmp_path):
    (source := tmp_path / "in").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(99, size=(8, 20, 20))):
        Image.fromarray(pixels.astype("u1")).save(source / f"{number}.png")
    faces = warmer.index(source, into=tmp_path / "c", features="faces")
    warmer.learn_attribute(faces, "odd", {f"{number}.png": number % 2 for number in range(6)})
    [twin] = warmer.Search(faces, like=source / "7.png", features="odd").next(1)
    assert twin.id == "7.png"


def test_near_misses_lead_to_each_person_far_sooner_than_chance(people):
    warmer.learn_attribute(people, "pose", LABELS)
    search, shown = warmer.Search(people, within=IDS[120:]), []
    for _ in range(4):
        page = [hit.id for hit in search.next(5)]
        close = [id for id in page if id[0] == "2"]
        search.mark(partial=close, irrelevant=set(page) - set(close))
        shown += close
    assert len({id[:-2] for id in shown}) >= 9  # Random order would show four of the ten.
    found = min(shown, key=lambda id: sum(other[:-2] == id[:-2] for other in shown))
    search.mark(relevant=found)
    assert search.next(1)[0].id[:-2] == found[:-2]


def test_varied_pages_agree_with_a_plain_greedy_choice(people):
    spaces, tree = list(people.spaces.values()), people.generation.tree
    scores, shown = np.random.default_rng(0).uniform(0.1, 1, 240), [0, 50]
    rows = np.setdiff1d(range(240), shown)
    page, _ = vary(spaces, tree, np.array(shown), rows, scores[rows], 12)
    points = portraits(spaces, tree, np.arange(240))
    for _ in range(12):
        shown.append(np.argmax(scores * (1 - (points @ points[shown].T).max(1, initial=0))))
    assert page.tolist() == shown[2:]


def test_the_command_learns_lists_draws_and_deletes(people, cli, tmp_path):
    rows = [f"{id},$^{pose}$" for id, pose in LABELS.items()]
    (tmp_path / "poses.csv").write_text("\n".join(["file,pose", *rows]))
    result = cli("attribute", "c", "pose", "--labels", "poses.csv", "--plot", "map.png", "--json")
    assert json.loads(result.stdout)["labels"][IDS[-1]] == "$^3$"
    assert (tmp_path / "map.png").is_file()
    texts = [t.get_text() for t in warmer.plot(warmer.Attribute.load(people, "pose")).findobj(Text)]
    assert {"$^0$", "The discriminative map of pose\npurity of the units 100%"} <= set(texts)
    assert "--replace" in cli("attribute", "c", "pose", "--folders", status=1).stderr
    assert cli("attribute", "c", "pose", "--folders", "--replace").stdout.startswith("0/0-0\t0\n")
    assert cli("attribute", "c").stdout == "pose\n"
    cli("attribute", "c", "pose", "--delete")
    assert cli("attribute", "c").stdout == ""
