import csv
import threading
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import warmer
from warmer.web import drafts, sessions


def ids(page):
    return [item["id"] for item in page["items"]]


def marks(state):
    return {item["id"]: mark for item, mark in state["marks"]}


def number(server, id):
    return server("GET", "/items", params={"match": id})["items"][0]["number"]


def judge(page, kind):
    return {
        item["number"]: "relevant" if item["id"].startswith(kind) else "irrelevant"
        for item in page["items"]
    }


def begin(server, id="grain/1.png", count=10):
    state = server("POST", "/searches", json={"like": [number(server, id)], "count": count})
    return f"/searches/{state['key']}", state["page"]


def test_pages_and_outlook_are_the_librarys_across_a_restart(server, collection):
    search = warmer.Search(collection, like=["grain/1.png"])
    path, page = begin(server, count=20)
    for round in range(5):
        assert ids(page) == [hit.id for hit in search.next(20)]
        right = [id for id in ids(page) if id.startswith("grain")]
        search.mark(relevant=right, irrelevant=set(ids(page)) - set(right))
        if round == 3:
            server.restart()
        page = server("POST", f"{path}/next", json={"marks": judge(page, "grain")})
    search.next(20)
    outlook = server("GET", f"{path}/outlook")
    assert outlook["weights"] == pytest.approx(search.weights)
    assert outlook["expected"] == pytest.approx(search.remaining().expected)
    assert marks(server("GET", path)) == search.marks


def test_undo_retraces_any_sequence_of_actions(server, encoded):
    random, (path, _) = np.random.default_rng(0), begin(server)
    history = [server("GET", path)]
    while len(history) < 14:
        item = int(random.choice([item["number"] for item in history[-1]["page"]["items"]]))
        body = {"marks": {item: random.choice(["relevant", "partial", "irrelevant", None])}}
        if len(history) == 5:
            server("POST", f"{path}/examples/upload?name=a.png", content=encoded("grain"))
        elif random.random() < 0.4:
            server("POST", f"{path}/next", json=body | {"count": 5})
        else:
            server("POST", f"{path}/marks", 204, json=body)
        if (state := server("GET", path)) != history[-1]:
            history.append(state)
    server.restart()
    assert [server("POST", f"{path}/undo") for _ in history[1:]] == history[-2::-1]
    assert "nothing to undo" in server("POST", f"{path}/undo", 400)["detail"]


def test_an_undone_page_is_offered_again(server):
    path, _ = begin(server)
    second = server("POST", f"{path}/next", json={})
    server("POST", f"{path}/undo")
    assert server("POST", f"{path}/next", json={}) == second


def test_a_page_can_bring_its_thumbnails(server):
    page = server("POST", f"{begin(server)[0]}/next", json={"count": 3, "thumbnails": True})
    assert [b64decode(page["thumbnails"][str(item["number"])]) for item in page["items"]] == [
        server.api.get(f"/items/{item['number']}/thumbnail").content for item in page["items"]
    ]


def test_an_outside_example_leads_and_can_be_taken_away(server, encoded):
    state = server("POST", "/searches/upload?name=x&count=8", content=encoded("stripes"))
    path = f"/searches/{state['key']}"
    server.restart()
    assert {id[:7] for id in ids(state["page"]) + ids(server("POST", f"{path}/next", json={}))} == {
        "stripes"
    }
    assert Image.open(BytesIO(server.api.get(f"{path}/examples/0").content)).size == (32, 32)
    assert server("POST", f"{path}/examples/0", json={"mark": None})["examples"] == {}
    assert len({id[:5] for id in ids(server("POST", f"{path}/next", json={}))}) == 3


def test_a_draft_enters_the_catalogue_only_when_saved(server, collection):
    path, page = begin(server)
    server("POST", f"{path}/marks", 204, json={"marks": judge(page, "grain")})
    assert warmer.Search.names(collection) == []
    state = server("POST", f"{path}/save", json={"name": "grain"})
    assert state["saved"]
    assert warmer.Search.load(collection, "grain").marks == marks(state)

    other, _ = begin(server, "blots/0.png")
    server("POST", f"{other}/save", 409, json={"name": "grain"})
    server("POST", f"{other}/save", json={"name": "grain", "replace": True})
    assert warmer.Search.load(collection, "grain").marks == {"blots/0.png": "relevant"}
    assert marks(server("GET", path)) == marks(state)
    assert "other marks" in server("POST", f"{path}/save", 409, json={"name": "grain"})["detail"]
    resumed = server("POST", "/searches", json={"resume": "grain"})
    server("POST", f"/searches/{resumed['key']}/save", json={"name": "grain"})


def test_resuming_keeps_all_that_the_library_saved(server, collection):
    within = [id for id in collection.ids if not id.startswith("blots")]
    outside = np.full((32, 32), 200, np.uint8)
    search = warmer.Search(
        collection, like="grain/1.png", unlike=outside, within=within, ranker="som"
    )
    search.next(7)
    search.save("old")
    state = server("POST", "/searches", json={"resume": "old", "count": 200})
    assert ids(state["page"]) == [hit.id for hit in search.next(200)]
    assert (state["name"], state["examples"], state["can_undo"]) == (
        "old",
        {"0": "irrelevant"},
        False,
    )


def test_marks_follow_a_renamed_file_and_outlast_a_missing_one(
    serve, reindex, add_pictures, tmp_path
):
    source = add_pictures(tmp_path / "own", range(30))
    server = serve(reindex(source))
    path, _ = begin(server)
    server("POST", f"{path}/marks", 204, json={"marks": {number(server, "blots/3."): "partial"}})
    (source / "grain/1.png").rename(source / "renamed.png")
    (source / "blots/3.png").rename(tmp_path / "away.png")
    reindex(source)
    assert marks(server("POST", f"{path}/save", json={"name": "s"})) == {"renamed.png": "relevant"}
    (tmp_path / "away.png").rename(source / "back.png")
    both = {"renamed.png": "relevant", "back.png": "partial"}
    assert warmer.Search.load(reindex(source), "s").marks == marks(server("GET", path)) == both


def test_a_mark_that_cannot_be_written_is_refused_and_not_kept(server, monkeypatch):
    def full(*_):
        raise warmer.WarmerError("The disk is full.")

    path, page = begin(server)
    before = server("GET", path)
    with monkeypatch.context() as patch:
        patch.setattr(drafts, "_write_steps", full)
        server("POST", f"{path}/next", 400, json={"marks": judge(page, "grain")})
    assert server("GET", path) == before
    assert server("POST", f"{path}/next", json={})["number"] == 2


def test_exports_hold_the_marks(server):
    path, page = begin(server)
    server("POST", f"{path}/marks", 204, json={"marks": judge(page, "blots")})
    wanted = marks(server("GET", path))
    rows = csv.DictReader(server.api.get(f"{path}/export").content.decode("utf-8-sig").splitlines())
    for listing in (rows, server("GET", f"{path}/export?format=json")):
        assert {row["id"]: row["mark"] for row in listing} == wanted
    assert server.api.get(f"{path}/export?format=pdf").content.startswith(b"%PDF")


def test_a_visitor_lists_and_discards_only_their_own_drafts(server):
    path, _ = begin(server)
    [draft] = server("GET", "/searches")["drafts"]
    assert (draft["title"], draft["found"]) == ("Like 1.png", 1)
    assert server.client().get("/searches").json()["drafts"] == []
    server("DELETE", path, 204)
    server("GET", path, 404)
    assert server("GET", "/searches")["drafts"] == []


def test_faults_are_named(server):
    path, _ = begin(server)
    for status, route, body, words in [
        (404, f"{path}/marks", {"marks": {10**30: "relevant"}}, "no item"),
        (422, f"{path}/marks", {"marks": {1: "good"}}, "relevant"),
        (422, f"{path}/next", {"count": 0}, "count"),
        (422, "/searches", {"likes": [1]}, "likes"),
        (400, "/searches", {"query": {"text": "a crack"}}, "siglip"),
        (400, "/searches", {"resume": "none"}, "no search named"),
        (400, f"{path}/save", {"name": " "}, "cannot be named"),
        (404, "/searches/nothing/next", {}, "no such search"),
        (400, "/searches/upload?name=notes.png", {}, "Cannot read notes.png"),
    ]:
        assert words in server("POST", route, status, json=body)["detail"]
    assert not server("GET", path)["can_undo"]


def test_eight_people_search_apart_while_files_are_indexed(
    serve, reindex, add_pictures, tmp_path, monkeypatch
):
    monkeypatch.setattr(sessions, "_MOST_IN_MEMORY", 6)  # Some are read back all the time.
    source = add_pictures(tmp_path / "own", range(120))
    server, indexed = serve(reindex(source)), threading.Event()

    def person(seed):
        api, mine, rounds = server.client(), {}, 0

        def ask(method, path, **request):
            return api.request(method, path, **request).raise_for_status()

        state = ask("POST", "/searches", json={"count": 2}).json()
        path, page = f"/searches/{state['key']}", state["page"]
        while not indexed.is_set() or rounds < 3:
            mark = ["relevant", "partial", "irrelevant"][(seed + rounds) % 3]
            for item in page["items"]:
                assert item["id"] not in mine
                mine[item["id"]] = mark
                ask("GET", f"/items/{item['number']}/thumbnail")
            given = {item["number"]: mark for item in page["items"]}
            page = ask("POST", f"{path}/next", json={"marks": given, "count": 2}).json()
            ask("GET", f"{path}/outlook")
            ask("GET", f"{path}/field?feature=lbp&level=0")
            assert marks(ask("POST", f"{path}/save", json={"name": f"of {seed}"}).json()) == mine
            rounds += 1
        assert [draft["key"] for draft in ask("GET", "/searches").json()["drafts"]] == [
            state["key"]
        ]
        return mine

    with ThreadPoolExecutor(8) as pool:
        people = [pool.submit(person, seed) for seed in range(8)]
        try:
            for start in (120, 150, 180):
                collection = reindex(add_pictures(source, range(start, start + 30)))
        finally:
            indexed.set()
    for seed, future in enumerate(people):
        assert warmer.Search.load(collection, f"of {seed}").marks == future.result()
    assert server("GET", "/about")["collection"]["count"] == 210
