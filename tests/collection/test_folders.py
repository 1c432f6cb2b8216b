"""Folders as they really are: drives that come and go, misleading names, and no permission."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import warmer
from warmer.collection import dissecting, scanning
from warmer.collection.indexing import update

QUICK = ["grey_histogram"]


@pytest.fixture
def marked(source, decoded):
    collection = warmer.index(source, features=QUICK)
    warmer.Search(collection, like="b/7.png").save("kept")
    warmer.tag(collection, "b/8.png", add="crack")
    decoded.clear()
    return collection


def taught(collection):
    return warmer.Search.load(collection, "kept").marks, collection.keywords


def failing(function, name):
    def fail(path, *arguments, **options):
        if str(path).endswith(f"/{name}"):
            raise OSError(5, "Input/output error")
        return function(path, *arguments, **options)

    return fail


@pytest.mark.parametrize("way", ["mount point", "link", "link to a mount point", "unreadable"])
def test_items_on_a_drive_that_is_away_are_kept(source, marked, decoded, draw, way, monkeypatch):
    drive = (source / "b").rename(source.parent / "drive")
    if "mount point" in way:
        (point := source.parent / "point" if "link" in way else source / "b").mkdir()
    if "link" in way:
        (source / "b").symlink_to(source.parent / "point")
    with monkeypatch.context() as patch:
        if way == "unreadable":
            shutil.copytree(drive, source / "b")
            patch.setattr(os, "scandir", failing(os.scandir, "b"))
        for seed in (20, 21):
            draw(source / f"new{seed}.png", seed)
            collection, changes = update(source)
            assert (changes.added, changes.removed, taught(collection)) == (1, 0, taught(marked))
            assert collection.ids[:12] == marked.ids
            [reason] = collection.skipped.values()
            assert reason.endswith("keeps what it knew of the items there (6)")
    if "mount point" in way:
        point.rmdir()
    if way != "unreadable":
        drive.rename((source / "b").resolve())
    collection = warmer.index(source)
    assert (collection.skipped, taught(collection)) == ({}, taught(marked))
    assert decoded == ["new20.png", "new21.png"]


def test_files_deleted_from_a_folder_are_removed(source, marked):
    for file in source.glob("b/*"):
        file.unlink()
    collection = warmer.index(source)
    assert (len(collection), collection.skipped) == (6, {})


def test_a_drive_that_returns_under_another_name_is_followed(source, marked, decoded):
    (source / "b").rename(source / "c")
    (source / "b").mkdir()
    collection = warmer.index(source)
    assert (len(collection), decoded) == (12, [])
    assert taught(collection) == ({"c/7.png": "relevant"}, {"c/8.png": ["crack"]})


def test_a_read_error_keeps_the_item_and_its_marks_from_a_copy(source, marked, monkeypatch):
    shutil.copy(source / "b/7.png", source / "copy.png")
    os.utime(source / "b/7.png", (0, 0))
    monkeypatch.setattr(Path, "open", failing(Path.open, "7.png"))
    collection = warmer.index(source)
    assert (len(collection), taught(collection)) == (13, taught(marked))
    assert collection.skipped["b/7.png"].startswith("input/output error. The collection keeps")


def test_a_spoilt_file_is_left_out_and_has_its_marks_once_mended(source, marked, draw):
    (source / "b/7.png").write_bytes((source / "b/7.png").read_bytes()[:100])
    for _ in range(2):
        assert "b/7.png" not in warmer.index(source)
    draw(source / "b/7.png", 30)
    assert taught(warmer.index(source)) == taught(marked)


def test_a_name_that_is_used_again_takes_no_marks(source, marked, draw):
    away = (source / "b/7.png").rename("away.png")
    warmer.index(source)
    draw(source / "b/7.png", 30)
    assert taught(warmer.index(source))[0] == {}
    away.rename(source / "back.png")
    assert taught(warmer.index(source))[0] == {"back.png": "relevant"}


def test_a_file_that_changes_during_the_run_lends_no_other_its_vectors(
    source, draw, in_process, monkeypatch
):
    def load(path, mask, load=dissecting.load_masked):
        if path.name == "0.png":
            draw(path, 30)
        return load(path, mask)

    monkeypatch.setattr(dissecting, "load_masked", load)
    assert warmer.index(source, features=QUICK).skipped == {"a/0.png": dissecting.CHANGED}


def test_content_decides_the_kind(source, in_process):
    from films import pan, write

    picture = (source / "a/0.png").read_bytes()
    for name in ("still.MP4", "still.html", "still.eml", "still.JPG"):
        (source / name).write_bytes(picture)
    for name, form in {"mp4.jpg": "mp4", "mkv.html": "matroska", "ts.png": "mpegts"}.items():
        write(Path("film"), pan(1, 8), format=form).rename(source / name)
    (source / "404.jpg").write_text("\n<!DOCTYPE html><title>Not found</title>")
    (source / "text.mp4").write_text("no film")
    (source / "empty.avi").touch()
    collection = warmer.index(source, features=QUICK)
    assert list(collection.skipped) == ["404.jpg", "empty.avi", "text.mp4"]
    assert "web page" in collection.skipped["404.jpg"]
    for id in (id for id in collection.ids if "/" not in id):
        kind, width = ("image", 24) if "still" in id else ("video", 128)
        assert (collection.kind(id), collection.picture(id).shape[1]) == (kind, width)


def test_loops_and_the_folders_of_systems(source, draw):
    (source / "self").symlink_to("self")
    (source / "ping.png").symlink_to("pong.png")
    (source / "pong.png").symlink_to("ping.png")
    for folder in ("a/@eaDir/0.png", "__MACOSX", ".thumbnails", "#recycle"):
        draw(source / folder / "thumbnail.png", 20)
    draw(source / "folder.png/-new\nline .png", 21)
    scanned = scanning.scan(source)
    assert list(scanned.faults) == ["ping.png", "pong.png", "self"]
    assert list(scanned.stamps)[12:] == ["folder.png/-new\nline .png"]
    assert list(scanned.stamps) == sorted(scanned.stamps, key=scanning.order)


READ_ONLY = """
import pytest, warmer
fresh = warmer.index("photos", into="fresh", features=["grey_histogram"])
assert (len(fresh), fresh.skipped) == (6, {"b/": "permission denied"})
for name in ("photos.warmer", "old.warmer"):
    collection = warmer.Collection(name)
    search = warmer.Search.load(collection, "kept")
    assert search.marks["b/7.png"] == "relevant" and len(search.next(3)) == 3
    with pytest.raises(warmer.WarmerError, match="writable"):
        search.save("other")
    with pytest.raises(warmer.WarmerError, match="writable"):
        warmer.index("photos", into=name)
"""


def test_sources_and_collections_may_be_read_only(source, marked, in_format):
    in_format(marked.path, 1, "old.warmer")
    # The superuser is bound by permissions only without these rights.
    humble = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
    if humble and not shutil.which("setpriv"):
        pytest.skip("needs setpriv")
    paths = list(Path().rglob("*"))
    for path in paths:
        path.chmod(0 if path == Path("photos/b") else 0o555)
    try:
        subprocess.run([*humble, sys.executable, "-c", READ_ONLY], check=True)
    finally:
        for path in paths:
            path.chmod(0o755)
