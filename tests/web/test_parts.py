from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

import warmer


@pytest.fixture
def server(serve, archive):
    return serve(archive)


def ids(listing):
    return [item["id"] for item in listing["items"]]


def seeds(listing):
    return [int(id.removeprefix("discs/").removesuffix(".png")) for id in ids(listing)]


@pytest.mark.parametrize("kind", [None, "shot", "region", "message"])
def test_pages_and_matches_of_any_kind_are_the_librarys(server, archive, kind):
    search = warmer.Search(archive, text="lighthouse", kind=kind)
    path, state = server.begin(query={"text": "lighthouse", "kind": kind}, count=1)
    for _ in range(2):
        [hit], [item] = search.next(1), state["page"]["items"]
        assert (item["id"], item["kind"]) == (hit.id, archive.kind(hit.id))
        assert (item["match"] or item)["id"] == (hit.part or hit.id)
        search.mark(relevant=hit.id)
        server("POST", f"{path}/next", json={"marks": {item["number"]: "relevant"}, "count": 1})
        state = server("GET", path)


def test_words_point_at_no_region(server):
    page = server.begin(query={"text": "lighthouse"}, count=100)[1]["page"]
    matches = {item["id"]: item["match"] and item["match"]["id"] for item in page["items"]}
    assert (matches["film.webm"], matches["discs/0.png"]) == ("film.webm#shot2", None)


def test_words_that_nothing_holds_are_reported(server):
    states = (server.begin(query={"text": text})[1] for text in ("lighthouse", "zeppelin"))
    assert [state["text_is_unmatched"] for state in states] == [False, True]


def test_a_box_finds_its_like_and_says_where(server, archive, encoded):
    body = {"item": server.number("discs/0.png"), "box": [0.05, 0.1, 0.45, 0.9], "count": 6}
    path, state = server.begin("/searches/box", **body)
    search = warmer.Search(archive, like=warmer.Example("discs/0.png", box=(4, 6, 44, 58)))
    assert ids(state["page"]) == [hit.id for hit in search.next(6)]
    for seed, item in zip(seeds(state["page"]), state["page"]["items"], strict=True):
        left, _, right, _ = item["match"]["box"]
        assert seed % 2 == 0
        assert left < (0.25 if seed % 4 < 2 else 0.75) < right
    server.restart()
    assert server("GET", path) == state
    assert ids(server("POST", f"{path}/next", json={})) == [hit.id for hit in search.next(20)]

    both = np.hstack([archive.picture(f"discs/{seed}.png")[:, :48] for seed in (0, 1)])
    whole = server("POST", "/searches/upload?name=a.png&count=6", content=encoded(both))
    path = f"/searches/{whole['key']}"
    cropped = server("POST", f"{path}/examples/0/box", json={"box": [0.5, 0, 1, 1], "count": 4})
    assert (cropped["examples"], cropped["page"]["number"]) == ({"1": "relevant"}, 1)
    assert [seed % 2 for seed in seeds(cropped["page"])] == [1] * 4
    assert server("POST", f"{path}/undo") == whole


def test_a_box_joins_a_search_whose_marks_stay(server):
    disc = server.number("discs/1.png")
    path, _ = server.begin(count=3)
    server("POST", f"{path}/marks", 204, json={"marks": {disc: "partial"}})
    body = {"item": disc, "box": [0.05, 0.1, 0.45, 0.9], "count": 4}
    state = server("POST", f"{path}/examples/box", json=body)
    assert [(item["number"], mark) for item, mark in state["marks"]] == [(disc, "partial")]
    assert [seed % 2 for seed in seeds(state["page"])] == [1] * 4


def test_a_parts_picture_is_denoised_and_not_its_file(server, archive):
    part = archive.parts("holiday.eml")[1]
    key = server("POST", f"/jobs/item?number={server.number(part)}")["key"]
    copy = server.app.state.jobs.get(key).upload.path
    assert np.array_equal(Image.open(copy), archive.picture(part))
    server("DELETE", f"/jobs/{key}", 204)


def test_a_new_query_refills_the_page_and_is_undone_saved_and_resumed(server, archive):
    path, first = server.begin(count=100)
    marks = {server.number("discs/4.png"): "relevant"}
    server("POST", f"{path}/marks", 204, json={"marks": marks})
    before = server("GET", path)
    asked = server("POST", f"{path}/query", json={"query": {"keywords": ["Red", "-right"]}})
    assert asked["query"]["keywords"] == ["red", "-right"]
    assert sorted(seeds(asked["page"])) == [0, 8, 12, 16, 20]  # All were on the first page too.
    refused = server("POST", f"{path}/query", 400, json={"query": {"keywords": ["rde"]}})
    assert "'red'" in refused["detail"]
    assert server("GET", path) == asked

    server("POST", f"{path}/save", json={"name": "left reds"})
    assert warmer.Search.load(archive, "left reds").keywords == ["red", "-right"]
    assert server.begin(resume="left reds")[1]["query"] == asked["query"]
    undone = server("POST", f"{path}/undo")
    assert (undone["page"], undone["query"]) == (before["page"], first["query"])


def test_marks_on_parts_are_saved_and_exported(server, archive):
    parts = [archive.parts(id)[0] for id in ("discs/0.png", "film.webm", "bare.eml")]
    path, _ = server.begin(count=1, query={"kind": "shot"})
    server("POST", f"{path}/next", json={"marks": {server.number(p): "relevant" for p in parts}})
    server("POST", f"{path}/save", json={"name": "parts"})
    assert warmer.Search.load(archive, "parts").marks == dict.fromkeys(parts, "relevant")
    rows = server("GET", f"{path}/export?format=json")
    assert {row["id"] for row in rows if row["mark"]} == set(parts)
    assert all(row["score"] is not None for row in rows if "#shot" in row["id"] and not row["mark"])
    assert server.api.get(f"{path}/export?format=pdf").content.startswith(b"%PDF")


def test_documents_give_their_title_words_parts_and_links(server):
    [bare] = server("GET", "/items?match=BARE</b> n")["items"]
    assert (bare["version"], bare["title"]) == (None, "<b>bare</b> notes")
    assert bare["words"].endswith("<script>f()</script> Minutes.")
    page = server("GET", f"/items/{server.number('a.html')}")
    assert "Gulls <i>nest</i> here." in page["text"]
    assert [link["title"] for link in page["links"]] == ["Terns"]
    parts = server("GET", f"/items/{server.number('holiday.eml')}/parts")["items"]
    assert [part["kind"] for part in parts] == ["text", "image"]
    assert server("GET", f"/items/{parts[1]['number']}")["within"][0]["id"] == "holiday.eml"
    picture = server.api.get(f"/items/{parts[1]['number']}/picture").content
    assert Image.open(BytesIO(picture)).size == (128, 96)


def test_video_comes_as_it_is_by_ranges_or_as_a_clip(server, archive):
    shot = f"/items/{server.number('film.webm#shot2')}"
    assert server("GET", shot)["item"]["span"] == pytest.approx([1, 2])
    assert server("GET", shot)["within"][0]["span"] == pytest.approx([0, 3])
    piece = server.api.get(f"{shot}/video", headers={"Range": "bytes=10-19"})
    assert (piece.status_code, piece.headers["content-type"]) == (206, "video/webm")
    assert piece.content == archive.file("film.webm").read_bytes()[10:20]
    old = f"/items/{server.number('old.avi')}"
    server("GET", f"{old}/video", 204)
    with av.open(BytesIO(server.api.get(f"{old}/clip?start=1&end=1.4").content)) as clip:
        assert len(list(clip.decode(video=0))) == 10


def test_every_map_shares_out_its_own_objects(server, archive):
    maps = server("GET", "/about")["collection"]["maps"]
    assert maps.keys() >= {"color_layout", "regions", "motion", "text", "links", "keywords"}
    for feature in maps:
        query = f"feature={feature}&level=0"
        units = server("GET", f"/map?{query}")
        held = [unit for unit, count in enumerate(units["counts"]) if count]
        listed = [ids(server("GET", f"/map/unit?{query}&unit={u}&count=5000")) for u in held]
        assert sorted(np.concatenate(listed)) == sorted(archive.vectors(feature)[0])
        assert list(map(int, units["words"])) == (held if feature in ("text", "links") else [])
        assert server.api.get(f"/map/tile?{query}&row=0&column=0").status_code == 200


def test_faults_are_named(server):
    bare, disc = server.number("bare.eml"), server.number("discs/0.png")
    for status, route, body, words in [
        (400, "/searches/box", {"item": disc, "box": [0.5, 0, 0.5, 1]}, "empty"),
        (422, "/searches/box", {"item": disc, "box": [0, 0, 2, 1]}, "box"),
        (400, "/searches/box", {"item": bare, "box": [0, 0, 1, 1]}, "no picture"),
        (400, "/searches", {"query": {"kind": "audio"}}, "shot"),
        (400, "/searches", {"query": {"concepts": ["fire"]}}, "no concept"),
        (400, f"/items/{bare}/video", None, "no video"),
        (400, f"/items/{server.number('old.avi')}/clip?start=2&end=1", None, "end"),
    ]:
        assert words in server("POST" if body else "GET", route, status, json=body)["detail"]
