"""Searching inside pictures, and keyword focus, among scenes that each hold one or two things."""

import json
import shutil
import sqlite3
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image, ImageDraw

import warmer
from warmer.features import regions
from warmer.features.picture import Picture
from warmer.search import ranking
from warmer.search.focus import learning, store
from warmer.search.sheet import illustration

COLOURS = {"ball": (220, 30, 30), "crate": (30, 60, 220), "leaf": (30, 190, 40)}
SIZE = 120, 90


def scene(random, thing):
    ground = random.normal(130, 35, (3, 4, 1)) + random.normal(0, 10, (3, 4, 3))
    image = Image.fromarray(np.uint8(ground.clip(0, 255))).resize(SIZE)
    side = int(random.integers(18, 34))
    left, top = random.integers(2, np.subtract(SIZE, side + 2)).tolist()
    box, pen = (left, top, left + side, top + side), ImageDraw.Draw(image)
    (pen.rectangle if thing == "crate" else pen.ellipse)(box, COLOURS[thing])
    return image, box


def holds(box, x, y):
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder, random, boxes = tmp_path_factory.mktemp("scenes"), np.random.default_rng(0), {}
    for thing in COLOURS:
        for number in range(10):
            image, boxes[id := f"{thing}{number}.png"] = scene(random, thing)
            image.save(folder / id)
    keywords = {id: [id[:-5], *["odd"] * (int(id[-5]) % 2)] for id in boxes}
    into = folder.with_suffix(".warmer")
    return warmer.index(folder, into=into, features="lbp", keywords=keywords, segments=True), boxes


@pytest.mark.parametrize("shape", [(1, 1), (2, 500), (300, 3, 3), (60, 80, 3)])
def test_any_picture_has_regions(shape):
    random = np.random.default_rng(0)
    for pixels in np.full(shape, 255, np.uint8), random.integers(256, size=shape, dtype=np.uint8):
        names, boxes, vectors = regions.find(pixels)
        assert 0 < len(set(names)) == len(boxes) == len(vectors) <= 20
        assert ((boxes[:, :2] >= 0) & (boxes[:, :2] < boxes[:, 2:]) & (boxes[:, 2:] <= 1)).all()
        assert np.isfinite(vectors).all()
        assert np.isfinite(warmer.describe(pixels, "arrangement")).all()


def test_a_crop_is_described_like_the_region_that_it_is():
    image, box = scene(np.random.default_rng(1), "ball")
    _, boxes, vectors = regions.find(np.asarray(image))
    crop = regions.vector(Picture.of(np.asarray(image.crop(box))))
    nearest = boxes[np.linalg.norm(vectors - crop, axis=1).argmin()]
    assert np.abs(nearest * np.tile(SIZE, 2) - box).max() < 5


def test_a_box_finds_its_thing_anywhere_and_the_sheet_shows_where(scenes):
    collection, boxes = scenes
    example = warmer.Example("ball0.png", box=boxes["ball0.png"])
    hits = warmer.Search(collection, like=example, features=["lbp", "arrangement", "regions"]).next(
        9
    )
    assert {hit.id for hit in hits} == {f"ball{number}.png" for number in range(1, 10)}
    for hit in hits:
        assert holds(boxes[hit.id], *np.reshape(hit.part.box, (2, 2)).mean(0))
    drawn = illustration(collection, hits[0].id, hits[0].part, SIZE[0])
    y, x = np.nonzero((drawn == (0xF0, 0xE4, 0x42)).all(-1))
    assert np.abs(np.subtract([x.min(), y.min(), x.max(), y.max()], hits[0].part.box)).max() <= 1


def test_estimates_choose_the_same_finalists_as_exact_scores(scenes):
    def page():
        like, unlike = ["leaf0.png", "leaf1.png"], ["ball0.png", "crate0.png"]
        return warmer.Search(scenes[0], like=like, unlike=unlike, features="regions").next(4)

    exact = page()
    with patch.multiple(ranking, _SAMPLE=1, _FINALISTS=10):
        quick = page()
    assert [hit.id for hit in quick] == [hit.id for hit in exact]
    assert [hit.score for hit in quick] == pytest.approx([hit.score for hit in exact], abs=1e-4)


def test_focus_points_at_the_thing(scenes):
    collection, boxes = scenes
    crates = warmer.focus(collection, "Crate")
    assert sorted(crates.ids) == [f"crate{number}.png" for number in range(10)]
    assert all(holds(boxes[id], *crates.spot(id)[:2]) for id in crates.ids)
    heat = crates.heatmap("crate0.png")
    assert heat.shape == SIZE[::-1]
    assert crates.heatmap("ball0.png").max() < 0.5 < heat.max() <= 1
    assert crates.heatmap("crate0.png", longest=40).shape == (30, 40)
    unseen, box = scene(np.random.default_rng(2), "crate")
    assert holds(box, *crates.spot(np.asarray(unseen))[:2])


def test_a_keyword_that_goes_with_nothing_is_nowhere(scenes):
    odd = warmer.focus(scenes[0], "odd")
    assert not odd.is_found
    assert not odd.heatmap("ball1.png").any()


def test_least_distances_match_plain_ones():
    random = np.random.default_rng(0)
    segments = random.normal(size=(7, 9, learning._VIEWS.shape[1])).astype(np.float32)
    points, least = segments[0, :5].repeat(2, 0), np.empty((7, 10), np.float32)
    learning._least_distances(segments, points, least, 0, 7)
    offsets = (segments[:, :, None] - points) * learning._VIEWS.repeat(2, 0)
    np.testing.assert_allclose(least, np.square(offsets).sum(-1).min(1), atol=1e-3)


def test_segments_are_kept_and_survive_damage(scenes, tmp_path):
    collection = warmer.Collection(shutil.copytree(scenes[0].path, tmp_path / "copy"))
    ids, file = collection.ids[:3], collection.path / "derived" / "segments.sqlite"
    first = store.SegmentStore(collection).vectors(ids)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE segments SET vectors = zeroblob(99)")
    for described in 3, 0, 3, 0:
        with patch.object(store, "describe_segments", wraps=store.describe_segments) as describe:
            np.testing.assert_equal(store.SegmentStore(collection).vectors(ids), first)
        assert describe.call_count == described
        if not described:
            file.write_bytes(b"not a database" * 99)


def test_command(scenes, cli):
    collection, boxes = scenes
    arguments = "focus", collection.path, "leaf", "leaf3.png"
    report = json.loads(cli(*arguments, "-o", "heat.npy", "--plot", "p.png", "--json").stdout)
    [spot] = report["spots"]
    assert holds(boxes["leaf3.png"], spot["x"], spot["y"])
    assert np.load("heat.npy")[spot["y"], spot["x"]] == pytest.approx(spot["heat"])
    source = collection.file("ball0.png")
    assert "never changed" in cli(*arguments, "-o", source, "--force", status=1).output
    assert "The closest are 'leaf'" in cli("focus", collection.path, "leef", status=1).output
