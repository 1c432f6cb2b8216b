"""Masks as files, the features inside them, and the descriptors of shapes with known values."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation, gaussian_filter
from skimage.measure import label

import warmer
from warmer.features.defects import find_defect
from warmer.features.masks import load_mask
from warmer.features.picture import Picture
from warmer.features.registry import CLASSIC, OF_MASKS, feature

DOWN, RIGHT = np.mgrid[-120:120, -120:120] + 0.5
NOISE = np.random.default_rng(0).integers(256, size=(240, 240, 3), dtype="u1")


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return RIGHT * cos - DOWN * sin, RIGHT * sin + DOWN * cos


def ellipse(long, short, degrees=0):
    along, across = turned(degrees)
    return (along / long) ** 2 + (across / short) ** 2 < 1


def rectangle(long, short, degrees=0):
    along, across = turned(degrees)
    return (abs(along) < long / 2) & (abs(across) < short / 2)


def described(mask, name):
    return warmer.describe(NOISE, name, mask=mask)


def test_a_disc_is_convex_round_and_compact():
    assert described(ellipse(80, 80), "shape")[:5] == pytest.approx([1, 1, 1, 0, 0], abs=0.015)


@pytest.mark.parametrize("degrees", [0, 30, 45])
def test_a_square_has_its_values_at_any_angle(degrees):
    mean_radius = (np.sqrt(2) + np.arcsinh(1)) / 2
    variance = 4 / 3 / mean_radius**2 - 1
    values = described(rectangle(160, 160, degrees), "shape")
    assert values[:3] == pytest.approx([1, 1, np.sqrt(np.pi) / 2], abs=0.015)
    assert values[3:5] == pytest.approx([variance, variance], rel=0.05)


@pytest.mark.parametrize("degrees", [0, 30, 90, 120])
def test_a_rectangle_has_its_axis_ratio_and_angle(degrees):
    a, b = 90, 30  # Half sides. Each variance is that of two sides along it and two across it.
    values = described(rectangle(2 * a, 2 * b, degrees), "shape")
    assert values[1] == pytest.approx((b**3 / 3 + a * b**2) / (a**3 / 3 + b * a**2), rel=0.03)
    twice = np.radians(2 * degrees)
    assert values[5:] == pytest.approx([np.sin(twice), np.cos(twice)], abs=0.01)


def test_an_ellipse_departs_from_a_circle_and_hardly_from_an_ellipse():
    circular, elliptic = described(ellipse(100, 50, 20), "shape")[3:5]
    angles = np.linspace(0, 2 * np.pi, 10_000, endpoint=False)
    points = np.array([100 * np.cos(angles), 50 * np.sin(angles)])
    arcs = np.hypot(100 * np.sin(angles), 50 * np.cos(angles))
    for value, scale in (circular, np.ones(2)), (elliptic, np.average(points**2, 1, arcs) ** 0.5):
        radii = np.linalg.norm(points.T / scale, axis=1)
        exact = np.average((radii / np.average(radii, 0, arcs) - 1) ** 2, 0, arcs)
        assert value == pytest.approx(exact, rel=0.05)


def test_a_cross_is_as_convex_as_its_hull_is_short():
    cross = rectangle(180, 60) | rectangle(60, 180)
    assert described(cross, "shape")[0] == pytest.approx((1 + np.sqrt(2)) / 3, abs=0.02)


def test_the_largest_piece_gives_the_shape_and_holes_do_not_count():
    pieces = (ellipse(60, 40) & ~ellipse(20, 20)) | (abs(DOWN - 100) + abs(RIGHT) < 9)
    assert described(pieces, "shape") == pytest.approx(described(ellipse(60, 40), "shape"))


def test_a_rectangles_contour_runs_straight_and_turns_left_four_times():
    expected = np.zeros((8, 8))
    for link, length in zip((0, 2, 4, 6), (39, 19, 39, 19), strict=True):
        expected[link, link], expected[link, (link + 2) % 8] = length - 5, 5
    matrix = described(rectangle(40, 20), "contour_cooccurrence").reshape(8, 8)
    np.testing.assert_allclose(matrix, expected / 116)


@pytest.mark.parametrize("seed", range(10))
def test_every_contour_closes_and_every_piece_counts(seed):
    mask = np.random.default_rng(seed).random((240, 240)) < 0.1 + 0.06 * seed
    links = described(mask, "contour_cooccurrence").reshape(8, 8).sum(1)
    angles = np.radians(45 * np.arange(8))
    assert links @ np.rint([np.cos(angles), np.sin(angles)]).T == pytest.approx([0, 0], abs=1e-12)
    pieces = label(mask)
    largest = pieces == np.bincount(pieces[mask]).argmax()
    assert not np.allclose(
        described(largest, "contour_cooccurrence").reshape(8, 8).sum(1), links, 0
    )


def test_extent_gives_size_place_and_contrast():
    image, mask = np.full((100, 200), 199, "u1"), np.zeros((100, 200), bool)
    image[10:19, 150:175], mask[10:19, 150:175] = 49, True
    assert warmer.describe(image, "extent", mask=mask) == pytest.approx([25, 9, 15, 25, 10, 0.25])


@pytest.mark.parametrize("name", CLASSIC + OF_MASKS)
def test_nothing_beyond_the_rim_of_a_mask_counts(name):
    mask = ellipse(70, 20, 45)
    near = binary_dilation(mask, np.ones((5, 5)))[..., None]
    same = warmer.describe(np.where(near, NOISE, 0), name, mask=mask)
    np.testing.assert_array_equal(same, described(mask, name))


@pytest.mark.parametrize("name", CLASSIC)
@pytest.mark.parametrize("value", [False, True])
def test_an_empty_or_full_mask_leaves_the_picture_whole(name, value):
    whole = warmer.describe(NOISE, name)
    np.testing.assert_array_equal(described(np.full((240, 240), value), name), whole)


def test_histograms_count_just_the_pixels_inside():
    mask = ellipse(50, 9, 60)
    for name in "grey_histogram", "scalable_color":
        row = NOISE[mask][None]
        np.testing.assert_allclose(described(mask, name), warmer.describe(row, name))


@pytest.mark.parametrize("name", CLASSIC + OF_MASKS)
def test_any_mask_gets_finite_values_of_one_length(name):
    dot, corner, apart = np.zeros((3, 240, 240), bool)
    dot[99, 99] = corner[-1, 0] = apart[0, 0] = apart[-1, -1] = True
    masks = (
        dot,
        corner,
        apart,
        np.eye(240, dtype=bool),
        DOWN == 0.5,
        NOISE[..., 0] > 127,
        dot & False,
    )
    pictures = [Picture.of(NOISE, mask, longest=100) for mask in masks]
    pictures += [Picture.of(NOISE[:1, :n, 0], np.ones((1, n), bool)) for n in (1, 200)]
    for describe in feature(name).descriptor, feature(name).vector:
        assert np.isfinite(np.stack(list(map(describe, pictures)))).all()


@pytest.mark.parametrize("form", ["bits", "ones", "labels", "soft", "jpeg", "red", "alpha", "deep"])
def test_a_mask_is_read_however_it_was_saved(tmp_path, form):
    mask = ellipse(60, 40)
    white = mask * np.uint8(255)
    samples = {
        "bits": mask,
        "ones": mask.astype("u1"),
        "labels": (mask * np.where(RIGHT > 0, 1, 5)).astype("u1"),
        "soft": gaussian_filter(white, 2),
        "jpeg": white,
        "red": np.dstack([white // 2, 0 * white, 0 * white]),
        "alpha": np.dstack([0 * NOISE, white]),
        "deep": mask * np.uint16(65535),
    }[form]
    Image.fromarray(samples).save(file := tmp_path / f"mask.{'jpg' if form == 'jpeg' else 'png'}")
    assert np.count_nonzero(load_mask(file, NOISE) != mask) <= (80 if form == "soft" else 0)


def test_a_mask_that_does_not_fit_or_is_missing_is_refused():
    with pytest.raises(warmer.WarmerError, match="30 × 20 pixels, but its image is 240 × 240"):
        described(np.ones((20, 30)), "lbp")
    with pytest.raises(warmer.WarmerError, match="describes a mask"):
        warmer.describe(NOISE, "shape")


def surface(seed):
    """Streaked, grainy and unevenly lit."""
    random = np.random.default_rng(seed)
    light = 140 - 0.003 * (RIGHT - 30) ** 2 + 0.1 * DOWN
    return light * (1 + random.normal(0, 0.03, 240) + random.normal(0, 0.05, (240, 240)))


@pytest.mark.parametrize(
    ("defect", "gain"),
    [
        (ellipse(7, 5), 0.75),
        (ellipse(7, 5), 1.4),
        (rectangle(90, 5, 60), 0.7),
        (ellipse(60, 45), 0.5),
        (rectangle(300, 10, 90), 1.6),
    ],
)
def test_a_defect_is_found_whether_small_thin_large_dark_or_bright(defect, gain):
    found = find_defect((surface(0) * np.where(defect, gain, 1)).clip(0, 255).astype("u1"))
    assert (found & defect).sum() / (found | defect).sum() > 0.55


@pytest.mark.parametrize("seed", range(4))
def test_a_clean_surface_has_no_defect(seed):
    assert not find_defect(surface(seed).astype("u1")).any()


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (1100, 600, 3)])
def test_a_blank_picture_of_any_size_has_no_defect(shape):
    found = find_defect(np.full(shape, 90, "u1"))
    assert (found.shape, found.any()) == (shape[:2], False)
