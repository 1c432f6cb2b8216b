"""Exports, near-duplicates and ``warmer info``."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from scipy.ndimage import gaussian_filter

import warmer

ODD = '=SUM(1,2) "é".png'


@pytest.fixture
def collection(tmp_path, monkeypatch):
    """Eight cloudy pictures, which look much alike."""
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    for seed, name in enumerate([ODD, "sub/1.png", *(f"{n}.png" for n in range(1, 7))]):
        cloud = gaussian_filter(np.random.default_rng(seed).normal(120, 300, (128, 128)), 3)
        Image.fromarray(cloud.clip(0, 255).astype("u1")).save(f"in/{name}")
    return warmer.index("in", features=["lbp", "color_layout"])


@pytest.fixture
def search(collection):
    search = warmer.Search(collection, like=[ODD, "sub/1.png", "1.png"], unlike="2.png")
    search.next(2)
    return search


def files(folder):
    return {p.relative_to(folder).as_posix() for p in Path(folder).rglob("*.png")}


def test_tables_list_marks_and_hits_and_names_stay_text(search):
    search.export("out.csv")
    search.export("out.json")
    listed = json.loads(Path("out.json").read_text())
    assert {row["id"]: row["mark"] for row in listed[:4]} == search.marks
    assert [warmer.Hit(r["id"], r["score"], r["probability"]) for r in listed[4:]] == search.page
    assert all(Path(row["file"]).is_file() for row in listed)
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["id"] for row in rows] == ["'" + ODD, *(row["id"] for row in listed[1:])]
    assert float(rows[-1]["probability"]) == pytest.approx(listed[-1]["probability"], abs=1e-4)


@pytest.mark.parametrize("links", [False, True])
def test_a_folder_sorts_pictures_by_mark(search, links):
    search.export("found", links=links)
    relevant = {f"relevant/{id}" for id in (ODD, "sub/1.png", "1.png")}
    assert files("found") == relevant | {f"unmarked/{hit.id}" for hit in search.page}
    copy = Path("found/relevant/sub/1.png")
    assert (copy.is_symlink(), copy.read_bytes()) == (links, Path("in/sub/1.png").read_bytes())
    search.mark(irrelevant="1.png")
    search.export("found", force=True)
    assert "relevant/1.png" not in files("found")
    assert Path("in/1.png").is_file()


@pytest.mark.parametrize("name", ["notes.txt", "relevant/1.png"])
def test_a_folder_that_someone_has_worked_in_is_never_replaced(search, name):
    search.export("found")
    Path("found", name).write_text("mine")
    os.utime(Path("found", name), (2e10, 2e10))
    with pytest.raises(warmer.WarmerError, match="other things"):
        search.export("found", force=True)
    assert Path("found", name).read_text() == "mine"


def test_a_failed_export_leaves_nothing(search, tmp_path):
    Path("in/1.png").unlink()
    with pytest.raises(warmer.WarmerError, match=r"1\.png"):
        search.export("found")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "in.warmer"]


def test_a_contact_sheet_shows_the_pictures(search):
    search.export("sheet.png")
    search.export("sheet.pdf")
    first = np.asarray(Image.open("sheet.png").convert("L"), float)[12:212, 12:212]
    assert np.abs(first - np.asarray(Image.open(f"in/{ODD}").resize((200, 200)))).mean() < 2
    assert Path("sheet.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["out.csv", "out.json", "out.jpg", "out"])
def test_replacing_an_export_needs_force(collection, cli, name):
    command = "search", "in.warmer", "--like", "1.png", "--export", name
    cli(*command)
    assert "--force" in cli(*command, status=1).stderr
    cli(*command, "--force")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in/1.png", "never changed"),
        ("in/found", "never changed"),
        ("in.warmer/x.json", "the collection itself"),
        (".", "other things"),
        ("out.doc", "no export format"),
    ],
)
def test_exports_keep_off_what_matters(search, name, message):
    with pytest.raises(warmer.WarmerError, match=message):
        search.export(name, force=True)


def test_copies_are_duplicates_and_lookalikes_are_not(collection, cli):
    original = Image.open("in/3.png")
    original.resize((80, 80)).save("in/small.jpg", quality=50)
    ImageEnhance.Brightness(original).enhance(1.2).save("in/bright.png")
    original.save("outside.bmp")
    collection = warmer.index("in")
    assert set(warmer.duplicates(collection, "3.png")) == {"small.jpg", "bright.png"}
    assert warmer.duplicates(collection, "4.png") == {}
    assert cli("duplicates", "in.warmer", "outside.bmp").stdout.startswith("3.png\t1.00\n")


def test_duplicate_vectors_are_all_listed(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(400, 16))
    vectors[:250] = vectors[0] + 1e-3 * vectors[150:]
    collection = warmer.index_vectors({"x": vectors}, into=tmp_path)
    assert sorted(map(int, warmer.duplicates(collection, "0"))) == list(range(1, 250))


def test_info_shows_items_features_maps_skipped_files_and_disk_use(search, cli):
    search.save("clouds")
    Path("in/bad.png").touch()
    cli("index", "in")
    lines = [" ".join(line.split()) for line in cli("info", "in.warmer").stdout.splitlines()]
    skipped = "Skipped bad.png: the file is empty. Copy it again from its source."
    assert {"Items 8", "Searches clouds", skipped} <= set(lines)
    assert any(line.startswith("lbp 177 2 ") for line in lines)
    summary = json.loads(cli("info", "in.warmer", "--json").stdout)
    on_disk = sum(path.stat().st_size for path in Path("in.warmer").rglob("*.*"))
    assert summary["bytes"] == on_disk > summary["features"]["lbp"]["bytes"] > 8 * 177 * 4
