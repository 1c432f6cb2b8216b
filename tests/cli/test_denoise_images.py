import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from samples import blobs, error, noisy

from warmer.media.formats import read_image

CLEAN = blobs((64, 80)) + 50


def save(path, seed=1):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(noisy(CLEAN, 10, seed).round().astype("u1")).save(path)


def test_keeps_depth_and_pixel_size_and_draws(cli):
    scale = {"imagej": True, "resolution": (5, 5), "metadata": {"unit": "um"}}
    tifffile.imwrite("a.tif", (100 * noisy(CLEAN, 10)).astype("u2"), **scale)
    assert cli("denoise", "a.tif", "--plot", "report.png").stdout == "a-denoised.tif\n"
    with tifffile.TiffFile("a-denoised.tif") as file:
        assert file.asarray().dtype == np.uint16
        assert error(file.asarray() / 100, CLEAN) < 5
        assert (file.pages[0].resolution, file.imagej_metadata["unit"]) == ((5, 5), "um")
    assert np.asarray(PIL.Image.open("report.png")).std() > 10
    cli("denoise", "a.tif", "-o", "f.tif", "--float")
    assert tifffile.imread("f.tif").dtype == np.float32


def test_alpha_is_kept_and_hidden_pixels_do_not_bleed(cli):
    samples = np.stack([noisy(CLEAN, 10), np.full_like(CLEAN, 200)], axis=-1).astype("u1")
    samples[::7, ::5] = 0
    PIL.Image.fromarray(samples).save("a.png")
    cli("denoise", "a.png", "-o", "b.png")
    result, shown = np.asarray(PIL.Image.open("b.png")), samples[..., 1] > 0
    np.testing.assert_array_equal(result[..., 1], samples[..., 1])
    assert error(result[..., 0][shown], CLEAN[shown]) < 5


def test_json_is_what_settings_reads(cli):
    save("a.png")
    Path("settings.json").write_text(
        cli("denoise", "a.png", "-o", "b.png", "--json").stdout, "utf-16"
    )
    again = cli("denoise", "a.png", "-o", "c.png", "--settings", "settings.json", "--json")
    assert json.loads(again.stdout)["noise"] == pytest.approx(10, rel=0.1)
    assert Path("b.png").read_bytes() == Path("c.png").read_bytes()


def test_a_folder_is_mirrored_and_a_bad_file_stops_nothing(cli):
    save("in/a.png")
    save("in/deep/a.PNG")
    Path("in/broken.png").write_bytes(b"\x89PNG")
    for force in [], ["--force"]:
        run = cli("denoise", "in", "-o", "in/out", *force, status=1)
        assert "broken.png" in run.stderr
        assert "1 of 3" in run.stderr
    made = {path.as_posix() for path in Path("in/out").rglob("*.*")}
    assert made == {"in/out/a.png", "in/out/deep/a.PNG"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.png", "-o", "b.png"], "--force"),
        (["a.png", "-o", "a.png", "--force"], "never changed"),
        (["a.png", "-o", ".", "--force"], "never changed"),
        (["a.png", "b.png", "-o", "c.png"], "Give -o a folder"),
        (["absent.png"], "No such file"),
        (["a.png", "--plot", "plot.doc"], "plot format"),
        (["a.png", "--method", "median"], "no method"),
        (["a.png", "--noise", "much"], "not a valid float"),
    ],
)
def test_a_fault_gets_a_message_and_changes_nothing(cli, arguments, message):
    save("a.png")
    save("b.png", seed=2)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli("denoise", *arguments, status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("f4", -9999), ("f4", "-3.4028234663852886e+38"), ("u1", 70)]
)
def test_declared_no_data_is_neither_changed_nor_made(cli, dtype, nodata):
    values = noisy(CLEAN, 10).astype(dtype)
    values[:20, :30] = float(nodata)
    tifffile.imwrite("a.tif", values, extratags=[(42113, "s", 0, str(nodata), True)])
    cli("denoise", "a.tif", "-o", "b.tif")
    result, gaps = tifffile.imread("b.tif"), values == float(nodata)
    np.testing.assert_array_equal(result == float(nodata), gaps)
    assert error(result[~gaps], CLEAN[~gaps]) < 6


def test_given_axes_are_written_and_imagej_colour_can_be_floats(cli):
    stack = noisy(np.stack([CLEAN] * 5), 10).astype("u1")
    for dialect in {}, {"imagej": True}, {"ome": True}:
        tifffile.imwrite("a.tif", stack, **dialect)
        cli("denoise", "a.tif", "-o", "b.tif", "--axes", "tyx", "--noise", 0, "--force")
        with tifffile.TiffFile("b.tif") as file:
            assert file.series[0].axes == "TYX"
    tifffile.imwrite("rgb.tif", stack[:3].transpose(1, 2, 0), imagej=True)
    cli("denoise", "rgb.tif", "-o", "f.tif", "--float", "--noise", 0)
    np.testing.assert_array_equal(tifffile.imread("f.tif"), stack[:3].transpose(1, 2, 0))


def test_a_folder_survives_looping_links_and_names_that_would_clash(cli):
    Path("in").mkdir()
    for name, level in ("a.png", 10), ("a.gif", 20), ("b.gif", 30):
        PIL.Image.new("L", (8, 8), level).save(f"in/{name}")
    Path("in/loop").symlink_to("loop")
    cli("denoise", "in", "-o", "out")
    made = {path.name: read_image(path).values.max() for path in Path("out").iterdir()}
    assert made == {"a.png": 10, "a.gif.png": 20, "b.png": 30}


def test_deeply_nested_settings_are_refused(cli):
    Path("s.json").write_text("[" * 100_000)
    assert "nesting" in cli("denoise", "a.png", "--settings", "s.json", status=1).stderr
