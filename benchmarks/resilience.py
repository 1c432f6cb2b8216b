"""Indexing under strain: killed at random moments, and spread over one and two Dask workers."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from clusters import one_and_two
from common import print_table, race, run_tables

import warmer
from warmer.collection.journal import Journal

KILLS = 50


def _contents(folder):
    collection = warmer.Collection(folder)
    vectors = {name: collection.vectors(name)[1].tobytes() for name in collection.generation.spaces}
    marks = warmer.Search.load(collection, "kept").marks
    return collection.ids, vectors, marks, collection.keywords


def _stage(folder, before):
    """How far a killed run had come."""
    if _contents(folder) != before:
        return "after the switch"
    if sum(path.is_dir() for path in (folder / "derived").iterdir()) > 1:
        return "writing vectors and maps"
    journal = Journal(folder / "derived/journal.sqlite", {}, False)
    return "describing" if journal.contents("lbp") else "starting and reading"


def kills(data):
    """An update that adds 149 images to 150, with an edit, a rename and a removal."""
    files, random = sorted((data / "neu").glob("*/*"))[::6], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        source, start, trial = (Path(scratch, name) for name in ("images", "start", "trial"))
        source.mkdir()
        for file in files[::2]:
            shutil.copy(file, source)
        collection = warmer.index(source, into=start)
        ids = collection.ids
        warmer.Search(collection, like=ids[:5], unlike=ids[5:10]).save("kept")
        warmer.tag(collection, ids[:20], add="seen")
        for file in files[3::2]:
            shutil.copy(file, source)
        shutil.copyfile(files[1], source / ids[0])
        (source / ids[1]).rename(source / f"renamed-{ids[1]}")
        (source / ids[2]).unlink()

        def run(seconds=None):
            """Whether a run on a new copy was killed. Its clock starts when its imports end."""
            shutil.rmtree(trial, ignore_errors=True)
            shutil.copytree(start, trial)
            code = (
                "import warmer; index = warmer.index; print(flush=True);"
                f"index({str(source)!r}, into={str(trial)!r}); print(flush=True)"
            )
            with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                begun = time.perf_counter()
                if seconds is None:
                    process.stdout.readline()
                    return time.perf_counter() - begun
                time.sleep(seconds)
                os.kill(process.pid, signal.SIGKILL)
            return process.returncode == -signal.SIGKILL

        duration = run()
        before, after = _contents(start), _contents(trial)
        stages, whole, resumed = Counter(), Counter(), Counter()
        while stages.total() < KILLS:
            if not run(duration * random.random() ** 0.5):  # More of them late, where it writes.
                duration *= 0.95
                continue
            stages[stage := _stage(trial, before)] += 1
            whole[stage] += _contents(trial) in (before, after)
            warmer.index(source, into=trial)
            resumed[stage] += _contents(trial) == after
    header = ["Killed while", "Kills", "Opened whole", "Resumed to the same result"]
    print_table(header, [[stage, n, whole[stage], resumed[stage]] for stage, n in stages.items()])


def workers(data):
    """All of ``index``, with the scheduler and the caller on the same cores as the workers."""
    cases = {
        "`neu`": {"folder": data / "neu"},
        "`caltech`": {"folder": data / "caltech"},
        "`caltech` with regions": {"folder": data / "caltech", "segments": True},
    }
    rows = []
    with one_and_two() as (scratch, clusters):
        for name, options in cases.items():
            results = {}

            def index(address, options=options, results=results):
                made = warmer.index(
                    **options, into=tempfile.mkdtemp(dir=scratch), scheduler=address
                )
                results[address] = tuple(made.vectors(f)[1].tobytes() for f in made.features)

            one, two = race(*(partial(index, cluster.address) for cluster in clusters), repeats=3)
            index(None)
            same = len(set(results.values())) == 1
            rows.append([name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f} ×", same])
    print_table(["Indexing", "one worker", "two workers", "faster", "same vectors"], rows)


if __name__ == "__main__":
    run_tables(__doc__, [kills, workers])
