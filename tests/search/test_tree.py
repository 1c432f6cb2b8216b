"""The tree of objects, on films that a small reader makes up from text files.

Each line of such a file is a shot: a seed and a brightness for its frame, then its words.
"""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import warmer
from warmer.collection import readers
from warmer.collection.parts import Details
from warmer.collection.readers import Piece
from warmer.collection.tree import PLAIN, Node, Tree
from warmer.search import shortlist
from warmer.search.covariances import kernel
from warmer.search.gathering import FairGathering, Gathering
from warmer.search.leads import hand_on
from warmer.search.sharing import share, thin


def frame(line):
    seed, low = map(int, line.split()[:2])
    return np.random.default_rng(seed).integers(low, low + 40, (16, 16), "u1")


def read(file, setting):
    yield Piece((), "video")
    for number, line in enumerate(file.read_text().splitlines()):
        shot, span = f"shot{number}", (number, number + 1)
        if line == "broken":
            yield Piece((shot,), "shot", fault="It is torn.")
            continue
        yield Piece((shot,), "shot", Details(span=span), vectors={"motion": np.ones(2)})
        yield Piece((shot, "frame"), "image", Details(span=span, key=line), frame(line))
        if words := " ".join(line.split()[2:]):
            yield Piece((shot, "text"), "text", Details(span=span, text=words))


@pytest.fixture
def films(tmp_path, monkeypatch, in_process):
    reads = []
    module = SimpleNamespace(
        VERSION=1,
        companions=lambda file, setting: [],
        read=lambda file, setting: reads.append(file.name) or read(file, setting),
        picture=lambda file, details, setting, longest: frame(details.key),
    )
    monkeypatch.setitem(sys.modules, f"{readers.__name__}.video", module)
    (source := tmp_path / "films").mkdir()
    (source / "a.mp4").write_text("1 0 a quiet harbour\n2 200 the lighthouse\n3 100")
    (source / "b.mp4").write_text("4 50 market day\nbroken\n5 150 a lighthouse keeper")
    (source / "c.mp4").write_text("\n".join(f"{n} {2 * n} filler {n}" for n in range(6, 80)))
    from PIL import Image

    Image.fromarray(frame("99 200")).save(source / "bright.png")

    def index(**options):
        reads.clear()
        options.setdefault("features", ["grey_histogram"])
        return warmer.index(source, into=tmp_path / "c", **options)

    return SimpleNamespace(source=source, index=index, reads=reads)


def test_parts_have_ids_places_pictures_and_features_of_their_kind(films):
    c = films.index()
    assert c.ids == ["a.mp4", "b.mp4", "bright.png", "c.mp4"]
    assert [(p, p.kind, p.span) for p in c.parts("b.mp4")] == [
        ("b.mp4#shot0", "shot", (0, 1)),
        ("b.mp4#shot2", "shot", (2, 3)),
    ]
    assert c.parts("a.mp4#shot1")[1].text == "the lighthouse"
    assert c.skipped == {"b.mp4#shot1": "It is torn"}
    assert c.features == ["grey_histogram", "motion", "text"]
    ids, vectors = c.vectors("grey_histogram")
    assert (ids[:2], len(vectors)) == (["bright.png", "a.mp4#shot0#frame"], 80)
    np.testing.assert_array_equal(c.picture("a.mp4#shot1#text"), frame("2 200"))
    with pytest.raises(warmer.WarmerError, match="no part"):
        c.row("a.mp4#shot9")


def test_an_update_reads_only_what_changed_and_marks_stay_on_parts(films, tmp_path):
    warmer.Search(films.index(), like="b.mp4#shot2", kind="shot").save("keeper")
    (films.source / "b.mp4").rename(films.source / "z.mp4")
    (films.source / "a.mp4").write_text("7 10 new")
    updated = films.index()
    assert films.reads == ["a.mp4"]
    search = warmer.Search.load(updated, "keeper")
    assert (search.marks, search.kind) == ({"z.mp4#shot2": "relevant"}, "shot")
    both = films.index(features=["+lbp"])
    fresh = warmer.index(films.source, into=tmp_path / "fresh", features=["grey_histogram", "lbp"])
    for feature in fresh.features:
        assert both.vectors(feature)[0] == fresh.vectors(feature)[0]
        np.testing.assert_array_equal(both.vectors(feature)[1], fresh.vectors(feature)[1])


@pytest.mark.parametrize("ranker", ["gp", "som", "som-distance"])
@pytest.mark.parametrize("indexed", [False, True])
def test_relevance_reaches_parents_children_and_siblings(films, monkeypatch, ranker, indexed):
    if indexed:
        monkeypatch.setattr("warmer.collection.writer.FEWEST_ITEMS", 10)
        monkeypatch.setattr(shortlist, "is_worthwhile", lambda *_: True)
    c = films.index()

    def first(**query):
        return warmer.Search(c, ranker=ranker, **query).next(1)[0]

    hit = first(text="harbour")
    assert (hit.id, hit.part, hit.part.span) == ("a.mp4", "a.mp4#shot0", (0, 1))
    assert first(text="keeper", kind="image").id == "b.mp4#shot2#frame"
    assert first(like="a.mp4#shot1#frame", kind="text").id == "a.mp4#shot1#text"
    assert first(like="bright.png", kind="shot", features="grey_histogram").part.span == (1, 2)
    assert first(like=frame("98 200"), kind="shot", within="a.mp4").id == "a.mp4#shot1"


def test_a_short_film_with_a_match_beats_a_long_one_without(films):
    hit = warmer.Search(films.index(), like="bright.png").next(1)[0]
    assert (hit.id, hit.part) == ("a.mp4", "a.mp4#shot1")


@pytest.mark.parametrize("kind", [None, "shot", "image", "text"])
def test_a_tour_and_a_search_show_everything_once(films, kind):
    c = films.index()
    expected = c.ids if kind is None else map(c.generation.id, c.generation.tree.of_kind(kind))
    search, shown = warmer.Search(c, kind=kind), []
    while page := [hit.id for hit in search.next(3)]:
        shown += page
        search.mark(**{"relevant" if len(shown) == 6 else "irrelevant": page})
    assert sorted(shown) == sorted(expected)


def test_scores_of_shots_are_the_dense_posterior_mean(films):
    for film in films.source.glob("*.mp4"):
        film.unlink()
    for number in range(30):
        (films.source / f"{number}.mp4").write_text(f"{number} {7 * number}")
    c = films.index()
    marks = {f"{n}.mp4#shot0": n < 9 for n in range(0, 30, 4)}
    search = warmer.Search(c, kind="shot", features="grey_histogram")
    search.mark(
        **{
            m: [id for id in marks if marks[id] == (m == "relevant")]
            for m in ("relevant", "irrelevant")
        }
    )
    ids, space = c.vectors("grey_histogram")[0], c.spaces["grey_histogram"]
    hits, [weight] = search.next(10), search._ranked().ranker("gp").weights
    marked, shown = (
        space.points[[ids.index(f"{id}#frame") for id in some]]
        for some in (marks, [hit.id for hit in hits])
    )
    noisy = 0.1 + weight * kernel(marked, marked) + 0.03 * np.eye(len(marks))
    dense = (0.1 + weight * kernel(shown, marked)) @ np.linalg.solve(noisy, list(marks.values()))
    np.testing.assert_allclose([hit.score for hit in hits], dense, atol=3e-3)


def forest(seed, items=40):
    """Random outlines: videos of shots, which hold pictures and texts."""
    random, outlines = np.random.default_rng(seed), []
    for _ in range(items):
        nodes = [Node(-1, "", "video", "")]
        for shot in range(random.integers(4)):
            parent = len(nodes)
            nodes.append(Node(0, f"s{shot}", "shot", ""))
            kinds = random.choice(["image", "text"], random.integers(4)).tolist()
            nodes += [Node(parent, f"p{n}", kind, '{"key":"#"}') for n, kind in enumerate(kinds)]
        outlines.append(nodes if len(nodes) > 1 else list(PLAIN))
    return Tree.of(outlines), outlines


@pytest.mark.parametrize("seed", range(5))
def test_sharing_and_gathering_match_plain_walks_of_the_tree(seed):
    tree, outlines = forest(seed)
    assert [tree.outline(item) for item in range(40)] == outlines
    rows, images = np.arange(len(tree)), tree.of_kind("image")
    values = np.random.default_rng(seed).random(len(tree))

    def children(row):
        return np.flatnonzero(tree.parents == row).tolist() if row >= 0 else []

    def below(row):
        return [row] + [part for child in children(row) for part in below(child)]

    shares, hints = share(tree, images, rows), hand_on(tree, images, values[images])
    sums = Gathering(tree, lambda some: values[some]).scores(rows)
    for row, parent in enumerate(tree.parents):
        own, beside = ([r for r in some if r in images] for some in (below(row), children(parent)))
        assert sorted(images[shares.places[shares.marks == row]]) == (own or beside)
        if own or beside:
            assert hints[row] == pytest.approx(values[own or beside].max() * (1 if own else 0.95))
        others = [r for c in children(parent) if tree.kind(c) != tree.kind(row) for r in below(c)]
        around = values[[parent, *others]].sum() if parent >= 0 else 0
        assert sums[row] == pytest.approx(values[below(row)].sum() + around)


def regions(counts):
    return Tree.of([[*PLAIN, *[Node(0, "r", "region", "")] * count] for count in counts])


def test_many_parts_alone_are_no_advantage():
    tree = regions([1, 30] * 400)
    luck = np.random.default_rng(0).normal(size=len(tree)) * (tree.parents >= 0)
    scores = FairGathering(tree, lambda rows: luck[rows], 1).scores(np.arange(800))
    assert scores[1::2].mean() == pytest.approx(scores[::2].mean(), abs=0.45)
    luck[-1] = 9
    assert FairGathering(tree, lambda rows: luck[rows], 1).scores(np.arange(800)).argmax() == 799


def test_thinned_marks_keep_their_weight():
    tree = regions([20] * 100)
    shares = thin(share(tree, tree.of_kind("region"), np.arange(100)), np.arange(100) < 5)
    assert len(shares.marks) < 500
    np.testing.assert_allclose(np.bincount(shares.marks, shares.weights), 1)
    np.testing.assert_array_equal(shares.places // 20, shares.marks)
