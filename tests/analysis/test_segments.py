import json
from itertools import pairwise

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import draw, measure

import warmer
from warmer.analysis.segments.merging import basins, merge


def shapes():
    truth = np.zeros((96, 128), int)
    truth[draw.disk((30, 30), 18)] = 1
    truth[58:88, 12:52] = 2
    truth[draw.polygon([12, 50, 85], [95, 70, 118])] = 3
    return truth, np.array([0, 1, 0.6, -0.5])[truth]


def agreement(labels, truth):
    """The share of pixels that lie in the true segment that most of their own segment does."""
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    return table.max(1).sum() / labels.size


def assert_nested(labels):
    for level in labels:
        assert (
            measure.label(level, connectivity=1).max()
            == level.max()
            == np.unique(level[level > 0]).size
        )
    for fine, coarse in pairwise(labels):
        assert agreement(fine, coarse) == 1


@pytest.mark.parametrize("noise", [0, 0.2])
def test_finds_flat_shapes(noise):
    truth, clean = shapes()
    labels = warmer.segment(clean + np.random.default_rng(0).normal(0, noise, clean.shape))
    assert labels.shape == (3, 96, 128)
    assert labels.counts[-1] == 4
    assert agreement(labels[-1], truth) > 0.99
    assert_nested(labels)


def test_finds_nothing_in_noise_or_in_a_blank():
    assert warmer.segment(np.random.default_rng(0).normal(size=(90, 90))).counts[1:] == [1, 1]
    assert warmer.segment(np.full((9, 9), 7)).counts == [1, 1, 1]


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (30, 2), (40, 50, 3), (40, 50, 4), (6, 20, 25)])
def test_levels_are_nested_connected_and_leave_out_gaps(shape):
    random = np.random.default_rng(sum(shape))
    image = random.normal(size=shape).cumsum(0).cumsum(1)
    image[random.random(shape) < 0.03] = np.nan
    labels = warmer.segment(image, levels=4)
    gaps = np.isnan(image).any(-1) if shape[-1] in (3, 4) else np.isnan(image)
    assert np.array_equal(labels == 0, [gaps] * 4)
    assert_nested(labels)
    assert not warmer.segment(image * np.nan).any()


def test_units_and_hot_pixels_do_not_matter():
    truth, clean = shapes()
    counts = np.uint16(1000 + 20 * clean)
    counts[3, 3] = 65535
    for image in counts, 1e9 + 1e-3 * clean, np.float32(1e-20 * clean):
        assert agreement(warmer.segment(image)[1], truth) > 0.99


def test_joins_the_cheapest_pair_first():
    random = np.random.default_rng(1)
    for _ in range(20):
        values = random.normal(size=(2, 1, 7, 8)).astype(np.float32)
        labels = basins(values, np.ones((1, 7, 8), bool))
        costs, flat, samples = {}, labels.ravel(), values.reshape(2, -1)
        y, x = np.divmod(np.arange(56), 8)
        first, second = np.nonzero(abs(y - y[:, None]) + abs(x - x[:, None]) == 1)
        for a, b in {(a, b) for a, b in zip(flat[first], flat[second], strict=True) if a < b}:
            across = (flat[first] == a) & (flat[second] == b)
            steps = np.linalg.norm(samples[:, first[across]] - samples[:, second[across]], axis=0)
            m, n = (flat == a).sum(), (flat == b).sum()
            gap = np.linalg.norm(samples[:, flat == a].mean(1) - samples[:, flat == b].mean(1))
            costs[a, b] = m * n / (m + n) * gap * steps.mean() / len(steps)
        a, b = min(costs, key=costs.get)
        below, above = (
            merge(labels, values, limit=costs[a, b] * factor, fewest=1, speck=0.0)
            for factor in (0.999, 1.001)
        )
        assert below.max() == labels.max()
        assert above[a] == above[b]


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (np.zeros(9), {}, "not an image"),
        (np.zeros((0, 9)), {}, "not an image"),
        (np.full((9, 9), np.inf), {}, "infinite"),
        (np.zeros((9, 9)), {"levels": 0}, "levels is 0"),
        (np.broadcast_to(np.uint8(0), (2**15, 2**15)), {}, "past the limit"),
    ],
)
def test_refusals(image, options, words):
    with pytest.raises(warmer.WarmerError, match=words):
        warmer.segment(image, **options)


def test_command(cli):
    image = np.uint16(30000 + 20000 * shapes()[1])
    tifffile.imwrite("in.tif", image)
    report = json.loads(
        cli("segment", "in.tif", "-o", "out.tif", "--plot", "p.png", "--json").stdout
    )
    expected = warmer.segment(image)
    assert report["segments"] == expected.counts
    assert np.array_equal(tifffile.imread("out.tif"), expected)
    assert "exists already" in cli("segment", "in.tif", "-o", "out.tif", status=1).output
    assert "Nothing would be kept" in cli("segment", "in.tif", status=1).output
    assert "from fine to coarse" in cli("segment", "in.tif", "--plot", "alone.png").stdout
    assert "is a picture" in cli("segment", "in.tif", "-o", "out.png", "--levels", 2).stderr
    with Image.open("out.png") as picture:
        assert picture.size == (2 * 128, 96)
