"""Nothing is lost to a kill, a full disk, or damage to what was derived."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import warmer
from warmer.collection import catalogue, generation
from warmer.collection.thumbnails import Thumbnails

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.usefixtures("in_process")

FOLDER, FEATURES = Path("photos.warmer"), ["grey_histogram", "color_layout"]
MARKS = {"a/0.png": "relevant", "b/7.png": "irrelevant"}

# Each copy of the collection is updated by a fork, which is killed at a step that touches the disk.
KILLS = """
import itertools, os, shutil, sys
import numpy as np
import warmer
from warmer.collection import describing, helper, isolation, journal

isolation.each = lambda function, items, patience: (
    (n, got) for n, item in enumerate(items) for got in helper.attempt(function, item)
)
describing._FILES_PER_BATCH, journal._INTERVAL = 2, 0
STEPS = {"execute", "executemany", "write", "fsync", "replace", "unlink", "rmdir"}

def run(into, fatal):
    shutil.copytree("photos.warmer", into)
    steps = itertools.count()
    def trace(frame, event, function):
        if event == "c_call" and function.__name__ in STEPS and next(steps) == fatal:
            os.kill(os.getpid(), 9)
    sys.setprofile(trace)
    warmer.index("photos", into=into)
    sys.setprofile(None)
    return next(steps)

warmer.index("photos", into="warm-up", features=["grey_histogram", "color_layout"])
steps = run("undisturbed", None)
random = np.random.default_rng(0)
for fatal in [*random.choice(steps, 7, replace=False), steps - 12]:
    if not (child := os.fork()):
        run(f"killed-{fatal}", fatal)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 9
"""


@pytest.fixture
def marked(source):
    collection = warmer.index(source, features=FEATURES)
    warmer.Search(collection, like="a/0.png", unlike="b/7.png").save("kept")
    return collection


@pytest.fixture
def grown(marked, source, draw):
    for seed in range(20, 26):
        draw(source / f"{seed}.png", seed)
    (source / "a/1.png").unlink()


def contents(collection):
    vectors = {name: collection.vectors(name)[1].tobytes() for name in FEATURES}
    return collection.ids, vectors, warmer.Search.load(collection, "kept").marks


def flip(file, random):
    data = bytearray(file.read_bytes())
    data[random.integers(len(data))] ^= 1 << random.integers(8)
    file.unlink()  # Open collections have it mapped.
    file.write_bytes(data)


@pytest.mark.usefixtures("grown")
def test_a_run_may_be_killed_at_any_step(source):
    subprocess.run(
        [sys.executable, "-c", KILLS], check=True, env=os.environ | {"WARMER_THREADS": "1"}
    )
    before, after = (contents(warmer.Collection(name)) for name in (FOLDER, "undisturbed"))
    assert before[2] == after[2] == MARKS
    states = []
    for folder in Path().glob("killed-*"):
        states.append([before, after].index(contents(warmer.Collection(folder))))
        resumed = warmer.index(source, into=folder)
        assert contents(resumed) == after
        assert [path.name for path in (folder / "derived").iterdir()] == [resumed.generation.name]
    assert sorted(set(states)) == [0, 1]


@pytest.mark.usefixtures("grown")
@pytest.mark.parametrize("room", [0, 10_000, 18_000, 40_000, 70_000])
def test_a_full_disk_loses_nothing(source, marked, room):
    """No file may grow past ``room``: first the journal fails, then vectors, then the catalogue."""
    before, limits = contents(marked), resource.getrlimit(resource.RLIMIT_FSIZE)
    shutil.copytree(FOLDER, "undisturbed")
    after = contents(warmer.index(source, into="undisturbed"))
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(warmer.WarmerError, match=r"has room|too large"):
            warmer.index(source)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(warmer.Collection(FOLDER)) == before
    assert contents(warmer.index(source)) == after


@pytest.mark.usefixtures("grown")
def test_a_generation_that_finds_no_room_gives_it_back(source, marked, decoded, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(generation, "save_array", full)
        with pytest.raises(warmer.WarmerError, match="No space left"):
            warmer.index(source)
    left = {path.name for path in (FOLDER / "derived").iterdir()}
    assert left == {marked.generation.name, "journal.sqlite"}
    assert (len(warmer.index(source)), len(decoded)) == (17, 6)


def test_one_flipped_bit_in_any_derived_file_is_noticed_and_mended(source, marked):
    whole, random = contents(marked), np.random.default_rng(0)
    home = FOLDER / "derived" / marked.generation.name
    names = [
        file.relative_to(home) for file in sorted(home.rglob("*.*")) if file.parent.name != "1"
    ]
    assert len(names) == 9
    for name in names:
        flip(FOLDER / "derived" / marked.generation.name / name, random)
        with pytest.raises(warmer.WarmerError, match="Index it again"):
            warmer.Collection(FOLDER)
        marked = warmer.index(source)
        assert contents(marked) == whole


def test_only_the_damaged_feature_is_computed_again(source, marked, cli, monkeypatch):
    whole = contents(marked)
    monkeypatch.setattr(generation, "_CHECKED_BYTES", 0)  # As for the files of a large collection.
    flip(FOLDER / "derived" / marked.generation.name / "0/vectors.npy", np.random.default_rng(1))
    assert contents(warmer.Collection(FOLDER)) != whole
    assert "Damaged: 0/vectors.npy. Index it again" in cli("info", FOLDER).output
    monkeypatch.delattr("warmer.features.color_layout.vector")
    assert contents(warmer.index(source)) == whole


@pytest.mark.usefixtures("grown")
def test_a_damaged_journal_gives_no_wrong_vector(source, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(catalogue, "commit")
        with pytest.raises(AttributeError):
            warmer.index(source)
    shutil.copytree(FOLDER, "interrupted")
    whole = contents(warmer.index(source))
    for seed in range(5):
        copy, random = shutil.copytree("interrupted", f"copy{seed}"), np.random.default_rng(seed)
        for _ in range(3**seed):
            flip(Path(copy, "derived/journal.sqlite"), random)
        assert contents(warmer.index(source, into=copy)) == whole


def test_damaged_thumbnails_are_made_and_kept_again(marked, monkeypatch):
    monkeypatch.setattr("warmer.collection.thumbnails._WORTH_KEEPING", 0)
    thumbnails, store = Thumbnails(marked), FOLDER / "derived/thumbnails.sqlite"
    jpeg = thumbnails.get("a/0.png")
    data = store.read_bytes()
    assert jpeg[-60:] in data
    for damaged in (data.replace(jpeg[-60:], bytes(60)), b"garbled" * 100):
        store.write_bytes(damaged)
        assert thumbnails.at_hand("a/0.png") is None
        assert thumbnails.get("a/0.png") == thumbnails.at_hand("a/0.png") == jpeg
