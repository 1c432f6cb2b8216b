import json

import numpy as np
import pytest
import skimage.data
from PIL import Image
from samples import blobs, error, noisy
from scipy import ndimage

from warmer import WarmerError, denoise

PHOTO = skimage.data.camera()[60:252, 150:342].astype(float)
RINGS = np.sin(2 * np.pi * np.hypot(*(np.indices((128, 128)) - 64)) / 9)


def test_the_default_for_a_photograph_is_learned_and_beats_classic_diffusion():
    y = noisy(PHOTO, 25)
    result = denoise(y)
    assert result.method == "learned"
    assert error(result, PHOTO) < 0.93 * error(denoise(y, method="diffusion"), PHOTO)
    assert result.values.mean() == pytest.approx(y.mean(), abs=1e-4)
    assert result.trace.values[1] == pytest.approx(error(result, PHOTO) ** 2, rel=0.35)
    np.testing.assert_allclose((denoise(7 - 300 * y).values - 7) / -300, result, atol=1e-3)


def test_the_learned_result_is_the_same_on_one_thread(monkeypatch):
    y = noisy(PHOTO, 25)
    expected = denoise(y, method="learned")
    monkeypatch.setenv("WARMER_THREADS", "1")
    np.testing.assert_array_equal(denoise(y, method="learned"), expected)


@pytest.mark.parametrize("height", [10, 100, 1e5])
def test_sharp_edges_far_above_the_noise(height):
    clean = height * (blobs((64, 64)) > 70)
    assert error(denoise(noisy(clean, 1), method="learned"), clean) < 1.5
    assert error(denoise(noisy(clean, 1)), clean) < 0.15


def test_a_clean_photograph_is_hardly_touched():
    assert error(denoise(PHOTO), PHOTO) < 1.4


@pytest.mark.parametrize("method", ["learned", "diffusion", "warp"])
def test_correlated_noise_is_found_and_removed(method):
    clean = 2 * ndimage.zoom(blobs((80, 80)), 2.5, order=1)
    noise = ndimage.gaussian_filter(noisy(0 * clean, 1), 0.8)
    y = clean + 12 * noise / noise.std()
    result = denoise(y, method=method)
    assert result.noise.std == pytest.approx(12, rel=0.15)
    assert result.noise.spectra[0].blur == pytest.approx(0.8, abs=0.12)
    assert "correlated" in str(result.noise)
    assert error(result, clean) < 0.65 * 12
    np.testing.assert_array_equal(
        denoise(y, settings=json.loads(json.dumps(result.settings.to_dict()))), result
    )


@pytest.mark.parametrize("method", ["learned", "diffusion"])
def test_clipped_noise_is_measured_whole_and_leaves_no_bias(method):
    clean = 2.4 * blobs((160, 160)) - 42
    result = denoise(noisy(clean, 25).clip(0, 255).round(), method=method)
    assert result.noise.limits == (0, 255)
    assert abs((result.values - clean)[clean < 7].mean()) < 3  # The data are 7 too bright there.


def test_photon_counts_are_not_taken_for_clipped():
    y = np.random.default_rng(0).poisson(blobs((128, 128)) / 30)
    result = denoise(y)
    assert result.noise.limits == (None, None)
    assert result.values.mean() == pytest.approx(y.mean())


def test_each_colour_has_its_own_noise():
    clean = skimage.data.astronaut()[50:178, 150:278].astype(float)
    result = denoise(clean + noisy(0 * clean, 1) * [8, 16, 32])
    assert np.linalg.norm(result.noise.mixing, axis=1) == pytest.approx([8, 16, 32], rel=0.12)
    assert error(result.values[..., 2], clean[..., 2]) < 8


def test_a_volume_gains_from_its_neighbouring_slices():
    clean = blobs((8, 48, 48))
    y = noisy(clean, 30)
    apart = denoise(y, method="learned", axes="TYX")
    assert error(denoise(y, method="learned"), clean) < 0.9 * error(apart, clean)


def test_a_time_lapse_does_not_flicker():
    frames = noisy(np.stack([blobs((64, 64))] * 6), 20)
    result = denoise(frames, axes="TYX")
    np.testing.assert_allclose(result.values.mean(axis=(1, 2)), frames.mean(axis=(1, 2)))
    contrasts = result.values.std(axis=(1, 2))
    assert np.ptp(contrasts) < 0.03 * contrasts.mean()


@pytest.mark.parametrize("sigma", [0, 0.7])
def test_coherence_closes_broken_ridges(sigma):
    holes = ndimage.binary_dilation(
        np.random.default_rng(0).random(RINGS.shape) < 0.004, iterations=3
    )
    y = noisy(RINGS * ~holes, sigma)
    result = denoise(y, method="coherence").values
    assert error(result[holes], RINGS[holes]) < 0.65 * RINGS.std()
    assert error(result, RINGS) < 0.7 * error(denoise(y, method="diffusion"), RINGS)


@pytest.mark.parametrize("method", ["learned", "coherence"])
@pytest.mark.parametrize("shape", [(37, 45), (30, 30, 3), (5, 21, 18), (40, 3, 30), (2, 60)])
def test_odd_shapes_with_missing_samples(method, shape):
    y = noisy(np.full(shape, 50.0), 5)
    y[1, 2:6] = np.nan
    result = denoise(y, method=method)
    np.testing.assert_array_equal(np.isnan(result.values), np.isnan(y))
    assert error(result, 50) < 2.5
    with pytest.raises(WarmerError, match="for images and volumes"):
        denoise(y.ravel(), method=method)


def test_quality_on_real_images(data):
    def psnr(values, clean):
        return 20 * np.log10(255 / error(np.clip(values, 0, 255), clean))

    photos = [np.asarray(Image.open(path), float) for path in sorted(data.glob("set12/*.png"))[:7]]
    assert np.mean([psnr(denoise(noisy(photo, 25)), photo) for photo in photos]) >= 29.8
    for path in sorted(data.glob("camera-noise/*_real.JPG"))[::7]:
        shot, mean = (
            np.asarray(Image.open(str(path).replace("_real", n))) for n in ("_real", "_mean")
        )
        assert psnr(denoise(shot), mean) > psnr(shot, mean) + 0.3
