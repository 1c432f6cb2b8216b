"""Small generated files of every kind that warmer takes, for trying out the manual's examples."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skimage.data
from numpy.typing import NDArray
from scipy import ndimage

from warmer import progress
from warmer.demo.defects import KINDS, flawed
from warmer.media.formats import write_image
from warmer.media.image import Image
from warmer.media.output import whole_file
from warmer.media.tables import write_table

RARE = "crack"
COUNTS = dict.fromkeys(KINDS, 65) | {RARE: 35}
"""How many defects there are of each kind."""


def write_measurements(folder: Path) -> None:
    """A photograph, a stack, two frames of a vortex, a well log and a sensor's table."""
    random = np.random.default_rng(0)
    photo = skimage.data.camera()[60:316, 140:396]
    write_image(folder / "photo.png", Image(_bytes(random.normal(photo, 15)), "YX"))
    write_image(
        folder / "cells.tif", Image(_cells(random), "ZYX", spacing={"Z": 2, "Y": 1, "X": 1})
    )
    for name, frame in zip(("before.png", "after.png"), _vortex(random), strict=True):
        write_image(folder / name, Image(frame, "YX"))
    gamma = _text(random.normal(_layers(random, 600, 20, 130), 8))
    _write_log(folder / "well.las", _text(1200 + 0.25 * np.arange(600)), gamma)
    pressure = _text(random.normal(_layers(random, 400, 2, 5), 0.2))
    times = _text(np.cumsum(random.uniform(0.5, 1.5, 400)))
    write_table(folder / "sensors.csv", ["Run time", "Pressure"], [times, pressure])


def write_defects(folder: Path) -> None:
    """The folders ``defects`` and ``defect-masks``, and ``keywords.csv``."""
    ids = []
    with progress.task("Generating defects", sum(COUNTS.values())) as advance:
        for seed, (kind, count) in enumerate(COUNTS.items()):
            for number in range(1, count + 1):
                ids.append(id := f"{kind}/{kind}-{number:02}.png")
                if not (folder / "defect-masks" / id).exists():
                    pixels, mask = flawed(kind, np.random.default_rng([seed, number]))
                    write_image(folder / "defects" / id, Image(pixels, "YX"))
                    write_image(folder / "defect-masks" / id, Image(_bytes(255 * mask), "YX"))
                advance(1)
    some = ids[::2]  # Few collections are tagged throughout.
    write_table(
        folder / "keywords.csv", ["file", "keywords"], [some, [i.split("/")[0] for i in some]]
    )
    pixels, mask = flawed(RARE, np.random.default_rng(0))
    write_image(folder / "new.png", Image(pixels, "YX"))
    write_image(folder / "new-mask.png", Image(_bytes(255 * mask), "YX"))


def _cells(random: np.random.Generator) -> NDArray[np.uint16]:
    z, y, x = np.ogrid[:12, :96, :96]
    light = np.ones((12, 96, 96))
    for cz, cy, cx in random.uniform(0, [12, 96, 96], (14, 3)):
        light += random.uniform(8, 20) * (4 * (z - cz) ** 2 + (y - cy) ** 2 + (x - cx) ** 2 < 80)
    counts = random.poisson(ndimage.gaussian_filter(light, (0.5, 1, 1)))
    return np.asarray(np.rint(random.normal(100 + 4 * counts, 3)), np.uint16)


def _vortex(random: np.random.Generator) -> Iterator[NDArray[np.uint8]]:
    layers = [w * ndimage.gaussian_filter(random.normal(size=(192, 192)), w) for w in (1, 3, 9)]
    clouds = np.sum(layers, axis=0)
    y, x = np.indices((192, 192)) - 96
    turn = 0.15 * np.exp(-(x**2 + y**2) / 55**2)
    for moved in (0, turn):
        at = [
            96 + y * np.cos(moved) - x * np.sin(moved),
            96 + x * np.cos(moved) + y * np.sin(moved),
        ]
        yield _bytes(128 + 60 * ndimage.map_coordinates(clouds, at, mode="reflect"))


def _layers(
    random: np.random.Generator, count: int, low: float, high: float
) -> NDArray[np.float64]:
    levels = np.linspace(low, high, 6)[[1, 4, 0, 3, 5, 2]]
    return np.asarray(levels[np.sort(random.choice(6, count, p=[0.1, 0.2, 0.15, 0.3, 0.1, 0.15]))])


def _write_log(path: Path, depths: list[str], gamma: list[str]) -> None:
    import lasio

    log = lasio.LASFile()
    log.well["WELL"].value = "Generated"
    log.append_curve("DEPT", np.array(depths, float), unit="m")
    log.append_curve("GR", np.array(gamma, float), unit="gAPI", descr="Gamma ray")
    with whole_file(path) as draft:
        log.write(str(draft), version=2)


def _text(values: NDArray[np.floating]) -> list[str]:
    return [f"{value:.2f}" for value in values]


def _bytes(values: NDArray[np.number]) -> NDArray[np.uint8]:
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)
