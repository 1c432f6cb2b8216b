"""Each descriptor against a plain version of itself, or on pictures whose values are known."""

import colorsys
import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

import warmer
from warmer.features import color_structure
from warmer.features.hue import hue_and_extremes
from warmer.features.picture import Picture
from warmer.features.registry import CLASSIC, expand, feature


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def wave(frequency, degrees, side=128):
    y, x = np.indices((side, side))
    along = x * np.cos(np.radians(degrees)) - y * np.sin(np.radians(degrees))
    return (128 + 100 * np.sin(np.pi * frequency * along)).astype(np.uint8)


@pytest.mark.parametrize("name", ["color_layout", "edge_histogram", "color_structure"])
def test_mpeg7_descriptors_agree_with_the_reference(data, name):
    expected = json.loads((data / "mpeg7/expected.json").read_text())
    gaps = [
        warmer.describe(data / "mpeg7" / file, name) - expected[file][name] for file in expected
    ]
    assert np.abs(gaps).max() <= 1
    assert np.mean(np.equal(gaps, 0)) >= 0.99


def test_hue_agrees_with_colorsys():
    rgb = noise(40, 50, 3)
    hue, high, low = hue_and_extremes(rgb)
    expected = np.array([[360 * colorsys.rgb_to_hsv(*pixel / 255)[0] for pixel in r] for r in rgb])
    assert np.abs((hue - expected + 180) % 360 - 180).max() <= 0.5 + 1e-9
    np.testing.assert_array_equal([high, low], [rgb.max(-1), rgb.min(-1)])


@pytest.mark.parametrize("shape", [(8, 8), (9, 30), (25, 11)])
def test_window_counts_agree_with_looking_at_every_window(shape):
    colours = noise(*shape).astype(np.uint16)
    colours[colours // 32 == 2] = 256  # Outside a mask.
    windows = sliding_window_view(colours, (8, 8)).reshape(-1, 64)
    expected = np.bincount(np.concatenate([np.unique(w) for w in windows]), minlength=257)
    np.testing.assert_array_equal(color_structure._count_windows(colours), expected[:256])


def test_color_structure_tells_a_patch_from_the_same_colour_scattered():
    patch, scattered = np.zeros((2, 64, 64, 3), np.uint8)
    patch[:8, :8, 0] = scattered[::8, ::8, 0] = 255
    red = 2  # The most vivid subspace, the first hue, the third lightness.
    assert warmer.describe(scattered, "color_structure")[red] == 255
    assert 0 < warmer.describe(patch, "color_structure")[red] < 26


def test_scalable_color_is_the_haar_transform_of_the_histogram():
    picture = np.zeros((32, 32, 3), np.uint8)
    picture[:8, :, 0], picture[8:, :, 2] = 255, 100  # A quarter bright red, the rest dark blue.
    histogram, details = np.split(warmer.describe(picture, "scalable_color"), [1])
    while len(details):
        step, details = np.split(details, [len(histogram)])
        histogram = np.column_stack([histogram + step, histogram - step]).ravel() // 2
    assert {int(i): histogram[i] for i in histogram.nonzero()[0]} == {15: 12, 16 * 10 + 13: 15}


def test_color_layout_of_a_flat_picture_has_only_first_coefficients():
    levels = warmer.describe(np.full((40, 56), 130, np.uint8), "color_layout").reshape(3, 64)
    assert levels[:, 0].tolist() == [31, 32, 32]
    assert (levels[:, 1:] == 16).all()


@pytest.mark.parametrize(("degrees", "kind"), [(0, 0), (90, 1), (135, 2), (45, 3)])
def test_edge_histogram_names_the_direction_of_stripes(degrees, kind):
    levels = warmer.describe(wave(0.1, degrees), "edge_histogram").reshape(16, 5)
    assert (levels.argmax(1) == kind).all()


@pytest.mark.parametrize(("octave", "direction"), [(0, 0), (1, 1), (2, 3), (3, 5), (4, 0)])
def test_homogeneous_texture_peaks_in_the_channel_of_a_wave(octave, direction):
    values = warmer.describe(wave(0.75 / 2**octave, 30 * direction), "homogeneous_texture")
    assert values[:2] == pytest.approx([127.5, 100 / np.sqrt(2)], rel=0.02)
    assert values[2:32].argmax() == 6 * octave + direction


def test_homogeneous_texture_reads_the_whole_picture():
    even, corner = wave(0.375, 0, 256), np.full((256, 256), 128, np.uint8)
    corner[-64:, -64:] = even[:64, :64]
    energy, deviation = np.transpose(
        [warmer.describe(p, "homogeneous_texture")[[2 + 6, 32 + 6]] for p in (even, corner)]
    )
    assert energy[0] > energy[1] > 1
    assert deviation[1] > deviation[0] + 1


def test_grey_histogram_counts_grey_values():
    grey = noise(30, 40)
    expected = np.histogram(grey, np.arange(257), density=True)[0]
    np.testing.assert_allclose(warmer.describe(grey, "grey_histogram"), expected)


def test_glcm_agrees_with_scikit_image():
    grey = ndimage.uniform_filter(noise(50, 70), 3)
    matrices = graycomatrix(grey // 8, [1], np.arange(4) * np.pi / 4, 32, True, True)
    names = "contrast", "homogeneity", "energy", "entropy", "correlation"
    expected = [graycoprops(matrices, name)[0] for name in names]
    np.testing.assert_allclose(warmer.describe(grey, "glcm").reshape(5, 3, 4)[:, 0], expected)


def test_lbp_agrees_with_a_plain_count():
    def changes(code):
        bits = f"{code:08b}"
        return sum(a != b for a, b in zip(bits, bits[1:] + bits[0], strict=True))

    grey = noise(30, 41) // 32
    uniform = [code for code in range(256) if changes(code) <= 2]
    windows = sliding_window_view(grey, (3, 3)).reshape(-1, 9)
    codes = (windows[:, [0, 1, 2, 5, 8, 7, 6, 3]] >= windows[:, [4]]) @ 2 ** np.arange(8)
    bins = [uniform.index(code) if code in uniform else 58 for code in codes]
    expected = np.bincount(bins, minlength=59) / len(bins)
    np.testing.assert_allclose(warmer.describe(grey, "lbp")[:59], expected)


def test_edge_cooccurrence_agrees_with_a_plain_count():
    grey = noise(40, 50) // 16
    right, down = (ndimage.sobel(grey.astype(float), axis)[1:-1, 1:-1] for axis in (1, 0))
    directions = np.round(np.arctan2(-down, right) / (np.pi / 4)).astype(int) % 8
    directions[np.hypot(right, down) < 16] = 8
    counts = np.zeros((9, 9))
    np.add.at(counts, (directions[:, :-2], directions[:, 2:]), 1)
    np.add.at(counts, (directions[:-2], directions[2:]), 1)
    expected = counts[:8, :8].ravel() / counts[:8, :8].sum()
    np.testing.assert_allclose(warmer.describe(grey, "edge_cooccurrence"), expected)


@pytest.mark.parametrize("name", CLASSIC)
def test_any_picture_gets_finite_values_of_one_length(name):
    shapes = (1, 1), (1, 500), (3000, 2, 3), (17, 19, 3), (70, 69), (300, 511, 3)
    pictures = [noise(*shape) for shape in shapes] + [np.full((20, 20), v, "u1") for v in (0, 255)]
    for describe in feature(name).descriptor, feature(name).vector:
        assert np.isfinite(np.stack([describe(Picture.of(pixels)) for pixels in pictures])).all()


@pytest.mark.parametrize("name", CLASSIC)
def test_grey_is_described_alike_in_one_channel_or_three(name):
    grey = noise(40, 40)
    np.testing.assert_array_equal(
        warmer.describe(grey, name), warmer.describe(np.dstack([grey] * 3), name)
    )


@pytest.mark.parametrize("name", ["scalable_color", "color_structure"])
def test_the_quick_way_for_grey_gives_the_same_colours(name):
    picture = Picture.of(noise(70, 90))
    general = replace(picture, is_grey=False)
    np.testing.assert_array_equal(feature(name).vector(picture), feature(name).vector(general))


def test_names_and_groups():
    assert expand(["lbp", "classic"]) == ["lbp", *(name for name in CLASSIC if name != "lbp")]
    assert expand("glcm") == ["glcm"]
    with pytest.raises(warmer.WarmerError, match="Choose from: scalable_color"):
        warmer.describe(noise(9, 9), "colour")
