import multiprocessing
import subprocess
import sys

import pytest

import warmer
from warmer import parallel, progress


def test_help_loads_no_heavy_library():
    code = "import sys, warmer.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "click" in loaded.split()
    assert not {"numpy", "numba", "rich", "matplotlib"} & set(loaded.split())


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(warmer, name).__doc__ for name in warmer.__all__)


def nested(_=None):
    return parallel.each(lambda n: sum(parallel.split(lambda a, b: b - a, n)), range(20))


def test_nested_parallel_work_finishes_in_order(monkeypatch):
    monkeypatch.setenv("WARMER_THREADS", "2")
    assert nested() == list(range(20))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_its_own_pool():
    nested()
    child = multiprocessing.get_context("fork").Process(target=nested, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_tasks_reach_their_watcher_only():
    from contextlib import nullcontext

    seen = []
    with progress.watched_by(lambda *_: nullcontext(seen.append)), progress.task("a") as advance:
        advance(2)
    with progress.task("b") as advance:
        advance(3)
    assert seen == [2]
