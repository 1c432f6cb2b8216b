from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import warmer


def features(server, path):
    return set(server("GET", f"{path}/outlook")["weights"])


def test_a_saved_search_teaches_the_others_at_once_until_it_is_deleted(server):
    like = [server.number(id) for id in ("grain/1.png", "blots/0.png", "stripes/2.png")]
    (teacher, _), (pupil, _) = server.begin(like=like), server.begin(like=like[:1])
    server("POST", f"{teacher}/save", json={"name": "a/b"})
    assert server("GET", "/searches")["saved"] == {"a/b": 3}
    assert features(server, pupil) - features(server, teacher) == {"history"}
    assert sum(server("GET", "/map?feature=history&level=0")["counts"]) == 3

    server("DELETE", "/searches?name=a/b", 204)
    assert "history" not in features(server, pupil)
    assert "history" not in server("GET", "/about")["collection"]["maps"]
    left = server("GET", teacher)
    assert (left["name"], left["saved"], len(left["marks"])) == (None, False, 3)
    server("DELETE", "/searches?name=a/b", 400)


def test_keywords_are_changed_and_a_search_outlives_its_words(server, collection):
    item = server.number("grain/1.png")
    assert not server("GET", "/about")["collection"]["takes_words"]
    server("POST", "/keywords", 204, json={"items": [item], "add": "Rough; dull"})
    assert collection.keywords == {"grain/1.png": ["dull", "rough"]}
    assert server("GET", "/about")["collection"]["takes_words"]
    path, state = server.begin(query={"text": "rough"})
    assert state["page"]["items"][0]["keywords"] == ["dull", "rough"]

    server("POST", "/keywords", 204, json={"items": [item], "remove": ["rough"]})
    server("POST", f"{path}/marks", 204, json={"marks": {item: "relevant"}})
    state = server("POST", f"{path}/query", json={})
    hits = warmer.Search(collection, like="grain/1.png").next(20)
    assert [item["id"] for item in state["page"]["items"]] == [hit.id for hit in hits]


def test_focus_lights_up_the_keywords_place(serve, archive):
    server = serve(archive)
    assert server("GET", "/focus?keyword=red")["total"] == 12
    for seed, column in [(0, 0.25), (2, 0.75)]:
        answer = server.api.get(f"/items/{server.number(f'discs/{seed}.png')}/focus?keyword=red")
        glow = np.asarray(Image.open(BytesIO(answer.content)))[..., 0] > 200
        assert np.nonzero(glow)[1].mean() / glow.shape[1] == pytest.approx(column, abs=0.1)

    warmer.tag(archive, [f"discs/{seed}.png" for seed in range(8, 16)], add="idle")
    assert "better than chance" in server("GET", "/focus?keyword=idle", 400)["detail"]


def test_a_concept_is_learned_from_marks_and_ranks_tags_and_joins(server, collection, encoded):
    path, _ = server.begin(like=[server.number(f"grain/{n}.png") for n in range(1, 20, 3)])
    marks = {server.number("blots/0.png"): "irrelevant", server.number("blots/3.png"): "partial"}
    server("POST", f"{path}/marks", 204, json={"marks": marks})
    server("POST", f"{path}/examples/upload?name=a.png", content=encoded("grain"))
    lesson = {"name": "g/r", "search": path.rpartition("/")[2]}
    server("POST", "/concepts", 204, json=lesson)
    server("POST", "/concepts", 409, json=lesson)
    server("POST", "/concepts", 204, json=lesson | {"add": True})

    concept, ranking = warmer.Concept.load(collection, "g/r"), server("GET", "/concepts?name=g/r")
    assert (ranking["examples"], ranking["counter_examples"]) == (8, 1)
    assert [item["id"] for item in ranking["items"]] == list(concept.rank())[:60]
    tagged = concept.tag(threshold=0.3)
    body = {"name": "g/r", "keyword": "grainy", "threshold": 0.3}
    assert server("POST", "/concepts/tag", json=body) == ranking["reaching"][30] == len(tagged)
    assert collection.keywords.keys() == tagged.keys()
    rows = server("GET", "/concepts/export?name=g/r&threshold=0.3&format=json")
    assert [row["id"] for row in rows] == list(tagged)

    for name in ("g/r", "-g/r"):
        path, state = server.begin(query={"concepts": [name]})
        hits = warmer.Search(collection, concepts=[name]).next(20)
        assert [item["id"] for item in state["page"]["items"]] == [hit.id for hit in hits]
    server("DELETE", "/concepts?name=g/r", 204)
    assert server("GET", "/about")["collection"]["concepts"] == []
    assert server("POST", f"{path}/next", json={})["items"]


def test_attributes_come_from_folders_keywords_and_tables(server, collection):
    learned = server("POST", "/attributes", json={"name": "sort"})
    assert (learned["classes"], learned["labelled"]) == (["blots", "grain", "stripes"], 150)
    server("POST", "/attributes", 409, json={"name": "sort"})
    for feature in ("sort", "lbp"):
        query = f"feature={feature}&level=0"
        colours = server("GET", f"/map/labels?{query}&attribute=sort")
        for unit, label in enumerate(colours["commonest"]):
            items = server("GET", f"/map/unit?{query}&unit={unit}&count=150")["items"]
            votes = [sum(i["id"].startswith(name) for i in items) for name in colours["names"]]
            assert votes[label] == max(votes) if items else label == -1
            assert colours["shares"][unit] == pytest.approx(
                max(votes) / (len(items) or 1), abs=0.01
            )

    warmer.tag(collection, collection.ids[:12], add="seen")
    warmer.tag(collection, collection.ids[-5:], add="seen; striped")
    for keywords, classes, count in [
        (["striped"], ["not striped", "striped"], 17),
        (["seen", "striped"], None, 0),
    ]:
        body = {"name": "k", "keywords": keywords, "replace": True}
        answer = server("POST", "/attributes", 200 if classes else 400, json=body)
        assert (answer.get("classes"), answer.get("labelled", 0)) == (classes, count)

    rows = [f"{n}.png;{n % 3 == 0};x" for n in [*range(9), 999]]
    table = {"content": "\n".join(["file;dark;other", *rows]).encode()}
    route = "/attributes/upload?name=my.csv&attribute=dark"
    assert server("POST", route, 400, **table)["detail"].startswith("my.csv has several columns")
    learned = server("POST", f"{route}&column=dark", **table)
    assert (learned["labelled"], learned["unknown"]) == (9, ["999.png"])
    server("DELETE", "/attributes?name=sort", 204)
    assert server("GET", "/about")["collection"]["attributes"] == ["dark", "k"]
