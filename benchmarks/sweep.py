"""Every feature through Python, the command line and HTTP, at a usual size and at ten times that.

The inputs are generated, and nothing was tuned on them.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import footage
import numpy as np
import tifffile
from common import print_table, race
from PIL import Image
from scipy import ndimage
from skimage import data
from web import Client, generate, post, served

import warmer

FIRST = "crack/0.jpg"
WITH_PEAK = (
    "import atexit; from warmer.cli import run\n"
    "atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"
    "\nrun()"
)


class Job(NamedTuple):
    command: str
    python: Callable
    http: Callable | None = None


def write_inputs(scale):
    """Into the working directory. At ``scale`` 1, the sizes are those that the jobs' names give."""
    random, side = np.random.default_rng(0), round(500 * scale**0.5)
    photo = np.pad(data.cell(), (0, side), "symmetric")[: side + 4, : side + 4]
    for name, pixels in ("a.png", photo[4:, 2:-2]), ("b.png", photo[:-4, :-4]):
        Image.fromarray(random.normal(pixels, 8).clip(0, 255).astype("u1")).save(name)
    field = ndimage.gaussian_filter(random.normal(size=(16, side // 4, side // 4)), 4)
    tifffile.imwrite("a.tif", random.poisson(5 + 25 * (field > 0)).astype("u2"))
    values = random.normal(np.repeat(random.normal(0, 2, 50 * scale), 400))
    np.savetxt("a.csv", values, "%.4f", header="v", comments="")
    for folder in "images", "mail":
        generate(Path(folder), 500 * scale)
    post(Path("mail"))
    Image.open(Path("images", FIRST)).rotate(9).save("new.jpg")
    Path("film").mkdir()
    scenes = [data.astronaut(), data.coffee(), data.chelsea()]
    shots = (scenes[n // 50 % 3][:280, n % 50 :][:, :400] for n in range(500 * scale))
    footage.write(Path("film/a.mp4"), shots)
    kinds = {
        f"{file.parent.name}/{file.name}": file.parent.name for file in Path("images").glob("*/*")
    }
    warmer.index("images", keywords=kinds, segments=True)
    warmer.index("mail")


def denoised(ask, name):
    job = ask("POST", f"/api/jobs/upload?name={name}", Path(name).read_bytes())
    while (status := ask("GET", f"/api/jobs/{job['key']}"))["state"] in ("waiting", "running"):
        time.sleep(0.02)
    assert status["outcome"], status


def of_arrays():
    def denoising(name, read):
        return Job(
            f"denoise {name} --force",
            partial(warmer.denoise, read(name)),
            lambda ask: denoised(ask, name),
        )

    def picture(name):
        return np.asarray(Image.open(name))

    log, frames = partial(np.loadtxt, skiprows=1), (picture("a.png"), picture("b.png"))
    return {
        "denoise 500² pixels": denoising("a.png", picture),
        "denoise 16 × 125² voxels": denoising("a.tif", tifffile.imread),
        "denoise 20,000 rows": denoising("a.csv", log),
        "changes in 20,000 rows": Job("changes a.csv", partial(warmer.changepoints, log("a.csv"))),
        "segment 500²": Job("segment a.png -o s.tif --force", partial(warmer.segment, frames[0])),
        **{
            f"flow of 500², `{model}`": Job(
                f"flow a.png b.png --model {model} -o f.flo --force",
                partial(warmer.flow, *frames, model=model),
            )
            for model in ("edges", "fluid")
        },
    }


def of_folders():
    index = partial(warmer.index, into="new.warmer")
    command = "index --into new.warmer"
    return {
        "index 500 images": Job(f"{command} images", partial(index, "images")),
        "index them with regions": Job(
            f"{command} images --segments", partial(index, "images", segments=True)
        ),
        "index 500 messages": Job(f"{command} mail", partial(index, "mail")),
        "index 20 s of video": Job(f"{command} film", partial(index, "film")),
    }


def of_images():
    images, box = warmer.Collection("images.warmer"), (10, 20, 70, 80)
    some, number = images.ids[:20], int(images.generation.numbers[images.row(FIRST)])
    labels = {id: id.partition("/")[0] for id in images.ids}

    def concept(ask):
        examples = {"like": images.generation.numbers[:20].tolist()}
        lesson = {"name": "c", "search": ask("POST", "/api/searches", examples)["key"]}
        ask("POST", "/api/concepts", lesson | {"replace": True}, 204)
        ask("GET", "/api/concepts?name=c")

    def searching(options, like, path, body):
        return Job(
            f"search images.warmer {options}",
            lambda: warmer.Search(images, like=like).next(20),
            lambda ask: ask("POST", f"/api/searches{path}", body),
        )

    upload, drawn = Path("new.jpg").read_bytes(), {"item": number, "box": [b / 96 for b in box]}
    return {
        "search 500 images with regions": searching(
            f"--like {FIRST}", FIRST, "", {"like": [number]}
        ),
        "by a new file": searching("--like new.jpg", Path("new.jpg"), "/upload?name=a.jpg", upload),
        "by a box": searching(
            f"--like {FIRST} --box 10,20,70,80", warmer.Example(FIRST, box=box), "/box", drawn
        ),
        "find duplicates": Job(
            f"duplicates images.warmer {FIRST}", partial(warmer.duplicates, images, FIRST)
        ),
        "evaluate by 6 searches": Job(
            "evaluate images.warmer --searches 6 --methods gp",
            partial(warmer.evaluate, images, searches=6, methods="gp"),
        ),
        "focus a keyword": Job(
            "focus images.warmer crack",
            lambda: warmer.focus(images, "crack").ids,
            lambda ask: ask("GET", "/api/focus?keyword=crack"),
        ),
        "learn and rank a concept": Job(
            f"concept images.warmer c {' '.join(some)} --replace",
            lambda: warmer.learn_concept(images, "c", some, replace=True).rank(),
            concept,
        ),
        "learn an attribute": Job(
            "attribute images.warmer a --folders --replace",
            lambda: warmer.learn_attribute(images, "a", labels, replace=True).predict(),
            lambda ask: ask("POST", "/api/attributes", {"name": "a", "replace": True}),
        ),
    }


def of_mail():
    mail = warmer.Collection("mail.warmer")
    return {
        "search 500 messages by a word": Job(
            "search mail.warmer --text crack",
            lambda: warmer.Search(mail, text="crack").next(20),
            lambda ask: ask("POST", "/api/searches", {"query": {"text": "crack"}}),
        )
    }


def afresh(function, *arguments):
    shutil.rmtree("new.warmer", ignore_errors=True)
    return function(*arguments)


def command(line, **environment):
    """The seconds and the peak megabytes of the command's own process."""
    start, words = time.perf_counter(), [sys.executable, "-c", WITH_PEAK, *line.split()]
    done = subprocess.run(words, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1024


def measure(scale, only):
    """For each job: seconds in Python, through HTTP and as a command, and that one's memory."""
    write_inputs(scale)
    figures = {}
    for group, collection in (
        (of_arrays, "mail.warmer"),
        (of_folders, "mail.warmer"),
        (of_images, "images.warmer"),
        (of_mail, "mail.warmer"),
    ):
        with served(collection) as address:
            for name, job in group().items():
                if only and not any(word in name for word in only):
                    continue
                (python,), http = race(partial(afresh, job.python), repeats=1), np.nan
                if job.http:
                    with closing(Client(address)) as ask:
                        (http,) = race(partial(job.http, ask), repeats=1)
                figures[name] = [python, http, *afresh(command, job.command)]
                if scale == 1:
                    with TemporaryDirectory() as empty:
                        first = afresh(partial(command, NUMBA_CACHE_DIR=empty), job.command)
                    figures[name].append(first[0])
                print(scale, name, np.round(figures[name], 3), file=sys.stderr)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="WORD", help="jobs with this in their name")
    only, runs = parser.parse_args().only, []
    for scale in 1, 10:
        with TemporaryDirectory() as folder, chdir(folder):
            runs.append(measure(scale, only))
    rows = []
    for name, (*usual, first) in runs[0].items():
        pairs = list(zip(usual, runs[1][name], strict=True))
        times = ["" if np.isnan(a) else f"{a:.2g}, {b:.2g}" for a, b in pairs[:3]]
        rows.append([name, *times, f"{first:.1f}", "{:.0f}, {:.0f}".format(*pairs[3])])
    print_table(["Job", "Python", "HTTP", "Command", "Its first run", "Its MiB"], rows)


if __name__ == "__main__":
    main()
