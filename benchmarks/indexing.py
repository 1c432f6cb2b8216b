"""The time and memory of indexing: against a scikit-image loop, and up to 45,000 images."""

import gzip
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import arguments, print_table, race
from PIL import Image
from skimage.feature import graycomatrix, hog, local_binary_pattern

import warmer

FASHION = Path("/usr/share/datasets/fashion-mnist")


def against_loop(folder, home):
    def loop():
        for file in sorted(folder.glob("*/*")):
            grey = np.asarray(Image.open(file).convert("L"))
            hog(grey, pixels_per_cell=(16, 16))
            local_binary_pattern(grey, 8, 1)
            graycomatrix(grey // 8, [1], [0, np.pi / 2], levels=32)

    def ours():
        shutil.rmtree(home / "neu", ignore_errors=True)
        warmer.index(folder, into=home / "neu")

    def command():
        shutil.rmtree(home / "neu", ignore_errors=True)
        arguments = "-m", "warmer", "index", folder, "--into", home / "neu"
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    seconds = race(loop, ours, command, repeats=1)
    names = "scikit-image loop", "`warmer.index`", "`warmer index`, with start-up"
    rows = [[n, f"{s:.2f}", f"{s / seconds[0]:.2f}"] for n, s in zip(names, seconds, strict=True)]
    print_table(["Indexing `neu`", "Seconds", "Relative"], rows)


def write_images(fashion, folder, count):
    """Fashion-MNIST as JPEG files of 112 × 112 pixels, in a folder for each class."""
    images, labels = (
        np.frombuffer(gzip.decompress((fashion / name).read_bytes()), np.uint8, offset=offset)
        for name, offset in [("train-images-idx3-ubyte.gz", 16), ("train-labels-idx1-ubyte.gz", 8)]
    )
    for number, (image, label) in enumerate(
        zip(images.reshape(-1, 28, 28)[:count], labels, strict=False)
    ):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).resize((112, 112)).save(folder / f"{label}/{number}.jpg")


def tree_peak(code):
    """The peak resident bytes of a new process that runs ``code`` and of its workers, added up."""
    peaks = {}
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):  # A process may end at any moment.
                lists = Path(f"/proc/{process.pid}/task").glob("*/children")
                for pid in [process.pid, *" ".join(map(Path.read_text, lists)).split()]:
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = 1024 * int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.05)
    assert process.returncode == 0
    return sum(peaks.values())


def at_size(fashion, home, count):
    folder, into = home / str(count), home / f"{count}.warmer"
    if not folder.exists():
        write_images(fashion, folder, count)
    shutil.rmtree(into, ignore_errors=True)
    runs = []
    for _ in range(2):  # Each in a new process, as a user would run it.
        start = time.perf_counter()
        peak = tree_peak(f"import warmer; warmer.index({str(folder)!r}, into={str(into)!r})")
        runs.append((time.perf_counter() - start, peak))
    (first, peak), (again, _) = runs
    return [
        f"{count:,}",
        f"{first:.1f}",
        f"{1000 * first / count:.2f}",
        f"{peak / 1e6:.0f}",
        f"{again:.2f} ({again / first:.1%})",
    ]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument(
        "--sizes", type=int, nargs="*", help="index this many images of Fashion-MNIST"
    )
    parser.add_argument("--fashion", type=Path, default=FASHION)
    parser.add_argument("--keep", type=Path, help="folder in which images are kept between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.sizes:
            header = ["Images", "Seconds", "Milliseconds each", "Peak MB", "Again, unchanged"]
            home = given.keep or Path(scratch)
            print_table(header, [at_size(given.fashion, home, count) for count in given.sizes])
        else:
            against_loop(given.data / "neu", Path(scratch))
