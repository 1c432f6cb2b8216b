from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import warmer
from warmer.collection.thumbnails import Thumbnails


def write_large(path, level):
    pixels = np.random.default_rng(level).normal(level, 10, (320, 640))
    Image.fromarray(pixels.astype(np.uint8)).save(path)


def reopened(source):
    return Thumbnails(warmer.index(source, features=["grey_histogram"]))


def brightness(jpeg):
    return pytest.approx(np.mean(Image.open(BytesIO(jpeg))), abs=2)


def test_a_large_files_thumbnail_is_kept_by_content(source, monkeypatch):
    write_large(source / "large.png", 90)
    store = reopened(source)
    assert list(store.missing()) == ["large.png"]
    assert (store.at_hand("large.png"), store.at_hand("a/0.png")) == (None, store.get("a/0.png"))
    jpeg, version = store.get("large.png"), store.version("large.png")
    assert Image.open(BytesIO(jpeg)).size == (320, 160)

    (source / "large.png").rename(source / "moved.png")
    store = reopened(source)
    monkeypatch.delattr(warmer.Collection, "picture")
    assert (store.at_hand("moved.png"), store.version("moved.png")) == (jpeg, version)
    assert store.get("moved.png") == jpeg
    assert list(store.missing()) == []


def test_an_edit_since_indexing_does_not_enter_the_store(source):
    write_large(source / "large.png", 90)
    store = reopened(source)
    write_large(source / "large.png", 200)
    assert brightness(store.get("large.png")) == 200
    write_large(source / "large.png", 90)
    assert brightness(reopened(source).get("large.png")) == 90


def test_a_damaged_store_is_done_without(source, tmp_path):
    write_large(source / "large.png", 90)
    store = reopened(source)
    (tmp_path / "photos.warmer/derived/thumbnails.sqlite").write_bytes(b"no database" * 99)
    assert brightness(store.get("large.png")) == 90
