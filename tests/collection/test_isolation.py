"""Decoders that crash or hang, on this machine and on a cluster."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import warmer
from warmer import progress
from warmer.collection import describing, isolation

QUICK = ["grey_histogram"]  # It needs no compiler, so a helper starts at once.

# Every new interpreter that finds this module on its path gets a decoder that goes by file names.
SABOTAGE = """
import ctypes, os, pathlib, resource, signal, time
from warmer import progress
from warmer.media import formats

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
print("noise before the greeting")

def read_image(path, read=formats.read_image, **options):
    os.write(1, b"noise from a library")
    mark = pathlib.Path(__file__).with_name("mark")
    if path.stem == "once" and not mark.exists():
        mark.touch()
        os.abort()
    if path.stem == "segfault":
        ctypes.string_at(0)
    if path.stem == "memory":
        os.kill(os.getpid(), signal.SIGKILL)
    if path.stem == "raises":
        raise RecursionError("too deep")
    if path.stem == "hangs":
        ctypes.PyDLL(None).sleep(600)  # It keeps the interpreter lock, too.
    if path.stem == "waits":
        mark.write_text(str(os.getpid()))
        os.kill(os.getppid(), int(os.environ["SIGNAL"]))
        time.sleep(600)
    return read(path, **options)

formats.read_image = read_image
"""
SLOW = """
import time
from warmer import progress

def steady(seconds):
    for _ in range(int(seconds * 50)):
        time.sleep(0.02)
        progress.alive()
    yield "steady"
    with progress.task("Loading"):
        time.sleep(seconds)
    yield "loaded"
    progress.alive()
    time.sleep(600)
"""


@pytest.fixture
def sabotage(tmp_path, monkeypatch):
    (folder := tmp_path / "sabotage").mkdir()
    (folder / "sitecustomize.py").write_text(SABOTAGE)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(isolation, "_resting", [])
    yield folder
    isolation.dismiss()


def assert_same(one, other):
    assert one.ids == other.ids
    for name in other.features:
        np.testing.assert_array_equal(one.vectors(name)[1], other.vectors(name)[1])


def test_a_decoder_that_crashes_or_hangs_costs_only_its_file(source, draw, sabotage, monkeypatch):
    monkeypatch.setenv("WARMER_PATIENCE", "1.5")
    monkeypatch.setattr(describing, "_FILES_PER_BATCH", 8)
    for seed, name in enumerate(["a/hangs", "a/once", "b/memory", "b/raises", "b/segfault"], 20):
        draw(source / f"{name}.png", seed)
    collection = warmer.index(source, features=QUICK)
    assert {id: why.partition(".")[0] for id, why in collection.skipped.items()} == {
        "a/hangs.png": "its decoder made no progress for 2 seconds",
        "b/memory.png": "its decoder was killed, probably for lack of memory",
        "b/raises.png": "reading it failed (RecursionError: too deep)",
        "b/segfault.png": "its decoder crashed (segmentation fault)",
    }
    for id in collection.skipped:
        (source / id).unlink()
    assert_same(collection, warmer.index(source, into="sound", features=QUICK))


def test_progress_and_loading_are_no_hang(tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text(SLOW)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(isolation, "_resting", [])
    *results, fault = (
        got for _, got in isolation.each(__import__("slow").steady, [1], patience=0.6)
    )
    assert results == ["steady", "loaded"]
    assert "no progress" in fault.reason


def test_a_video_gives_a_sign_of_life_for_every_frame(tmp_path):
    from films import pan, write

    from warmer.media.video.frames import frames

    signs = []
    with progress.listened_to(lambda: signs.append(None)):
        assert len(list(frames(write(tmp_path / "a.mp4", pan(1, 20))))) == 20 <= len(signs)


@pytest.mark.parametrize("signal", [2, 9], ids=["Ctrl-C", "killed"])
def test_a_script_needs_no_guard_and_leaves_no_helper_behind(source, draw, sabotage, signal):
    for seed in range(20, 60):
        draw(source / f"c/{seed}.png", seed)
    draw(source / "waits.png", 60)
    Path("script.py").write_text(
        "import signal, warmer\nsignal.signal(2, signal.default_int_handler)\nprint('started')\n"
        f"warmer.index('photos', features={QUICK})"
    )
    environment = os.environ | {"PYTHONPATH": str(sabotage), "SIGNAL": str(signal)}
    # The helpers share its standard error, so this waits for them too.
    done = subprocess.run(
        [sys.executable, "-u", "script.py"], env=environment, capture_output=True, timeout=50
    )
    assert (done.returncode, (done.stdout + done.stderr).count(b"started\n")) == (-signal, 1)
    assert (sabotage / "mark").read_text().isdecimal()


def test_helpers_that_cannot_start_are_no_fault_of_the_files(source, sabotage):
    (sabotage / "sitecustomize.py").write_text("import os; os._exit(3)")
    with pytest.raises(warmer.WarmerError, match=r"Cannot start a helper .* status 3"):
        warmer.index(source, features=QUICK)


@contextmanager
def on_workers(cluster, folder):
    """Give the workers' helpers the ``sitecustomize`` in a folder."""

    def enter(path):
        import sys

        from warmer.collection import isolation

        isolation.dismiss()
        sys.path.remove(path) if path in sys.path else sys.path.insert(0, path)

    cluster.client.wait_for_workers(2)
    cluster.client.run(enter, str(folder))
    yield
    cluster.client.run(enter, str(folder))


def test_a_cluster_skips_bad_files_and_is_refused_if_it_is_blind(source, draw, cluster, cli):
    (folder := source.parent / "sabotage").mkdir()
    (folder / "sitecustomize.py").write_text(SABOTAGE)
    (source / "empty.png").touch()
    local = warmer.index(source, into="local", features=QUICK)
    draw(source / "segfault.png", 20)
    with on_workers(cluster, folder):
        said = cli("index", source, "--features", *QUICK, "--scheduler", cluster.address).output
        assert "segfault.png: its decoder crashed" in said
        assert "empty.png: the file is empty" in said
        assert_same(warmer.Collection("photos.warmer"), local)
    (folder / "sitecustomize.py").write_text(
        "from warmer.media import formats\nread = formats.read_image\n"
        "formats.read_image = lambda path, **options: read(\n"
        f"    type(path)(str(path).replace({str(source)!r}, '/not/mounted')), **options)"
    )
    with on_workers(cluster, folder), pytest.raises(warmer.WarmerError) as refusal:
        warmer.index(source, into="blind", features=QUICK, scheduler=cluster.address)
    assert f"cannot read {source / 'a/0.png'}, though this machine can" in str(refusal.value)


def test_a_worker_that_is_killed_in_mid_run_changes_nothing(source, draw, cluster):
    for seed in range(20, 80):
        draw(source / f"c/{seed}.png", seed)
    shutil.copy(source / "a/0.png", source / "copy.png")
    killed = threading.Event()

    @contextmanager
    def watcher(description, total):
        def advance(_):
            if description == "Describing files" and not killed.is_set():
                killed.set()
                cluster.kill_worker()

        yield advance

    cluster.client.wait_for_workers(2)
    with progress.watched_by(watcher):
        spread = warmer.index(source, features=QUICK, scheduler=cluster.address)
    assert (killed.is_set(), spread.skipped) == (True, {})
    assert_same(spread, warmer.index(source, into="local", features=QUICK))
