import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy import ndimage

import warmer
from warmer.media.flo import read_flo


@pytest.fixture
def first(cli):
    scene = ndimage.gaussian_filter(np.random.default_rng(0).uniform(0, 60000, (32, 42)), 1.5)
    for name, part in ("a.png", scene[:, 2:]), ("b.png", scene[:, :-2]), ("wide.png", scene):
        PIL.Image.fromarray(part.astype(np.uint16)).save(name)
    tifffile.imwrite("stack.tif", np.zeros((5, 32, 40), np.uint8))
    return scene[:, 2:]


def test_every_output(cli, first):
    outputs = "-o", "f.flo", "--warped", "w.png", "--plot", "p.png", "--view", "arrows", "--json"
    done = cli("flow", "a.png", "b.png", "--model", "fluid", "--lame-ratio", "-1.5", *outputs)
    report = json.loads(done.stdout)
    assert (report["lame_ratio"], round(report["mean_dx"], 1)) == (-1.5, 2)
    assert abs(read_flo("f.flo") - (2, 0)).mean() < 0.03
    warped = np.asarray(PIL.Image.open("w.png"))
    assert warped.dtype == np.uint16
    assert abs(warped - first)[:, :-2].mean() < 40
    assert not warped[:, -2:].any()
    assert PIL.Image.open("p.png").width > 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wide.png -o f.flo", "from a.png to wide.png. The frames differ in size"),
        ("stack.tif -o f.flo", "not one picture"),
        ("b.png -o f.png", ".flo, .npy"),
        ("b.png -o f.flo --warped b.png --force", "is an input"),
        ("b.png -o f.flo --warped w.jpg", "cannot hold uint16"),
        ("b.png", "Nothing would be kept"),
    ],
)
def test_refusals_write_nothing(cli, first, arguments, message):
    assert message in cli("flow", "a.png", *arguments.split(), status=1).output
    assert not Path("f.flo").exists()


def test_the_plot_has_four_views_and_points_the_right_way(first):
    wheel, arrows, *rates = warmer.plot(warmer.flow(first[:, 1:], first[:, :-1])).axes
    assert [panel.get_title() for panel in rates] == ["Vorticity", "Divergence"]
    np.testing.assert_allclose(wheel.images[0].get_array()[16, 20], (1, 0, 0), atol=0.15)
    assert np.median(arrows.collections[0].U) == pytest.approx(1, abs=0.05)
