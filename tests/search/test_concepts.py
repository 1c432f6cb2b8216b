"""Concepts: learning, tagging, keeping, and their part in searches."""

import json

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from sklearn.metrics import average_precision_score

import warmer
from warmer.search.concepts.chances import Curve
from warmer.search.concepts.selection import regress, select
from warmer.search.covariances import kernel
from warmer.search.rankers import RANKERS

# Four things, each by day and by night, thirty times.
THING, NIGHT, TAKE = np.indices((4, 2, 30)).reshape(3, -1)
IDS = np.array([f"{t}{'dn'[n]}/{k}" for t, n, k in zip(THING, NIGHT, TAKE, strict=True)], object)
FIRE, DARK = IDS[(THING == 0) & (TAKE < 8)], IDS[(NIGHT == 1) & (TAKE < 5)]


def index(folder, kept=slice(None), names=("thing", "light", "din")):
    noise = np.random.default_rng(0).normal(size=(3, 240, 6))
    vectors = noise + np.array([5 * np.eye(6)[THING], 5 * np.eye(6)[NIGHT], 0 * noise[2]])
    return warmer.index_vectors(
        dict(zip(names, vectors[:, kept], strict=False)), into=folder, ids=IDS[kept]
    )


@pytest.fixture
def scenes(tmp_path):
    return index(tmp_path / "c")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    collection = index(tmp_path_factory.mktemp("taught"))
    warmer.learn_concept(collection, "fire", FIRE)
    warmer.learn_concept(collection, "night", DARK)
    return collection


def test_held_out_scores_agree_with_leaving_each_out():
    random = np.random.default_rng(0)
    points = random.normal(size=(2, 12, 3))
    points /= np.linalg.norm(points, axis=2, keepdims=True)
    kernels, factors = np.array([kernel(p, p) for p in points], "f4"), np.array([0.2, 0.05])
    targets, noises = random.random(12), random.uniform(0.1, 1, 12)
    for left, score in enumerate(regress(kernels, factors, targets, noises)[1]):
        rest = np.delete(range(12), left)
        alpha, _, level = regress(
            kernels[:, rest[:, None], rest], factors, targets[rest], noises[rest]
        )
        assert score == pytest.approx(level + factors @ kernels[:, left, rest] @ alpha, abs=1e-5)


def test_selection_takes_features_that_complete_each_other_and_leaves_noise():
    first, second, *noise = np.random.default_rng(0).normal(size=(4, 200, 2))
    belongs = (first[:, 0] > -0.3) & (second[:, 0] > 0.4)
    points = [v / np.linalg.norm(v, axis=1, keepdims=True) for v in (*noise, first, second)]
    kernels = np.array([kernel(p, p) for p in points], "f4")
    for priors in [1, 1, 1, 1], [1, 1, 0.01, 1], [1, 1, 100, 1]:
        chosen = select(kernels, np.array(priors), belongs, np.full(200, 0.1))
        assert list(chosen.items()) == [(3, 1), (2, 1)]


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5])
def test_the_threshold_finds_the_share_that_belongs_without_counter_examples(share):
    random = np.random.default_rng(0)
    belongs = random.random(5000) < share
    scores, examples = belongs + random.normal(0, 0.15, 5000), random.normal(1, 0.15, 20)
    curve = Curve.fit(examples, np.empty(0), scores, 5000)
    assert np.sum((curve(scores) >= 0.5) != belongs) < 0.1 * belongs.sum()
    assert (np.diff(curve(np.sort(scores))) > 0).all()


@pytest.mark.parametrize(
    ("name", "feature", "truth"), [("fire", "thing", THING == 0), ("night", "light", NIGHT == 1)]
)
def test_a_concept_ranks_and_tags_by_its_own_feature(taught, name, feature, truth):
    concept = warmer.Concept.load(taught, name)
    assert list(concept.features) == [feature]
    assert average_precision_score(truth, list(map(concept.rank().get, IDS))) > 0.98
    assert np.mean(np.isin(IDS, list(concept.tag())) == truth) > 0.93
    assert list(concept.tag(threshold=1)) == concept.examples
    assert set(concept.rank(within=IDS[50:70])) == set(IDS[50:70])


@pytest.mark.parametrize("ranker", RANKERS)
def test_concepts_join_a_query_as_wanted_or_unwanted(taught, ranker):
    def folders(**query):
        search = warmer.Search(taught, within=IDS[TAKE >= 8], ranker=ranker, **query)
        return {hit.id[:2] for hit in search.next(12)}

    assert folders(concepts=["fire", "-night"]) == {"0d"}
    assert folders(concepts=["fire", "night"]) == {"0n"}
    assert folders(concepts="-night") == {"0d", "1d", "2d", "3d"}
    assert folders(concepts="night", like=IDS[(THING == 2) & (TAKE < 4)]) == {"2n"}


def test_on_the_maps_a_concept_is_signed_impulses(taught):
    def impulses(concept, feature):
        return warmer.Search(taught, concepts=concept).feedback.on_map(taught.spaces[feature])[-1]

    wanted, units = impulses("fire", "thing"), taught.spaces["thing"].levels[-1].units
    assert wanted.sum() == pytest.approx(0)
    assert wanted[np.unique(units[THING == 0])].sum() == pytest.approx(1, abs=0.1)
    assert impulses("-fire", "thing") == pytest.approx(-wanted)
    assert not impulses("fire", "din").any()


def test_counter_examples_and_other_concepts_narrow_it(scenes):
    by_day, by_night = IDS[:10], IDS[30:40]

    def chance_by_night():
        """Over that by day."""
        chances = warmer.Concept.load(scenes, "fire").rank()
        return sum(map(chances.get, IDS[40:60])) / sum(map(chances.get, IDS[10:30]))

    warmer.learn_concept(scenes, "fire", by_day)
    alone = chance_by_night()
    warmer.learn_concept(scenes, "lamp", by_night)
    assert chance_by_night() < alone
    warmer.Concept.delete(scenes, "lamp")
    assert chance_by_night() == alone
    concept = warmer.learn_concept(scenes, "fire", [], counter_examples=by_night, add=True)
    assert (concept.examples, concept.counter_examples) == (list(by_day), list(by_night))
    assert chance_by_night() < alone / 2


def test_a_saved_search_keeps_its_concepts_and_outlives_them(scenes):
    warmer.learn_concept(scenes, "fire", FIRE)
    search = warmer.Search(scenes, concepts="fire")
    search.save("flames")
    resumed = warmer.Search.load(warmer.Collection(scenes.path), "flames")
    assert (resumed.concepts, resumed.next(20)) == (["fire"], search.next(20))
    warmer.Concept.delete(scenes, "fire")
    assert len({hit.id[0] for hit in warmer.Search.load(scenes, "flames").next(8)}) == 4


def test_examples_rest_while_they_are_gone_and_survive_new_features(scenes):
    warmer.learn_concept(scenes, "fire", FIRE)
    with pytest.raises(warmer.WarmerError, match="No example of the concept 'fire' is in"):
        warmer.Concept.load(index(scenes.path, slice(60, None)), "fire")
    concept = warmer.Concept.load(index(scenes.path, slice(None, None, -1), ["new"]), "fire")
    assert (set(concept.examples), concept.features) == (set(FIRE), {"new": 1})


def test_faults_are_refused_and_lose_nothing(taught):
    faults = {
        "would be lost": lambda: warmer.learn_concept(taught, "fire", FIRE[:3]),
        "no example": lambda: warmer.learn_concept(taught, "fire", [], replace=True),
        "minus means": lambda: warmer.learn_concept(taught, "-x", FIRE),
        "no item": lambda: warmer.learn_concept(taught, "x", ["nothing"]),
        "is both": lambda: warmer.learn_concept(taught, "x", FIRE, counter_examples=FIRE[0]),
        "Choose from: 'fire', 'night'": lambda: warmer.Search(taught, concepts=["-x"]),
        "wanted and unwanted": lambda: warmer.Search(taught, concepts=["fire", "-fire"]),
        "from 0 to 1": lambda: warmer.Concept.load(taught, "fire").tag(threshold=50),
    }
    for message, fault in faults.items():
        with pytest.raises(warmer.WarmerError, match=message):
            fault()
    assert warmer.Concept.names(taught) == ["fire", "night"]
    assert warmer.Concept.load(taught, "fire").examples == list(FIRE)


@pytest.mark.parametrize(("count", "examples"), [(1, 1), (2, 1), (3, 3), (240, 1), (240, 240)])
def test_any_number_of_examples_will_do(tmp_path, count, examples):
    chances = warmer.learn_concept(index(tmp_path, slice(count)), "x", IDS[:examples]).rank()
    assert list(chances)[:examples] == list(IDS[:examples])
    assert all(0 <= chance <= 1 for chance in chances.values())


def test_parts_of_any_kind_teach_it_and_their_parents_get_it(tmp_path):
    (source := tmp_path / "mail").mkdir()
    for n in range(24):
        words = ["the furnace caught fire", "lunch is at noon", "please sign the invoice"][n % 3]
        (source / f"{n}.eml").write_text(f"From: a@example.org\nSubject: no. {n}\n\n{words}\n")
    mail = warmer.index(source, into=tmp_path / "c")
    concept = warmer.learn_concept(mail, "fire", [mail.parts(f"{n}.eml")[0] for n in (0, 3, 6)])
    wanted = {f"{n}.eml" for n in range(0, 24, 3)}
    assert concept.kind == "text"
    assert set(list(concept.rank(kind="message"))[:8]) == wanted
    assert {hit.id for hit in warmer.Search(mail, concepts="fire").next(8)} == wanted


def test_the_command_learns_from_outside_pictures_and_keeps_them(cli, tmp_path):
    random = np.random.default_rng(0)
    for folder, count, low in ("in/dark", 24, 0), ("in/light", 8, 150), ("new", 6, 150):
        (tmp_path / folder).mkdir(parents=True)
        for number in range(count):
            pixels = random.integers(low, low + 60, (16, 16), "u1")
            Image.fromarray(pixels).save(tmp_path / folder / f"{number}.png")
    pictures = warmer.index("in", into="c", features="grey_histogram")
    light = {f"light/{number}.png" for number in range(8)}
    cli("concept", "c", "$^", "new", "--unlike", "in/dark/0.png")
    cli("concept", "c", "$^", "--threshold", 0.1, "--export", "tags.csv")
    assert {row.split(",")[0] for row in (tmp_path / "tags.csv").read_text().split()[1:]} == light
    (tmp_path / "new").rename("gone")
    result = json.loads(cli("concept", "c", "$^", "-n", 8, "--json", "--plot", "c.png").stdout)
    assert {hit["id"] for hit in result["hits"]} == light
    texts = [t.get_text() for t in warmer.plot(warmer.Concept.load(pictures, "$^")).findobj(Text)]
    assert "Examples of $^ (6)" in texts
    assert "light" not in cli("search", "c", "--concept", "-$^", "-n", 9).stdout
    search = warmer.Search(pictures, concepts="$^", like=tmp_path / "gone/0.png")
    assert search.feedback.hints()[0] > 0.5
    assert "nothing else" in cli("concept", "c", "$^", "gone", "--delete", status=1).stderr
    assert cli("concept", "c").stdout == "$^\n"
    cli("concept", "c", "$^", "--delete")
    assert cli("concept", "c", "--json").stdout == "[]\n"
