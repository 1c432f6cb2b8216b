"""Data that a noise estimate can mistake for noise, or for none."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
import tifffile
from samples import blobs, error, noisy, steps
from scipy import ndimage

from warmer import WarmerError, denoise

X = np.arange(1000.0)
ROWS, COLUMNS = np.indices((128, 128))


def specks(count, width, seed=0):
    image = np.zeros((128, 128))
    image.flat[np.random.default_rng(seed).choice(image.size, count)] = 1
    image = ndimage.gaussian_filter(image, width)
    return image / image.max()


@pytest.mark.parametrize(
    "clean",
    [
        np.where(X == 400, -9999, 5 * steps(1000)),
        blobs((128, 128)) / 10 - 9999 * specks(2, 0),
        300 * specks(150, 0.5),
        1000 * np.sin(X * np.pi / 10),
        100 * X,
        100.0 * COLUMNS + 30 * ROWS,
        40 * np.sin((COLUMNS + 0.4 * ROWS) * np.pi / 10),
        100 * ndimage.gaussian_filter(blobs((128, 128)), 3),
    ],
    ids=["spike", "hot pixels", "beads", "fast sine", "ramp", "slope", "fringes", "smooth"],
)
def test_strong_signal_is_not_taken_for_noise(clean):
    y = noisy(clean, 1)
    result = denoise(y)
    assert result.noise.std == pytest.approx(1, rel=0.15)
    assert error(result, clean) < 1.02 * error(y, clean)


@pytest.mark.parametrize("peak", [0.3, 3, 50])
def test_photons_on_a_black_ground_are_denoised(peak):
    clean = peak * specks(25, 2)
    y = np.random.default_rng(0).poisson(clean)
    assert error(denoise(y), clean) < 0.6 * error(y, clean)


@pytest.mark.parametrize("levels", [[0], [-0.1, 0, 0.1]])
def test_masks_and_labels_are_left_alone(levels):
    labels = np.digitize(ndimage.gaussian_filter(noisy(0.0 * ROWS, 1), 2.5), levels)
    np.testing.assert_array_equal(denoise(labels).values, labels)


def test_a_clean_slope_has_no_noise():
    assert denoise(3 * COLUMNS + ROWS).noise.std == 0


def test_a_quiet_frame_does_not_set_the_noise():
    frames = noisy(np.zeros((3, 64, 64)), 1) * np.reshape([1, 10, 10], (3, 1, 1))
    assert denoise(frames, axes="TYX").noise.std == pytest.approx(10, rel=0.1)


def test_settings_do_not_clamp_a_sample_with_a_wider_range():
    y = noisy(2 * blobs((96, 96)), 20)
    first = denoise(y.clip(None, 250).round())
    assert first.noise.limits == (None, 250)
    second = denoise(y + 100, settings=first.settings)
    assert second.values.mean() == pytest.approx(y.mean() + 100)


def test_a_mark_for_no_data_is_refused():
    with pytest.raises(WarmerError, match="Set it to NaN"):
        denoise(np.where(X < 9, np.finfo(np.float32).min, noisy(X, 1)).astype(np.float32))


def test_the_columns_of_a_data_frame_stay_apart():
    class Frame(np.ndarray):
        columns = ("large", "small")

    table = noisy(np.stack([steps(300)] * 2, axis=1), 0.3) * [1e4, 1e-2]
    result = denoise(table.view(Frame), method="diffusion")
    np.testing.assert_allclose(result.values.mean(axis=0), table.mean(axis=0), rtol=1e-5)


@pytest.mark.parametrize("start", [date(2020, 3, 1), datetime(2020, 3, 1, tzinfo=UTC)])
def test_dates_are_positions(start):
    days, y = np.arange(200) ** 2 // 50 + np.arange(200), noisy(steps(200), 0.3)
    dated = denoise(y, x=[start + timedelta(int(day)) for day in days], method="diffusion")
    np.testing.assert_allclose(dated, denoise(y, x=days, method="diffusion"), atol=1e-4)


def test_error_bars_are_those_of_the_data_as_they_were():
    y = noisy(steps(200), 0.3)
    result, expected = (denoise(data, method="diffusion") for data in (y, y.copy()))
    y *= 100
    np.testing.assert_array_equal(result.std(), expected.std())


def test_a_picture_of_particles_is_not_smeared(data):

    image = tifffile.imread(data / "fluid-pairs/vortex_pair_particles_1.tif")
    assert error(denoise(image), image) < 0.05 * image.std()
