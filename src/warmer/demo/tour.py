"""Denoises a picture, searches generated defects with simulated feedback, and draws both."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import skimage.data
from matplotlib.figure import Figure, SubFigure
from skimage.metrics import peak_signal_noise_ratio

from warmer import plots
from warmer.analysis.denoise import denoise
from warmer.collection.collection import Collection
from warmer.collection.indexing import index
from warmer.demo.archive import write_archive
from warmer.demo.samples import COUNTS, RARE, write_defects, write_measurements
from warmer.errors import WarmerError
from warmer.media.output import whole_file
from warmer.search.search import Search

_NOTICE = (
    "Made by `warmer demo`, which may write here again. "
    "All data are generated,\nbut for the CC0 photograph `camera` of scikit-image.\n"
)
_ROUNDS, _PAGE = 3, 10
_RIGHT, _WRONG = "#0072B2", "#D55E00"


@dataclass(frozen=True)
class Tour:
    """What the tour wrote."""

    picture: Path
    collection: Path


def run(folder: Path, say: Callable[[str], None]) -> Tour:
    """Take the tour in a new, empty or earlier tour's folder, and ``say`` what happens."""
    _claim(folder)
    figure = Figure((12, 9.6), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[4.6, 5])[:, 0]
    say(_denoise(top))
    write_defects(folder)
    collection = index(folder / "defects", into=folder / "defects.warmer")
    say(f"Indexed {len(collection)} generated surface defects.")
    say(_search(bottom, collection))
    plots.save(figure, folder / "demo.png")
    write_measurements(folder)
    write_archive(folder / "archive", folder / "defects")
    say(f"Wrote sample files of every kind to {folder}. The manual's examples run there.")
    return Tour(folder / "demo.png", folder / "defects.warmer")


def _claim(folder: Path) -> None:
    notice = folder / "GENERATED.txt"
    if folder.is_dir() and any(folder.iterdir()) and not notice.is_file():
        raise WarmerError(f"{folder} holds other files. Give --into a new or empty folder.")
    with whole_file(notice) as draft:
        draft.write_text(_NOTICE, "utf-8")


def _denoise(row: SubFigure) -> str:
    clean = skimage.data.camera()
    noisy = clean + np.random.default_rng(0).normal(0, 25, clean.shape)
    result = denoise(noisy)
    before, after = (
        peak_signal_noise_ratio(clean, values.clip(0, 255), data_range=255)
        for values in (noisy, result.values)
    )
    views = {
        f"With added noise: {before:.1f} dB": noisy,
        f"Denoised, with nothing to tune: {after:.1f} dB": result.values,
        "What was removed": noisy - result.values + 128,
    }
    for panel, (title, values) in zip(row.subplots(1, 3), views.items(), strict=True):
        panel.imshow(values[60:380, 120:440], "gray", vmin=0, vmax=255)
        panel.set(title=title, xticks=[], yticks=[])
    return f"Denoised a photograph from {before:.1f} to {after:.1f} dB, finding {result.noise}."


def _search(row: SubFigure, collection: Collection) -> str:
    """Look for the rare kind from one example, marking each hit by the folder that it is in."""
    start = f"{RARE}/{RARE}-01.png"
    search, found = Search(collection, like=[start]), 0
    panels = row.subplots(_ROUNDS, _PAGE + 1)
    for panel in panels[1:, 0]:
        panel.set_axis_off()
    panels[0, 0].imshow(collection.picture(start), "gray", vmin=0, vmax=255)
    panels[0, 0].set(xlabel="example", xticks=[], yticks=[])
    for number, line in enumerate(panels[:, 1:], 1):
        hits = [hit.id for hit in search.next(_PAGE)]
        right = [id for id in hits if id.startswith(RARE)]
        search.mark(relevant=right, irrelevant=[id for id in hits if id not in right])
        found += len(right)
        line[0].set_ylabel(f"round {number}")
        for panel, id in zip(line, hits, strict=True):
            panel.imshow(collection.picture(id), "gray", vmin=0, vmax=255)
            panel.set(xlabel="yes" if id in right else "no", xticks=[], yticks=[])
            panel.spines[:].set(color=_RIGHT if id in right else _WRONG, linewidth=3)
    summary = (
        f"From one example, {_ROUNDS} rounds of simulated feedback found {found} of the other "
        f"{COUNTS[RARE] - 1} {RARE}s among {len(collection)} generated defects."
    )
    row.suptitle(summary)
    return summary
