import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import blobs, error, noisy, steps

import warmer
from warmer import WarmerError
from warmer.analysis import tiles

CLEAN = {
    "signal": 40 * steps(600),
    "image": blobs((96, 120)),
    "colour": np.stack([blobs((80, 80)), blobs((80, 80)) / 2, blobs((80, 80), 1)], axis=-1),
    "volume": blobs((20, 40, 48)),
}


def denoise(data, **options):
    return warmer.denoise(data, **{"method": "diffusion"} | options)


@pytest.mark.parametrize("kind", CLEAN)
def test_finds_the_noise_removes_most_of_it_and_keeps_the_mean(kind):
    y = noisy(CLEAN[kind], 15)
    result = denoise(y)
    assert result.noise.std == pytest.approx(15, rel=0.08)
    assert result.noise.gain == 0
    assert error(result, CLEAN[kind]) < 0.4 * 15
    assert result.values.mean() == pytest.approx(y.mean(), abs=1e-4)


@pytest.mark.parametrize("kind", CLEAN)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (257, 1e6), (-3, 5)])
def test_units_do_not_matter(kind, scale, offset):
    y = np.random.default_rng(0).poisson(np.abs(CLEAN[kind]) / 4 + 1).astype(float)
    converted = (denoise(scale * y + offset).values - offset) / scale
    np.testing.assert_allclose(converted, denoise(y).values, atol=1e-4)


def test_the_trace_estimates_the_true_error():
    clean = blobs((256, 256))
    y = noisy(clean, 15)
    result = denoise(y, noise=15)
    (filter,), best = result.settings.channels[0].passes, result.trace.best
    flow = vars(filter.flow) | {"contrast": 15 * filter.flow.contrast}
    stopped = warmer.diffuse(y, tau=filter.taus[:best], **flow)
    assert result.trace.values[0] == pytest.approx(225)
    assert result.trace.values[best] == pytest.approx(error(stopped, clean) ** 2, abs=3)
    assert error(result, clean) < 1.02 * error(stopped, clean)


def test_photon_noise_gives_its_gain():
    clean = blobs((256, 256))
    y = noisy(4.0 * np.random.default_rng(0).poisson(clean / 4) + 100, 3)
    result = denoise(y)
    assert result.noise.gain == pytest.approx(4, rel=0.15)
    assert result.noise.std == pytest.approx(error(y, clean + 100), rel=0.08)


@pytest.mark.parametrize(
    "data",
    [
        np.full((40, 40), 0.1),
        np.full((40, 40, 3), [9, 99, 199], np.uint8),
        np.full(50, np.nan),
        np.array([3.0]),
        np.arange(9).reshape(3, 3) ** 2,
        steps(500),
        np.arange(500.0),
        (blobs((64, 64)) > 70) * 1.0,
    ],
)
def test_constant_tiny_and_noiseless_data_come_back_unchanged(data):
    np.testing.assert_allclose(denoise(data).values, data, atol=0.02 * np.ptp(np.nan_to_num(data)))


def test_padding_and_constant_channels_do_not_hide_the_noise_or_gain_any():
    y = np.pad(noisy(blobs((100, 100)), 10), 60)
    assert denoise(y).noise.std == pytest.approx(10, rel=0.1)
    grey = noisy(blobs((64, 64)), 10)
    result = denoise(np.stack([grey, grey, grey, np.full_like(grey, 255)], axis=-1)).values
    np.testing.assert_allclose(result[..., 0], result[..., 2])
    np.testing.assert_array_equal(result[..., 3], 255)
    assert error(result[..., 0], blobs((64, 64))) < 5
    result = denoise(np.stack([grey, grey.T, np.zeros_like(grey)], axis=-1)).values
    np.testing.assert_array_equal(result[..., 2], 0)


@pytest.mark.parametrize("kind", CLEAN)
@pytest.mark.parametrize("share", [0.01, 0.3])
def test_missing_samples_stay_missing_and_harm_no_others(kind, share):
    y = noisy(CLEAN[kind] + 1000, 15)
    y[np.random.default_rng(2).random(y.shape[: 2 if kind == "colour" else 3]) < share] = np.nan
    result = denoise(y)
    np.testing.assert_array_equal(np.isnan(result.values), np.isnan(y))
    assert error(result, CLEAN[kind] + 1000) < 0.6 * 15


def test_uneven_unsorted_positions():
    x = np.random.default_rng(0).uniform(0, 600, 800)
    clean = 40 * steps(600)[x.astype(int)]
    assert error(denoise(noisy(clean, 15), x=x * 1e-3), clean) < 0.4 * 15


@pytest.mark.parametrize("kind", CLEAN)
def test_settings_repeat_the_filter_through_json(kind, tmp_path):
    y = noisy(CLEAN[kind], 15)
    first = denoise(y)
    (tmp_path / "settings.json").write_text(json.dumps(first.settings.to_dict()))
    np.testing.assert_array_equal(warmer.denoise(y, settings=tmp_path / "settings.json"), first)
    other = warmer.denoise(noisy(CLEAN[kind], 15, seed=5)[::-1], settings=first.settings)
    assert other.settings == first.settings
    assert error(other, CLEAN[kind][::-1]) < 0.45 * 15


def test_each_channel_has_one_filter_for_all_times():
    clean = np.broadcast_to(blobs((64, 64)), (3, 2, 64, 64))
    y = clean + noisy(0 * clean, 1) * np.array([4, 20])[:, None, None]
    result = denoise(y, axes="TCYX")
    found = [channel.noise.std for channel in result.settings.channels]
    assert found == pytest.approx([4, 20], rel=0.1)
    alone = warmer.denoise(y[1], axes="CYX", settings=result.settings)
    np.testing.assert_array_equal(alone.values, result.values[1])


@pytest.mark.parametrize(
    "shape", [(1, 600), (600, 1), (1, 1, 600), (2, 300), (300, 2), (2, 2, 150)]
)
def test_thin_data(shape):
    y = noisy(np.zeros(shape), 1)
    assert error(denoise(y), 0) < 0.4


def test_tiles_leave_no_seam_and_threads_no_trace(monkeypatch):
    clean = blobs((300, 330))
    y = noisy(clean, 15).astype(np.float32)
    halved = denoise(y)
    monkeypatch.setattr("warmer.analysis.filtering._LEAST_HALF", y.size)
    whole = denoise(y)
    monkeypatch.setitem(tiles.COVER_VOLUME, 2, 110**2)
    tiled = denoise(y)
    for cut in halved, tiled:
        assert cut.values.dtype == np.float32
        assert 0 < error(cut, whole.values) < 0.2 * error(whole, clean)
        assert error(cut, clean) < 1.01 * error(whole, clean)
    monkeypatch.setenv("WARMER_THREADS", "1")
    np.testing.assert_array_equal(denoise(y), tiled)


@pytest.mark.parametrize("shape", [(900_000,), (1300, 777), (300, 200, 190)])
def test_tile_weights_add_up_to_one(shape):
    total = np.zeros(shape, np.float32)
    for tile in tiles.cover(shape, [17.5] * len(shape), tiles.COVER_VOLUME[len(shape)]):
        total[tile.region] += tile.weights()
    np.testing.assert_allclose(total, 1, atol=1e-6)


def test_weak_noise_on_a_large_range():
    clean = 1e7 * steps(2000)
    assert error(denoise(noisy(clean, 1)), clean) < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "median"}, "no method 'median'"),
        ({"criterion": "aic"}, "no criterion 'aic'"),
        ({"noise": -1}, "noise is -1"),
        ({"settings": {"format": 99}}, "newer version"),
        ({"settings": {"format": 1}}, "'channels' is missing"),
        ({"settings": "absent.json"}, "Cannot read absent.json"),
        ({"settings": warmer.denoise(np.zeros(3)).settings}, "dimensions: 1 there, 2 here"),
        ({"settings": {}, "noise": 1}, "not both"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(WarmerError, match=message):
        warmer.denoise(np.zeros((9, 9)), **options)


def test_quality_on_real_images(data):
    def psnr(result, clean):
        return 20 * np.log10(255 / error(result.values.clip(0, 255), clean))

    photos = [np.asarray(Image.open(path), float) for path in sorted(data.glob("set12/*.png"))]
    assert np.mean([psnr(denoise(noisy(photo, 25)), photo) for photo in photos]) >= 28.8
    pairs = [
        [tifffile.imread(path) for path in sorted(data.glob(f"confocal/{kind}/*.tif"))]
        for kind in ("noisy", "clean")
    ]
    assert np.mean([psnr(denoise(y), clean) for y, clean in zip(*pairs, strict=True)]) >= 38.45
