"""Nothing is lost: interrupted runs, damage, and readers beside a writer."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import warmer
from warmer.collection import catalogue, describing
from warmer.collection.identity import Found, identify
from warmer.collection.journal import Journal
from warmer.collection.writer import writing

FOLDER = Path("photos.warmer")


def interrupt(*_):
    raise KeyboardInterrupt


def test_an_interrupted_run_goes_on_where_it_stopped(source, decoded, monkeypatch):
    add = Journal.add
    with monkeypatch.context() as patch:
        patch.setenv("WARMER_THREADS", "1")
        patch.setattr(describing, "_FILES_PER_BATCH", 5)
        patch.setattr(Journal, "add", lambda *arguments: interrupt(add(*arguments)))
        with pytest.raises(KeyboardInterrupt):
            warmer.index(source)
    with pytest.raises(warmer.WarmerError, match="not finished"):
        warmer.Collection(FOLDER)
    resumed = warmer.index(source)
    assert len(decoded) == 12
    undisturbed = warmer.index(source, into="other")
    for name in resumed.features:
        np.testing.assert_array_equal(resumed.vectors(name)[1], undisturbed.vectors(name)[1])


def test_a_run_that_dies_before_the_switch_leaves_the_old_state(source, draw, monkeypatch):
    warmer.index(source)
    draw(source / "new.png", 20)
    with monkeypatch.context() as patch:
        patch.setattr(catalogue, "commit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            warmer.index(source)
    assert len(warmer.Collection(FOLDER)) == 12
    collection = warmer.index(source)
    assert len(collection) == 13
    assert [path.name for path in (FOLDER / "derived").iterdir()] == [collection.generation.name]


def test_there_is_one_indexer_and_searches_are_saved_beside_it(source):
    collection = warmer.index(source)
    with writing(FOLDER):
        with pytest.raises(warmer.WarmerError, match="being indexed"):
            warmer.index(source)
        warmer.Search(collection, like="a/0.png").save("meanwhile")
    assert warmer.Search.names(collection) == ["meanwhile"]


def test_searchers_are_undisturbed_by_indexing(source, draw):
    oldest = warmer.index(source, features=["lbp"])

    def search(number):
        for _ in range(6):
            session = warmer.Search(warmer.Collection(FOLDER), like=oldest.ids[number])
            assert len(session.next(5)) == 5
            session.save(f"search {number}", replace=True)

    with ThreadPoolExecutor(4) as pool:
        searches = pool.map(search, range(4))
        for seed in range(20, 24):
            draw(source / f"{seed}.png", seed)
            newest = warmer.index(source)
        list(searches)
    for number in range(4):
        resumed = warmer.Search.load(newest, f"search {number}")
        assert resumed.marks == {oldest.ids[number]: "relevant"}
    assert len(warmer.Search(oldest, like="a/0.png").next(99)) == 11


@pytest.mark.parametrize("victim", ["*", "*/manifest.json", "*/0/points.npy", "*/1/units.npy"])
def test_derived_files_are_rebuilt(source, victim):
    warmer.Search(warmer.index(source), like="a/0.png").save("kept")
    [path] = (FOLDER / "derived").glob(victim)
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.write_bytes(path.read_bytes()[:-20])
    (FOLDER / "derived/journal.sqlite").write_text("garbled" * 100)
    with pytest.raises(warmer.WarmerError, match="Index it again"):
        warmer.Collection(FOLDER)
    assert warmer.Search.load(warmer.index(source), "kept").marks == {"a/0.png": "relevant"}


def test_an_older_catalogue_is_migrated_and_a_newer_one_refused(source, monkeypatch):
    ids = warmer.index(source, features=["lbp"]).ids
    with monkeypatch.context() as patch:
        patch.setattr(catalogue, "_MIGRATIONS", [*catalogue._MIGRATIONS, "CREATE TABLE later (x)"])
        assert warmer.Collection(FOLDER).ids == ids
    with closing(sqlite3.connect(FOLDER / catalogue.FILE)) as database:
        assert database.execute("SELECT count(*) FROM later").fetchone() == (0,)
    with pytest.raises(warmer.WarmerError, match=r"photos.warmer was written by a newer warmer"):
        warmer.Collection(FOLDER)


@pytest.mark.parametrize("seed", range(30))
def test_numbers_stay_unique_and_untouched_files_keep_theirs(seed):
    random = np.random.default_rng(seed)

    def folder():
        names = random.choice(list("abcdefgh"), 6, replace=False)
        return [Found(str(name), "image", bytes([random.integers(4)])) for name in names]

    fresh = count(1)
    known = identify(folder(), [], fresh)
    records = identify(folder(), known, fresh)
    assert len({record.number for record in records}) == 6
    before = {(record.id, record.digest): record.number for record in known}
    assert all(before.get((r.id, r.digest), r.number) == r.number for r in records)
