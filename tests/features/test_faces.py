"""The features of cropped faces."""

import numpy as np
import pytest

import warmer
from warmer.features.face import pooled, standard
from warmer.features.picture import Picture
from warmer.features.registry import FACES, expand, feature

FACE = np.random.default_rng(0).integers(100, size=(64, 64), dtype="u1")


@pytest.mark.parametrize("name", FACES)
def test_any_picture_gets_finite_values_of_one_length(name):
    pictures = [FACE, FACE[:1, :1], np.zeros((300, 20, 3), "u1"), np.dstack([FACE, FACE.T, FACE])]
    vectors = np.array([feature(name).vector(Picture.of(pixels)) for pixels in pictures])
    assert np.isfinite(vectors).all()
    assert name in expand("faces")


@pytest.mark.parametrize("name", FACES)
def test_brightness_and_contrast_do_not_count(name):
    brighter = warmer.describe(2 * FACE + 30, name)
    assert brighter == pytest.approx(warmer.describe(FACE, name), abs=1e-4)


def test_gradients_agree_with_a_plain_sum():
    down, across = np.gradient(standard(Picture.of(FACE), 64).astype(float))
    angles = np.degrees(np.arctan2(down, across))
    gaps = np.abs((angles - 30 * np.arange(12)[:, None, None] + 180) % 360 - 180)
    planes = np.hypot(down, across) ** 3 * np.maximum(1 - gaps / 30, 0)
    tents = np.maximum(1 - np.abs(np.arange(64) - (8 * np.arange(8)[:, None] + 3.5)) / 8, 0)
    sums = np.einsum("dyx,iy,jx->dij", planes, tents, tents, optimize=True).ravel()
    assert warmer.describe(FACE, "face_hog") == pytest.approx(sums / sums.sum(), abs=1e-6)


def test_patterns_are_counted_where_they_lie():
    spotted = np.zeros((64, 64), "u1")
    spotted[6, 57] = 255
    shares = warmer.describe(spotted, "face_lbp").reshape(59, 5, 5)
    assert np.argwhere(shares[0] > 1e-3).tolist() == [[0, 4]]  # All its neighbours are darker.
    assert shares[57, 2, 2] == pytest.approx(1)  # None is.


def test_a_pixel_between_two_cells_is_shared():
    planes = np.zeros((1, 8, 8), "f4")
    planes[0, 3, 4] = 64
    assert pooled(planes, 2)[0].tolist() == [[15, 25], [9, 15]]
