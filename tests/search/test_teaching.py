"""Keywords and history."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import warmer

KEYWORDS = {"0.png": ["hat", "red trousers"], "1.png": ["hat"], "2.png": ["bag", "hat stand"]}


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for seed in range(12):
        pixels = np.random.default_rng(seed).integers(20 * seed, 20 * seed + 30, (16, 16), "u1")
        Image.fromarray(pixels).save(f"in/{seed}.png")
    return lambda **options: warmer.index("in", features=["grey_histogram"], **options)


def ids(search, count=20):
    return [hit.id for hit in search.next(count)]


@pytest.mark.parametrize(
    "table",
    [
        "file,keywords\n0.png,hat;red trousers\n1.png,hat\n2.png,bag;hat stand\n3.png,\n",
        'File;Tags;by\nin\\0.png;"Hat, Red  Trousers";x\n1.png;hat;y\n2.png;bag|hat stand;z\n',
        "file,keywords\n0.png,hat,red trousers\n1.png,hat\n2.png,bag,hat stand\n",
        "0.png\that\n0.png\tred trousers\n1.png\that\n2.png\tbag; hat stand\nno.png\that\n",
    ],
)
def test_tables_as_people_write_them_give_the_same_keywords(index, table):
    Path("keywords.csv").write_text(table)
    assert index(keywords="keywords.csv").keywords == KEYWORDS


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,keywords\nx.png,hat\n", "names no item"),
        ("file,a,b\n0.png,c,d\n", "several columns"),
        ("file\n0.png\n1.png\n", "no keywords"),
    ],
)
def test_a_bad_table_is_refused_before_any_work(index, table, message):
    Path("keywords.csv").write_text(table)
    with pytest.raises(warmer.WarmerError, match=message):
        index(keywords="keywords.csv")
    assert not Path("in.warmer").exists()


def test_keywords_filter_lead_and_liken(index):
    c = index(keywords=KEYWORDS | {"11.png": "red trousers"})
    assert sorted(ids(warmer.Search(c, keywords=["Hat"]))) == ["0.png", "1.png"]
    assert ids(warmer.Search(c, keywords="hat, -red trousers", like="5.png")) == ["1.png"]
    assert ids(warmer.Search(c, text="a red hat"), 2) == ["0.png", "1.png"]
    for ranker in ("gp", "som"):
        assert ids(warmer.Search(c, like="11.png", ranker=ranker, features="keywords"), 1) == [
            "0.png"
        ]
    assert ids(warmer.Search(c, like="11.png"), 1) == ["0.png"]
    for query in ({"keywords": ["hats"]}, {"text": "hats"}):
        with pytest.raises(warmer.WarmerError, match="closest are 'hat'"):
            warmer.Search(c, **query)


def test_keywords_given_by_hand_outlive_renames_and_new_tables(index, cli):
    c = index(keywords=KEYWORDS)
    cli("keywords", "in.warmer", "1.png", "--add", "mine")
    assert c.keywords["1.png"] == ["hat", "mine"]
    warmer.Search(c, keywords=["mine"]).save("filtered")
    Path("in/1.png").rename("in/one.png")
    c = index(keywords={"one.png": "cap"})
    assert (c.keywords["one.png"], c.keywords["0.png"]) == (["cap", "mine"], KEYWORDS["0.png"])
    assert ids(warmer.Search.load(c, "filtered")) == ["one.png"]
    warmer.tag(c, c.ids, remove="hat; bag")
    assert list(json.loads(cli("keywords", "in.warmer", "--json").stdout)) == [
        "cap",
        "hat stand",
        "mine",
        "red trousers",
    ]


def test_a_saved_search_teaches_until_it_is_deleted(index, cli):
    c = index()
    before = ids(warmer.Search(c, like="0.png"))
    search = warmer.Search(c, like=["0.png", "7.png"])
    assert ids(warmer.Search(c, like="0.png")) == before
    search.save("a secret")
    assert ids(warmer.Search(c, like="0.png"))[0] == "7.png" != before[0]
    assert "history" not in warmer.Search.load(c, "a secret").weights
    assert cli("history", "in.warmer", "--plot", "map.png").stdout == "a secret\t2\n"
    assert Image.open("map.png").width > 1000

    cli("history", "in.warmer", "--delete", "a secret")
    assert (c.features, ids(warmer.Search(c, like="0.png"))) == (["grey_histogram"], before)
    assert b"a secret" not in Path("in.warmer/warmer.sqlite").read_bytes()


def test_a_saved_search_opens_after_its_keywords_are_gone(index):
    c = index(keywords=KEYWORDS)
    warmer.Search(c, text="hat", like="5.png").save("hats")
    warmer.tag(c, c.ids, remove=list(c.keyword_rows))
    search = warmer.Search.load(c, "hats")
    assert (search.text, search.marks, len(search.next(3))) == ("hat", {"5.png": "relevant"}, 3)
