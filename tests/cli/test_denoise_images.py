import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from samples import blobs, error, noisy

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
