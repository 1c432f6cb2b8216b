import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import warmer

DEPTH = 100 - np.arange(300) / 4
CLEAN = np.repeat([20.0, 60.0], [100, 200])
VALUES = (CLEAN + np.random.default_rng(0).normal(0, 4, (2, 300))).round(3) * [[1], [100]]


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file))


def numbers(path, column):
    return np.array([row[column] for row in rows(path)[1:]], float)


@pytest.fixture
def log(cli):
    lines = [f"{d},{a},{b},0{i}" for i, (d, a, b) in enumerate(zip(DEPTH, *VALUES, strict=True))]
    Path("log.csv").write_text("\n".join(["Depth (m),=GR $a^$ (API),SP,id", *lines]))
    return "log.csv"


def test_changes_as_json_and_as_tables(cli, log):
    (change,) = json.loads(cli("changes", log, "--column", 2, "--json", "-o", "c.json").stdout)
    assert change == {
        "index": 99,
        "position": 75.25,
        "unit": "m",
        "size": pytest.approx(-40, abs=2),
        "confidence": pytest.approx(1),
        "range": [75.25, 75.25],
    }
    assert json.loads(Path("c.json").read_text()) == [change]

    printed = cli("changes", log, "-o", "c.csv", "--layers", "l.csv", "--plot", "c.png").stdout
    assert "75.25" in printed
    assert rows("c.csv")[1][:2] == ["99", "75.25"]
    assert rows("l.csv")[0][:4] == ["top (m)", "base (m)", "samples", "'=GR $a^$ mean (API)"]
    assert numbers("l.csv", 5) == pytest.approx([6000, 2000], abs=100)
    assert Image.open("c.png").height > 500


def test_changes_by_date_and_none(cli):
    days = np.datetime64("2024-01-01") + np.arange(300)
    lines = [f"{day},{value},1" for day, value in zip(days, VALUES[0], strict=True)]
    Path("t.csv").write_text("\n".join(["when,v,flat", *lines]))
    (change,) = json.loads(cli("changes", "t.csv", "--json", "--plot", "t.png").stdout)
    assert (change["position"], change["size"]["flat"]) == ("2024-04-10", 0)
    none = cli("changes", "t.csv", "--column", "flat", "--json", "-o", "c.xlsx", "--plot", "n.png")
    assert json.loads(none.stdout) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["changes", "log.csv", "-o", "log.csv", "--force"], "is an input"),
        (["changes", "log.csv", "--layers", "l.png"], "no format for this table"),
        (["changes", "log.csv", "--column", "x"], "Choose from: Depth"),
        (["changes", "log.csv", "--column", "sp", "--x", "sp"], "both"),
        (["changes", "gone.csv"], "Cannot read gone.csv"),
        (["denoise", "log.csv", "--std", "s.tif"], "no format for this table"),
        (["denoise", "log.csv", "--axes", "X"], "--axes is for images"),
        (["denoise", "a.png", "--column", "v"], "are for tables"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(cli, log, arguments, message):
    assert message in cli(*arguments, status=1).stderr
    assert [path.name for path in Path().iterdir()] == [log]


def test_denoise_filters_each_column_and_keeps_the_rest(cli, log):
    report = cli("denoise", log, "--json", "--plot", "d.png").stdout
    expected = warmer.denoise(VALUES.T, axes="XC", x=DEPTH).values
    for column, scale in ((1, 1), (2, 100)):
        values = numbers("log-denoised.csv", column)
        assert values == pytest.approx(expected[:, column - 1], rel=1e-5)
        assert np.std(values / scale - CLEAN) < 1.5
    assert [row[::3] for row in rows("log-denoised.csv")] == [row[::3] for row in rows(log)]

    Path("s.json").write_text(report)
    cli("denoise", log, "--settings", "s.json", "-o", "again.csv")
    assert rows("again.csv") == rows("log-denoised.csv")


def test_a_folder_without_images_gives_its_tables(cli, log):
    Path("logs").mkdir()
    Path(log).rename("logs/a.csv")
    cli("denoise", "logs", "-o", "out")
    assert len(rows("out/a.csv")) == 301


def test_error_bars_of_a_table(cli, log):
    cli("denoise", log, "--column", "sp", "--std", "std.csv")
    assert numbers("std.csv", 2) == pytest.approx(
        warmer.denoise(VALUES[1], x=DEPTH).std(), rel=1e-4
    )
    assert numbers("std.csv", 0).tolist() == DEPTH.tolist()


def test_error_bars_of_an_image_are_floats(cli):
    image = np.random.default_rng(0).normal(100, 10, (48, 48)).astype(np.uint8)
    Image.fromarray(image).save("a.png")
    assert "cannot hold float32" in cli("denoise", "a.png", "--std", "s.png", status=1).stderr
    cli("denoise", "a.png", "--std", "s.tif")
    np.testing.assert_allclose(tifffile.imread("s.tif"), warmer.denoise(image).std(), rtol=1e-5)


def test_a_real_log_with_a_hidden_null(cli, data):
    result = cli("changes", data / "las/6038187_v1.2.las", "--column", "GAMN", "--json")
    assert "-2324.28 in 200 rows" in result.stderr
    depths = np.array([change["position"] for change in json.loads(result.stdout)])
    assert 8 <= len(depths) <= 20
    for contact in (36.5, 87, 91.75, 110, 119.2):
        assert np.abs(depths - contact).min() <= 0.3
