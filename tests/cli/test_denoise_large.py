"""Files that are denoised in blocks, here and on a cluster."""

import json
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from samples import blobs, error, noisy

import warmer
from warmer.analysis import blockwise
from warmer.cli import shell

CLEAN = blobs((256, 384)) + 100
NOISY = noisy(CLEAN, 12).round().astype("u2")
QUICK = ["--method", "diffusion"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setitem(blockwise._SMALLEST, 2, 2**13)


def test_a_tiled_tiff_needs_neither_dask_nor_zarr(cli, monkeypatch):
    for module in "dask", "distributed", "zarr":
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr("warmer.limits.SAMPLES", 1000)  # Reading it whole would be refused.
    data = NOISY.copy()
    data[100:140, 150:230] = 0
    tags = [(42113, "s", 0, "0")]
    tifffile.imwrite("a.tif", data, tile=(64, 64), compression="zlib", extratags=tags)
    report = json.loads(cli("denoise", "a.tif", "--json", "--std", "s.npy", *QUICK).stdout)
    assert report["noise"] == pytest.approx(12, rel=0.05)
    values, std = tifffile.imread("a-denoised.tif"), np.load("s.npy")
    assert values.dtype == np.uint16
    np.testing.assert_array_equal(values == 0, data == 0)
    np.testing.assert_array_equal(np.isnan(std), data == 0)
    found = error(values[data > 0], CLEAN[data > 0])
    assert found < 4
    assert np.sqrt(np.nanmean(std**2)) == pytest.approx(found, rel=0.4)


def test_a_damaged_chunk_stops_the_run_and_leaves_nothing(cli):
    zarr.create_array("a.zarr", data=NOISY, chunks=(64, 64))
    Path("s.json").write_text(json.dumps(warmer.denoise(NOISY, noise=0).settings.to_dict()))
    Path("a.zarr/c/3/5").write_bytes(b"rubbish")
    message = cli("denoise", "a.zarr", "--settings", "s.json", status=1).stderr
    assert "a.zarr: it is cut short or damaged" in message
    assert {path.name for path in Path().iterdir()} == {"a.zarr", "s.json"}


def test_a_run_that_is_told_to_end_leaves_nothing(cli, monkeypatch):
    def write(path, *_):
        path.write_text("a start")
        signal.raise_signal(signal.SIGTERM)

    tifffile.imwrite("a.tif", NOISY, tile=(64, 64))
    monkeypatch.setattr("warmer.media.large.tiff.write", write)
    cli("denoise", "a.tif", "--noise", 0, status=1)
    assert [path.name for path in Path().iterdir()] == ["a.tif"]


def test_a_worker_that_is_killed_changes_nothing(cli, cluster, monkeypatch):
    zarr.create_array("a.zarr", data=NOISY, chunks=(50, 100))
    cli("denoise", "a.zarr", "-o", "here.zarr", "--float", "--plot", "a.png", *QUICK)
    cluster.client.wait_for_workers(2, timeout=120)
    unfinished = []

    @contextmanager
    def kill_at_the_first_block(description, total):
        def advance(_):
            if description == "Filtering" and not unfinished:
                unfinished.append(total - 1)
                cluster.kill_worker()

        yield advance

    monkeypatch.setattr(shell, "_watcher", lambda: kill_at_the_first_block)
    cli("denoise", "a.zarr", "-o", "there.zarr", "--float", "--scheduler", cluster.address, *QUICK)
    assert unfinished == [15]
    here, there = zarr.open("here.zarr"), zarr.open("there.zarr")
    np.testing.assert_array_equal(there[:], here[:])
    assert (there.dtype, there.chunks) == (np.float32, (50, 100))
    assert error(there[:], CLEAN) < 4


def test_a_cluster_shares_out_the_files_of_a_folder(cli, cluster, monkeypatch):
    Path("in").mkdir()
    for name in "ac":
        np.save(f"in/{name}.npy", NOISY[:64, :64] + ord(name))
    Path("in/b.png").write_text("not a picture")
    here = cli("denoise", "in", "-o", "here", "--json", *QUICK, status=1)
    # Workers have their own copy of the package, so only work that is done here would fail.
    monkeypatch.delattr("warmer.analysis.files.denoise")
    there = cli(
        "denoise", "in", "-o", "there", "--json", "--scheduler", cluster.address, *QUICK, status=1
    )
    assert there.stdout.replace("there", "here") == here.stdout
    assert "b.png" in there.stderr
    np.testing.assert_array_equal(np.load("there/c.npy"), np.load("here/c.npy"))


def test_error_bars_of_packed_values_keep_the_scale_and_lose_the_offset(cli):
    values = np.random.default_rng(0).normal(0, 50, (40, 40)).astype(np.int16)
    zarr.create_array("a.zarr", data=values, attributes={"scale_factor": 0.01, "add_offset": 273})
    cli("denoise", "a.zarr", "-o", "b.zarr", "--std", "std.zarr", "--method", "diffusion")
    assert dict(zarr.open("b.zarr").attrs) == {"scale_factor": 0.01, "add_offset": 273}
    assert dict(zarr.open("std.zarr").attrs) == {"scale_factor": 0.01}


def test_a_signal_is_not_sent_from_tiff_to_tiff(cli):
    np.save("a.npy", np.arange(50.0))
    assert "Use .npy or .zarr" in cli("denoise", "a.npy", "-o", "b.tif", status=1).output
