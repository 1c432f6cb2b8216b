"""How fast files are read, against the library that a user would otherwise call."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import pandas
import PIL.Image
import tifffile
from common import peak_memory, print_table, race

from warmer.media import tables
from warmer.media.formats import read_image
from warmer.media.pictures import read_picture
from warmer.media.tables.series import Selection, select

PIL.Image.MAX_IMAGE_PIXELS = None  # For the peer.
SIDE = 256


def row(name, ours, peer, *, repeats=3):
    taken, theirs = race(ours, peer, repeats=repeats)
    return [
        name,
        *(f"{1e3 * t:.{2 * (t < 0.01)}f}" for t in (taken, theirs)),
        f"{taken / theirs:.2f}",
    ]


def measurements(path):
    return select(tables.read_table(path), Selection())


def log(count):
    random = np.random.default_rng(0)
    columns = {"depth": np.arange(count) / 20, "a": random.normal(size=count)}
    return pandas.DataFrame(columns | {"b": random.random(count)})


def text(folder):
    frame, short, path, rows = log(10**6), {"float_format": "%.4f"}, folder / "t.csv", []
    dated = frame.assign(depth=pandas.date_range("2024", periods=len(frame), freq="s"))
    for name, table, writing, reading in [
        ("1,000 rows", frame[:1000], short, {}),
        ("10⁶ rows, 4 decimals", frame, short, {}),
        ("10⁶ rows, 17 digits", frame, {}, {"float_precision": "round_trip"}),
        ("10⁶ rows between spaces", frame, short | {"sep": " "}, {"sep": r"\s+"}),
        ("10⁶ time stamps, CR LF", dated, short | {"lineterminator": "\r\n"}, {"parse_dates": [0]}),
    ]:
        table.to_csv(path, index=False, **writing)
        peer = partial(pandas.read_csv, path, **reading)
        rows.append(row(name, partial(measurements, path), peer))
    print_table(["Three columns", "warmer, ms", "pandas, ms", "Ratio"], rows)


def writing(folder):
    frame, source, target = log(10**6).round(4), folder / "in.csv", folder / "out.csv"
    frame.to_csv(source, index=False)
    new = {1: frame["a"].to_numpy() / 2, 2: frame["b"].to_numpy() / 2}
    ours = partial(tables.rewrite_table, target, tables.read_table(source), new)
    rows = [row("10⁶ rows", ours, partial(frame.to_csv, target, index=False))]
    print_table(["Writing, with two new columns", "warmer, ms", "pandas, ms", "Ratio"], rows)


def scene(side, dtype=np.uint8):
    wave = (np.iinfo(dtype).max // 16 * (1 + np.sin(np.arange(side) / 40))).astype(dtype)
    return wave + wave[:, None] + np.random.default_rng(0).integers(0, 4, (side, side), dtype)


def pillow_thumbnail(path):
    with PIL.Image.open(path) as file:
        file.thumbnail((SIDE, SIDE))
        return np.asarray(file)


def pillow_whole(path):
    with PIL.Image.open(path) as file:
        return np.asarray(file)


def nibabel_whole(path):
    return np.asarray(nibabel.load(path, mmap=False).dataobj)


def images(folder):
    stack, rows = np.stack([scene(512, np.uint16)] * 100), []
    PIL.Image.fromarray(scene(200)).save(folder / "small.jpg")
    PIL.Image.fromarray(np.dstack([scene(3500)] * 3)).save(folder / "photo.jpg")
    PIL.Image.fromarray(scene(3500)).save(folder / "scan.png", compress_level=1)
    tifffile.imwrite(folder / "stack.tif", stack, compression="zlib", compressionargs={"level": 1})
    nibabel.Nifti1Image(stack[:40].T, np.eye(4)).to_filename(folder / "volume.nii.gz")
    for name, file, whole, small in [
        ("JPEG, 200²", "small.jpg", pillow_whole, pillow_thumbnail),
        ("JPEG, 12 megapixels", "photo.jpg", pillow_whole, pillow_thumbnail),
        ("PNG, 12 megapixels", "scan.png", pillow_whole, pillow_thumbnail),
        ("TIFF, 100 × 512²", "stack.tif", tifffile.imread, tifffile.imread),
        ("NIfTI, 40 × 512²", "volume.nii.gz", nibabel_whole, nibabel_whole),
    ]:
        path = folder / file
        rows.append(row(f"{name}, whole", partial(read_image, path), partial(whole, path)))
        picture = partial(read_picture, path, longest=SIDE)
        rows.append(row(f"{name}, thumbnail", picture, partial(small, path)))
    print_table(["File", "warmer, ms", "Its own library, ms", "Ratio"], rows)


def memory(folder):
    tifffile.imwrite(folder / "scan.tif", scene(14200, np.uint16))
    header, body = log(10**6).to_csv(index=False, float_format="%.4f").split("\n", 1)
    (folder / "t.csv").write_text(f"{header}\n{body * 10}")
    start, rows = f"import pathlib; folder = pathlib.Path({str(folder)!r})\n", []
    for name, ours, peer in [
        (
            "thumbnail of 200 megapixels in 16 bits; tifffile.imread",
            "from warmer.media.pictures import *; read_picture(folder / 'scan.tif', longest=256)",
            "import tifffile; tifffile.imread(folder / 'scan.tif')",
        ),
        (
            "10⁷ rows; pandas",
            "from warmer.media.tables import read_table, series\n"
            "series.select(read_table(folder / 't.csv'), series.Selection())",
            "import pandas; pandas.read_csv(folder / 't.csv')",
        ),
    ]:
        used, theirs = peak_memory(start + ours), peak_memory(start + peer)
        rows.append([name, used >> 20, theirs >> 20, f"{used / theirs:.1f}"])
    print_table(["Job; peer", "warmer, MiB", "Peer, MiB", "Ratio"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (text, writing, images, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
