"""Reading and writing in parts, against reading and writing whole."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import tifffile
import zarr

from warmer import WarmerError
from warmer.axes import regions
from warmer.media import large
from warmer.media.formats import read_image, write_image

STACK = np.random.default_rng(0).integers(0, 4096, (2, 5, 70, 90)).astype("u2")
COLOUR = np.random.default_rng(1).integers(0, 256, (70, 90, 4)).astype("u1")
TILED = {"tile": (32, 48), "photometric": "minisblack"}
OME = {"metadata": {"axes": "CZYX", "PhysicalSizeZ": 3.0, "PhysicalSizeX": 0.5}}


def page_by_page(path):
    for plane in STACK[0]:
        tifffile.imwrite(path, plane, append=True, **TILED)


def pyramid(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        file.write(STACK, subifds=1, compression="zlib", **TILED, **OME)
        file.write(STACK[..., ::2, ::2], subfiletype=1, **TILED)


def sparse(path):
    tiles = [None if n == 4 else np.full((32, 48), n, "u2") for n in range(1, 7)]
    tifffile.imwrite(path, iter(tiles), shape=(70, 90), dtype="u2", **TILED)


def tiff(data, **options):
    return lambda path: tifffile.imwrite(path, data, **options)


def store(data, **options):
    return lambda path: zarr.create_array(path, data=data, **options)


FILES = {
    "ome.tif": pyramid,
    "pages.tif": page_by_page,
    "sparse.tif": sparse,
    "big-endian.tif": tiff(STACK[0], byteorder=">", compression="lzw", predictor=True, **TILED),
    "strips.tif": tiff(STACK[0, 0].astype("f4"), compression="zlib", rowsperstrip=16),
    "imagej.tif": tiff(STACK, imagej=True, truncate=True, byteorder=">", metadata={"axes": "TZYX"}),
    "twelve-bit.tif": tiff(STACK[0, 0], bitspersample=12, **TILED),
    "jpeg.tif": tiff(COLOUR[..., :3], tile=(32, 32), compression="jpeg"),
    "alpha.tif": tiff(COLOUR, tile=(32, 32), extrasamples=["unassalpha"]),
    "grey-alpha.tif": tiff(COLOUR[..., :2], planarconfig="contig", extrasamples=[2], **TILED),
    "planes.tif": tiff(COLOUR.T[:3], tile=(32, 32), photometric="rgb", planarconfig="separate"),
    "chunks.zarr": store(STACK, chunks=(1, 3, 64, 50), dimension_names=list("tzyx")),
    "shards.zarr": store(STACK[0], chunks=(2, 32, 48), shards=(4, 64, 96)),
    "version-2.zarr": store(STACK[0].astype(">f4"), chunks=(1, 70, 90), zarr_format=2),
    "plain.npy": lambda path: np.save(path, STACK[0].astype(">i2")),
}


@pytest.fixture(params=FILES)
def path(request, tmp_path):
    FILES[request.param](tmp_path / request.param)
    return tmp_path / request.param


def random_cuts(image, random, count):
    return [
        sorted({0, length, *random.integers(0, length, 0 if axis == "S" else count).tolist()})
        for axis, length in zip(image.axes, image.values.shape, strict=True)
    ]


def test_any_bands_are_those_of_the_whole(path):
    whole, random = read_image(path), np.random.default_rng(0)
    stored = pickle.loads(pickle.dumps(large.open_stored(path)))
    assert (stored.shape, stored.image.axes) == (whole.values.shape, whole.axes)
    for _ in range(4):
        cuts = random_cuts(whole, random, 2)
        bands = [list(map(slice, along[:-1:2], along[1::2], strict=False)) for along in cuts]
        part, chosen = stored.read(bands), [np.r_[*spans] for spans in bands]
        np.testing.assert_array_equal(part.values, whole.values[np.ix_(*chosen)], strict=True)
        if whole.alpha is not None:
            np.testing.assert_array_equal(part.alpha, whole.alpha[np.ix_(*chosen[:2])])


def test_blocks_are_written_as_the_whole_would_be(path):
    stored, whole = large.open_stored(path), read_image(path)
    cuts = random_cuts(whole, np.random.default_rng(1), 1)
    for suffix in {path.suffix, ".tif"}:
        first, second = (path.parent / "out" / f"{name}{suffix}" for name in ("blocks", "whole"))
        blocks = (stored.read([[span] for span in region]) for region in regions(cuts))
        large.write_blocks(first, cuts, blocks)
        write_image(second, whole)
        ours, expected = read_image(first), read_image(second)
        np.testing.assert_array_equal(ours.samples(), expected.samples(), strict=True)
        for name in "axes", "spacing", "maximum":
            assert getattr(ours, name) == getattr(expected, name)
        assert ours.native.get("zarr") == expected.native.get("zarr")
    assert not list(first.parent.glob(".*"))


@pytest.mark.parametrize(("name", "axes"), [("planes.tif", "YXC"), ("imagej.tif", "CZYX")])
def test_renamed_axes_and_huge_pages_are_written_rightly(tmp_path, monkeypatch, name, axes):
    monkeypatch.setattr("warmer.media.large.tiff._LARGEST_STRIPED", 1000)
    FILES[name](tmp_path / name)
    image = replace(read_image(tmp_path / name), axes=axes)
    large.write_blocks(tmp_path / "b.tif", [[0, n] for n in image.values.shape], iter([image]))
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        np.testing.assert_array_equal(file.asarray(), image.values)
        assert file.pages[0].is_tiled


def test_a_tiled_tiff_stays_tiled(tmp_path):
    pyramid(tmp_path / "a.tif")
    image = large.open_stored(tmp_path / "a.tif").read([[slice(0, n)] for n in STACK.shape])
    large.write_blocks(tmp_path / "b.tif", [[0, n] for n in STACK.shape], iter([image]))
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert (file.is_ome, file.pages[0].chunks) == (True, (32, 48))


@pytest.mark.parametrize("name", ["a.tif", "a.zarr", "a.npy"])
def test_a_failure_leaves_the_old_output_and_nothing_else(tmp_path, name):
    np.save(tmp_path / "in.npy", STACK[0])
    image = read_image(tmp_path / "in.npy")
    write_image(tmp_path / name, image)

    def blocks():
        yield replace(image, values=0 * image.values)
        raise WarmerError("Lost.")

    with pytest.raises(WarmerError, match="Lost"):
        large.write_blocks(tmp_path / name, [[0, 5, 10], [0, 70], [0, 90]], blocks())
    assert {file.name for file in tmp_path.iterdir()} == {"in.npy", name}
    np.testing.assert_array_equal(read_image(tmp_path / name).values, STACK[0])


def test_what_must_be_converted_or_turned_is_left_to_be_read_whole(tmp_path):
    palette = np.arange(768, dtype="u2").reshape(3, 256)
    tifffile.imwrite(tmp_path / "a.tif", COLOUR[..., 0], colormap=palette)
    tifffile.imwrite(tmp_path / "b.tif", STACK[0, 0], extratags=[(274, "H", 1, 6)])
    np.save(tmp_path / "c.npy", STACK[0].T)
    assert [large.open_stored(path) for path in tmp_path.iterdir()] == [None] * 3


def test_a_store_that_declares_too_much_is_refused(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", shape=(10**5,) * 3, chunks=(64,) * 3, dtype="u1")
    with pytest.raises(WarmerError, match="past the limit"):
        large.open_stored(tmp_path / "a.zarr")
