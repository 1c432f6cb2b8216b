"""``warmer index``, ``search`` and ``evaluate``."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def indexed(cli):
    """The collection ``scans.warmer``, of eight dark and eight light pictures."""
    random = np.random.default_rng(0)
    for name, low in ("dark", 0), ("light", 150):
        Path("scans", name).mkdir(parents=True)
        for number in range(8):
            pixels = random.integers(low, low + 100, (32, 32), "u1")
            Image.fromarray(pixels).save(f"scans/{name}/{number}.png")
    result = cli("index", "scans", "--features", "grey_histogram,color_layout")
    assert result.stdout == "scans.warmer: 16 items (16 added)\n"


def search(cli, *arguments):
    lines = cli("search", "scans.warmer", *arguments).stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


def test_index_reports_changes_and_skipped_files(cli, indexed):
    Path("scans/dark/0.png").unlink()
    Path("scans/bad\x1b[2J.png").write_text("no picture")
    result = cli("index", "scans")
    assert result.stdout == "scans.warmer: 15 items (1 removed, 15 unchanged, 1 skipped)\n"
    assert result.stderr.startswith("Skipped bad\\x1b[2J.png: ")
    summary = json.loads(cli("index", "scans", "--json").stdout)
    assert (summary["items"], list(summary["skipped"])) == (15, ["bad\x1b[2J.png"])


def test_an_example_is_an_id_a_file_inside_or_a_file_outside(cli, indexed):
    hits = search(cli, "--like", "dark/0.png", "-n", 7)
    assert sorted(hits) == [f"dark/{number}.png" for number in range(1, 8)]
    assert search(cli, "--like", "scans/dark/0.png", "-n", 7) == hits
    Path("query.png").write_bytes(Path("scans/dark/0.png").read_bytes())
    assert search(cli, "--like", "query.png", "-n", 8) == ["dark/0.png", *hits]


def test_a_search_is_saved_marked_and_resumed(cli, indexed):
    first = search(cli, "--like", "dark/0.png", "-n", 2, "--save", "s")
    marks = "--unlike", "dark/0.png", "--like", "light/0.png", "--partly", "light/1.png"
    second = search(cli, "--resume", "s", *marks, "-n", 3, "--ranker", "som")
    assert all(id.startswith("light") for id in second)
    rest = json.loads(cli("search", "scans.warmer", "--resume", "s", "--json").stdout)
    assert list(rest[0]) == ["id", "score", "probability", "part"]
    assert len({*first, *second, *(hit["id"] for hit in rest)}) == 5 + len(rest) == 13
    assert "--force" in cli("search", "scans.warmer", "--save", "s", status=1).stderr


def test_a_plot_replaces_nothing_unasked_and_never_an_image(cli, indexed):
    search(cli, "-n", 1, "--plot", "sheet.png")
    assert Image.open("sheet.png").format == "PNG"
    assert "--force" in cli("search", "scans.warmer", "--plot", "sheet.png", status=1).stderr
    result = cli("search", "scans.warmer", "--plot", "scans/dark/0.png", "--force", status=1)
    assert "never changed" in result.stderr


def test_evaluate_from_folders_or_a_table(cli, indexed):
    command = "evaluate", "scans.warmer", "--searches", 2, "--rounds", 1, "-n", 7
    lines = cli(*command, "--plot", "recall.svg").stdout.splitlines()
    assert (len(lines), lines[1].split()) == (7, ["gp", "1.000", "±", "0.000"])
    assert "<svg" in Path("recall.svg").read_text()
    rows = [f"{name}/{number}.png;{name}" for name in ("dark", "light") for number in range(7)]
    Path("labels.csv").write_text("\n".join([*rows, "gone.png;dark"]))
    result = cli(*command, "--labels", "labels.csv", "--methods", "linear-svm", "--json")
    assert json.loads(result.stdout)["recall"] == {"linear-svm": [1.0]}
    assert "'gone.png'" in result.stderr
    assert "no label are left out: 2" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "nowhere"], "not a folder"),
        (["index", "scans", "--features", "sift"], "no feature 'sift'"),
        (["search", "scans"], "not a collection"),
        (["search", "scans.warmer", "--like", "drak/3.png"], "look like 'dark/3.png'"),
        (["evaluate", "scans.warmer", "--labels", "none.csv"], "Cannot read none.csv"),
    ],
)
def test_faults_end_with_one_message(cli, indexed, arguments, message):
    assert message in cli(*arguments, status=1).stderr


def test_a_search_by_id_loads_no_heavy_library(indexed):
    command = "-X", "importtime", "-m", "warmer", "search", "scans.warmer", "--like", "dark/0.png"
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "scipy", "sklearn", "skimage", "matplotlib", "PIL"}
