"""Denoising in blocks: against the whole array, its memory, and two workers against one."""

import subprocess
import sys
import time
from functools import partial
from tempfile import TemporaryDirectory

import dask.array as da
import numpy as np
import zarr
from clusters import one_and_two
from common import peak_memory, print_table, race, run_tables
from scipy import ndimage
from signals import set12

import warmer
from warmer.analysis.blockwise import Blocks
from warmer.analysis.sampling import Source

NOISE = 20


def blobs(shape):
    """Soft-edged blobs at levels 20 and 120, which continue across the ends."""
    field = np.random.default_rng(0).standard_normal(shape, np.float32)
    inside = ndimage.gaussian_filter(field, 6, mode="wrap") > 0
    return ndimage.gaussian_filter(20 + 100 * inside.astype("f4"), 0.8, mode="wrap")


def noisy(clean, seed=1):
    return clean + NOISE * np.random.default_rng(seed).standard_normal(clean.shape, np.float32)


def psnr(values, clean):
    return 10 * np.log10(255**2 / np.mean(np.square(values - clean), dtype=float))


def photographs(data):
    """Four of Set12 as one picture of 1024²."""
    pictures = [picture.astype("f4") for picture in set12(data)]
    return np.block([pictures[7:9], pictures[9:11]])


def seams(data):
    """A seam would be a step in the error where blocks meet, which the whole array lacks."""
    rows = []
    cases = {
        "photographs, 1024²": photographs(data),
        "blobs, 64 × 192 × 192": blobs((64, 192, 192)),
    }
    for name, clean in cases.items():
        for method in "auto", "diffusion":
            whole = warmer.denoise(noisy(clean), method=method)
            values = np.asarray(warmer.denoise(da.from_array(whole.data), method=method))
            blocks = Blocks.of(Source(clean.shape, whole.geometry, np.float32, None))
            ours, theirs = (
                np.concatenate(
                    [
                        np.diff(result - clean, axis=axis).take(cut - 1, axis).ravel()
                        for axis, along in enumerate(blocks.cuts)
                        for cut in along[1:-1]
                    ]
                ).std()
                for result in (values, whole.values)
            )
            scores = (f"{psnr(result, clean):.3f}" for result in (whole.values, values))
            rows.append([f"{name}, `{method}`", blocks.count, *scores, f"{ours / theirs:.3f} ×"])
    print_table(["PSNR in dB", "blocks", "whole", "in blocks", "step at the seams"], rows)


def memory(data):
    """The whole command on a 4 GiB store. It needs 9 GB of room in the temporary folder."""
    peak_of((512, 1024, 1024), "diffusion")


def memory_learned(data):
    """An eighth of that, in blocks of the same size, with the method that `auto` mostly takes."""
    peak_of((256, 512, 512), "learned")


def peak_of(shape, method):
    with TemporaryDirectory() as folder:
        source, target, clean = f"{folder}/a.zarr", f"{folder}/b.zarr", blobs((128, 128, 128))
        store = zarr.create_array(source, shape=shape, chunks=clean.shape, dtype="f8")
        for seed, index in enumerate(np.ndindex(store.cdata_shape)):
            store.blocks[index] = noisy(clean, seed)
        arguments, start = ["denoise", source, "-o", target, "--method", method], time.monotonic()
        peak = peak_memory(
            f"import warmer.cli; warmer.cli.main({arguments}, standalone_mode=False)"
        )
        seconds, result = time.monotonic() - start, zarr.open(target)
        worst = min(psnr(result.blocks[index], clean) for index in np.ndindex(store.cdata_shape))
    sizes = (f"{size / 1e9:.2f} GB" for size in (store.nbytes, peak))
    row = [f"`{method}`", *sizes, f"{seconds:.0f} s", f"{worst:.2f} dB"]
    print_table(["method", "volume", "peak memory", "time", "worst chunk's PSNR"], [row])


def workers(data):
    """The whole command, with start-up and tuning, through clusters of one-thread workers."""
    with one_and_two() as (scratch, clusters):
        zarr.create_array(scratch / "a.zarr", data=noisy(np.tile(photographs(data), (3, 3))))

        def denoise(output, cluster):
            words = "denoise", "a.zarr", "-o", output, "--force", "--scheduler", cluster.address
            command = [sys.executable, "-m", "warmer", *words]
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)

        outputs = "one.zarr", "two.zarr"
        one, two = race(*map(partial, [denoise] * 2, outputs, clusters, strict=True), repeats=3)
        same = np.array_equal(*(zarr.open(scratch / output)[:] for output in outputs))
    row = [f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f} ×", same]
    print_table(["one worker", "two workers", "faster", "same values"], [row])


if __name__ == "__main__":
    run_tables(__doc__, [seams, memory, memory_learned, workers])
