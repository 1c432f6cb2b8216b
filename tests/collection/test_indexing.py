import os
import shutil
from dataclasses import astuple

import numpy as np
import pytest

import warmer
from warmer.collection.indexing import update
from warmer.features.picture import Picture, load_pixels
from warmer.features.registry import CLASSIC, VERSIONS, feature


def assert_vectors_are_the_files(collection):
    for name in collection.features:
        for id, vector in zip(*collection.vectors(name), strict=True):
            expected = feature(name).vector(Picture.of(load_pixels(collection.file(id))))
            np.testing.assert_allclose(vector, expected, atol=1e-5)


def marks(collection):
    return warmer.Search.load(collection, "kept").marks


def test_a_folder_becomes_a_collection(source):
    warmer.index(source)
    collection = warmer.Collection("photos.warmer")
    assert collection.ids == sorted(p.relative_to(source).as_posix() for p in source.glob("*/*"))
    assert collection.features == list(CLASSIC)
    assert (collection.skipped, collection.parts("a/0.png")) == ({}, [])
    assert_vectors_are_the_files(collection)


def test_a_second_run_decodes_only_new_content(source, draw, decoded):
    first = warmer.index(source)
    decoded.clear()
    assert warmer.index(source).generation.name == first.generation.name
    draw(source / "new.png", 20)
    draw(source / "a/0.png", 21)
    (source / "a/1.png").unlink()
    (source / "a/2.png").rename(source / "b/moved.png")
    shutil.copy(source / "a/3.png", source / "copy.png")
    os.utime(source / "a/4.png", (0, 0))
    collection, changes = update(source)
    assert sorted(decoded) == ["0.png", "new.png"]
    assert astuple(changes)[:5] == (2, 1, 1, 1, 9)
    assert_vectors_are_the_files(collection)


def test_features_are_kept_added_and_renewed(source, decoded, monkeypatch):
    warmer.index(source, features=["lbp"])
    assert warmer.index(source).features == ["lbp"]
    with monkeypatch.context() as patch:
        patch.delattr(feature("lbp"), "vector")
        collection = warmer.index(source, features=["glcm", "lbp"])
    assert collection.features == ["glcm", "lbp"]
    assert_vectors_are_the_files(collection)
    decoded.clear()
    monkeypatch.setitem(VERSIONS, "lbp", 2)
    warmer.index(source)
    assert len(decoded) == 12


def test_maps_are_trained_again_only_after_enough_change(source, draw):
    def codebook():
        return warmer.index(source, features=["lbp"]).generation.spaces["lbp"].levels[-1].codebook

    first = codebook()
    draw(source / "one.png", 30)
    np.testing.assert_array_equal(codebook(), first)
    draw(source / "two.png", 31)
    assert not np.array_equal(codebook(), first)


def test_unreadable_files_are_listed_until_they_are_mended(source, draw):
    (source / "empty.png").touch()
    (source / "cut.png").write_bytes((source / "a/0.png").read_bytes()[:200])
    (source / "dangling.jpg").symlink_to("nowhere")
    (source / "notes.txt").write_text("not an image")
    (source / "._hidden.png").write_text("not an image")
    os.mkfifo(source / "pipe.png")
    collection = warmer.index(source)
    assert len(collection) == 12
    assert list(collection.skipped) == ["cut.png", "dangling.jpg", "empty.png", "pipe.png"]
    assert collection.skipped["dangling.jpg"] == "no such file or directory"
    with pytest.raises(warmer.WarmerError, match="skipped"):
        warmer.Search(collection, like="cut.png")
    draw(source / "cut.png", 40)
    assert "cut.png" in set(warmer.index(source).ids) - set(warmer.index(source).skipped)


def test_odd_names_get_ids_that_lead_back_to_them(source, draw):
    names = {"run #2.PNG": "run %232.PNG", "5%23.png": "5%2523.png", "é's.png": "é's.png"}
    names[os.fsdecode(b"\xff.png")] = "%FF.png"
    for seed, name in enumerate(names, 50):
        draw(source / name, seed)
    collection = warmer.index(source)
    for name, id in names.items():
        assert (collection.id_of(source / name), collection.file(id)) == (id, source / name)


def test_links_and_a_collection_inside_the_source_add_nothing_twice(source, draw, tmp_path):
    draw(tmp_path / "elsewhere/x.png", 60)
    (source / "a/loop").symlink_to(source)
    (source / "a/alias").symlink_to(source / "b")
    (source / "a/up").symlink_to(tmp_path)
    (source / "linked").symlink_to(tmp_path / "elsewhere")
    plain = [f"{'ab'[number // 6]}/{number}.png" for number in range(12)]
    for _ in range(2):
        collection = warmer.index(source, into=source / "inner")
        assert (collection.ids, collection.skipped) == (sorted([*plain, "linked/x.png"]), {})


def test_marks_follow_pictures_through_swaps_edits_and_absence(source, draw, tmp_path):
    given = {"like": ["a/0.png", "a/2.png", "a/3.png"], "unlike": ["a/1.png"]}
    warmer.Search(warmer.index(source), **given).save("kept")
    for old, new in ("0", "x"), ("1", "0"), ("x", "1"):
        (source / f"a/{old}.png").rename(source / f"a/{new}.png")
    draw(source / "a/2.png", 70)
    (source / "a/3.png").rename(tmp_path / "away.png")
    expected = {"a/1.png": "relevant", "a/0.png": "irrelevant", "a/2.png": "relevant"}
    resumed = warmer.Search.load(warmer.index(source), "kept")
    assert resumed.marks == expected
    resumed.next(2)
    resumed.save("kept")
    (tmp_path / "away.png").rename(source / "back.png")
    assert marks(warmer.index(source)) == expected | {"back.png": "relevant"}


def test_a_collection_follows_its_moved_source(source, decoded, tmp_path):
    warmer.Search(warmer.index(source), like="b/7.png").save("kept")
    decoded.clear()
    collection = warmer.index(source.rename(tmp_path / "moved"), into="photos.warmer")
    assert (decoded, marks(collection)) == ([], {"b/7.png": "relevant"})
    assert collection.file("b/7.png").is_file()


def test_another_folder_of_the_same_name_is_refused(source, draw, tmp_path):
    ids = warmer.index(source).ids
    draw(tmp_path / "other/photos/a/0.png", 80)
    with pytest.raises(warmer.WarmerError, match="--into"):
        warmer.index(tmp_path / "other/photos")
    assert warmer.Collection("photos.warmer").ids == ids


def test_a_missing_empty_or_unreadable_source_removes_nothing(source):
    warmer.index(source)
    for spoil, message in [
        (lambda: shutil.rmtree(source), "not a folder"),
        (source.mkdir, "no images"),
        ((source / "bad.png").touch, "bad.png"),
    ]:
        spoil()
        with pytest.raises(warmer.WarmerError, match=message):
            warmer.index(source)
        assert len(warmer.Collection("photos.warmer")) == 12


@pytest.mark.parametrize(
    ("into", "message"), [("photos", "other files"), ("photos/a/0.png", "keep")]
)
def test_other_files_are_not_taken_for_a_collection(source, into, message):
    before = sorted(source.rglob("*"))
    with pytest.raises(warmer.WarmerError, match=message):
        warmer.index(source, into=into)
    with pytest.raises(warmer.WarmerError, match="not a collection"):
        warmer.Collection(into)
    assert sorted(source.rglob("*")) == before


def test_the_same_scene_is_found_in_any_format(data, tmp_path):
    collection = warmer.index(data / "formats", into=tmp_path / "formats")
    assert collection.skipped == {}
    pairs = {"Landscape_1.jpg": "Landscape_6.jpg", "16bit.cropped.tif": "16bit.MM.cropped.tif"}
    for example, twin in pairs.items():
        assert warmer.Search(collection, like=example).next(1)[0].id == twin
