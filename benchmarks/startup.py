"""Whole commands: ``--help``, ``search``, and the first ``denoise`` after installing."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from common import print_table, race, run_tables
from indexing import FASHION, write_images
from PIL import Image
from scipy import ndimage
from signals import noisy, set12

WARMER = shutil.which("warmer", path=Path(sys.executable).parent)
run = partial(subprocess.run, check=True, capture_output=True, text=True)


def usage(data):
    commands = [sys.executable, "-c", "import click"], [WARMER, "--help"]
    peer, ours = race(*(partial(run, command) for command in commands), repeats=21)
    row = [f"{1e3 * peer:.0f} ms", f"{1e3 * ours:.0f} ms", f"{ours / peer:.2f} ×"]
    print_table(["`import click`", "`warmer --help`", "ratio"], [row])


def search(data):
    """Among 45,000 images. A file from outside must be described first."""
    with TemporaryDirectory() as folder:
        write_images(FASHION, Path(folder, "images"), 45_000)
        here = partial(run, cwd=folder)
        here([WARMER, "index", "images"])
        Image.open(Path(folder, "images/0/1.jpg")).rotate(5).save(Path(folder, "new.jpg"))
        queries = ["--like", "0/1.jpg"], ["--like", "new.jpg"], []
        commands = [[WARMER, "search", "images.warmer", *query] for query in queries]
        commands.append([sys.executable, "-c", "import numpy, scipy.linalg, PIL.Image"])
        *ours, peer = race(*(partial(here, command) for command in commands), repeats=11)
    names = "an item", "a file from outside", "no example"
    rows = [[n, f"{t:.2f} s", f"{t / peer:.2f} ×"] for n, t in zip(names, ours, strict=True)]
    print_table(["`warmer search` by", "time", f"over the imports' {peer:.2f} s"], rows)


def first_image(data):
    picture = Image.fromarray(noisy(set12(data)[7], 20, 0).clip(0, 255).astype("u1"))
    first_run("a.png", picture.save)


def first_stack(data):
    random = np.random.default_rng(0)
    field = ndimage.gaussian_filter(random.normal(size=(16, 128, 128)), 6)
    counts = 100 + 4 * random.poisson(5 + 25 * (field > 0)).astype("u2")
    first_run("a.tif", partial(tifffile.imwrite, data=counts))


def first_table(data):
    rows = np.c_[np.arange(2000), noisy(np.repeat([0, 2.5, 0.5, -1.5, 2], 400), 0.6, 0)]
    first_run("a.csv", partial(np.savetxt, X=rows, delimiter=",", header="time,v", comments=""))


def first_run(name, save):
    """Denoise a file twice, starting from an empty cache."""
    (peer,) = race(partial(run, [sys.executable, "-c", "import numba"]), repeats=3)
    row = [name, f"{peer:.2f} s"]
    with TemporaryDirectory() as folder:
        save(Path(folder, name))
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        for compiles in True, False:
            start = time.perf_counter()
            done = run([WARMER, "denoise", name, "--force"], cwd=folder, env=environment)
            taken = time.perf_counter() - start
            assert ("Compiling" in done.stderr) == compiles
            row.append(f"{taken:.1f} s ({taken / peer:.1f} ×)")
    print_table(["input", "`import numba`", "first run", "second run"], [row])


if __name__ == "__main__":
    run_tables(__doc__, [usage, search, first_image, first_stack, first_table])
