"""Dask arrays and blocks, against the whole array in memory."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
import zarr
from samples import blobs, error, noisy, steps

import warmer
from warmer.analysis import blockwise, sampling
from warmer.analysis.blockwise import Blocks
from warmer.diffusion.geometry import Geometry


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blockwise, "_SMALLEST", {1: 2**14, 2: 2**14, 3: 2**16})


def blocks_of(shape, axes=None):
    return Blocks.of(sampling.Source(shape, Geometry.of(shape, axes, None, None), np.float32, None))


@pytest.mark.parametrize(
    ("clean", "method"),
    [(blobs((200, 256)), "learned"), (blobs((24, 64, 80)), "diffusion")],
    ids=["image", "volume"],
)
def test_blocks_are_as_good_as_the_whole_and_have_no_seam(small_blocks, clean, method):
    data = noisy(clean, 20).astype("f4")
    whole = warmer.denoise(data, method=method)
    lazy = warmer.denoise(array := da.from_array(data, chunks=(7, *data.shape[1:])), method=method)
    assert (lazy.settings, lazy.values.chunks) == (whole.settings, array.chunks)
    values = np.asarray(lazy)
    assert values.dtype == lazy.values.dtype == np.float32
    assert abs(20 * np.log10(error(values, clean) / error(whole, clean))) < 0.05
    (cut,) = blocks_of(data.shape).cuts[-1][1:-1]
    ours, theirs = (np.diff((v - clean)[..., cut - 1 : cut + 1]) for v in (values, whole.values))
    assert ours.std() < 1.05 * theirs.std()


def test_channels_times_and_gaps_keep_their_places(small_blocks):
    clean = steps(20_000)[None, :, None] * [1, 50] + np.arange(2)[:, None, None]
    data = clean + np.random.default_rng(0).normal(size=clean.shape) * [0.5, 10]
    data[1, 9000:11000, 0] = np.nan
    result = warmer.denoise(da.from_array(data, chunks=5000), axes="TXC", method="diffusion")
    values, std = da.compute(result.values, result.std())
    np.testing.assert_array_equal(np.isnan(values), np.isnan(data))
    for channel, noise in enumerate([0.5, 10]):
        assert result.settings.channels[channel].noise.std == pytest.approx(noise, rel=0.05)
        assert error(values[..., channel], clean[..., channel]) < 0.1 * noise
        assert 0.005 * noise < np.nanmedian(std[..., channel]) < 0.1 * noise


def test_a_store_is_read_by_each_block_with_the_same_result(small_blocks, cluster, tmp_path):
    data = noisy(blobs((2, 160, 200)), 20) * [[[1]], [[3]]]
    stored = da.from_zarr(zarr.create_array(tmp_path / "a.zarr", data=data, chunks=(1, 50, 50)))
    result = warmer.denoise(stored, axes="CYX", method="diffusion")
    assert stored.name not in result.values.dask.layers
    computed = warmer.denoise(stored + 0, axes="CYX", settings=result.settings)
    np.testing.assert_array_equal(cluster.client.compute(result.values).result(), computed)
    assert error(computed.values[1], 3 * blobs((2, 160, 200))[1]) < 20


def test_only_samples_are_computed_and_they_are_those_of_an_array_in_memory(monkeypatch):
    monkeypatch.setattr(sampling, "_BUDGET", 2**18)
    data, computed = noisy(np.tile(blobs((256, 256)), (5, 4)), 20), []
    array = da.from_array(data, chunks=256).map_blocks(
        lambda chunk: computed.append(1) or chunk, meta=data[:0]
    )
    result = warmer.denoise(array, method="learned")
    assert len(computed) == 4
    assert result.noise.std == pytest.approx(20, rel=0.03)
    source = sampling.Source(data.shape, result.geometry, float, partial(sampling.select, data))
    np.testing.assert_array_equal(source.sample(0)[0].values, result._frames(0)[0].values)
    computed.clear()
    again = warmer.denoise(array, settings=result.settings)
    assert all(isinstance(bound, da.Array) for bound in again.interval())
    assert not computed


def test_a_specimen_between_the_samples_is_found(monkeypatch):
    monkeypatch.setattr(sampling, "_BUDGET", 2**18)
    data = np.zeros((1280, 1280), "f4")
    data[-100:, -100:] = noisy(np.full((100, 100), 50.0), 5)
    result = warmer.denoise(da.from_array(data, chunks=640), method="learned")
    assert result.noise.std == pytest.approx(5, rel=0.1)


def test_a_lazy_result_is_drawn_by_its_middle(monkeypatch):
    monkeypatch.setitem(sampling._EXCERPT, 2, (40, 50))
    data = noisy(blobs((60, 70)), 20)
    result = warmer.denoise(da.from_array(data, chunks=32), method="learned")
    np.testing.assert_array_equal(result.excerpt().data, data[10:50, 10:60])
    assert warmer.plot(result).axes[0].images[0].get_array().shape == (40, 50)


def test_blocks_cover_any_shape_and_are_never_too_large_or_thinner_than_their_margins():
    random = np.random.default_rng(0)
    for axes in ["X", "YX", "YXS", "ZYX", "TYX", "TCZYX", "XC"] * 30:
        most = {"C": 1, "S": 2.5, "T": 3} | dict.fromkeys("ZYX", 9 / len(set(axes) & set("ZYX")))
        shape = tuple(int(10 ** random.uniform(0, most[axis])) for axis in axes)
        blocks = blocks_of(shape, axes)
        sides = [np.diff(along) for along in blocks.cuts]
        assert tuple(map(sum, sides)) == shape
        assert np.prod([max(along) for along in sides]) < 3 * 2**23
        for along, margin in zip(sides, blocks.margins, strict=True):
            assert len(along) == 1 or min(along) >= max(margin, 1), (axes, shape)


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (da.zeros(99, dtype=complex), {}, "real numbers"),
        (da.zeros(99)[da.ones(99) > 0], {}, "compute_chunk_sizes"),
        (da.zeros(99), {"x": range(99)}, "compute"),
        (da.zeros((0, 9)), {}, "empty"),
    ],
)
def test_bad_arrays_are_refused_at_once(array, options, message):
    with pytest.raises(warmer.WarmerError, match=message):
        warmer.denoise(array, **options)
