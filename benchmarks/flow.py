"""Optical flow against OpenCV's DeepFlow and scikit-image's TV-L1: accuracy, time and memory."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import skimage.data
import tifffile
from common import peak_memory, print_table, run_tables
from scipy import ndimage
from skimage.registration import optical_flow_tvl1

import warmer
from warmer import parallel
from warmer.media.flo import read_flo

RATIOS = (-1.999, -1.9, 0, 10, 100, 10000)

cv2.setNumThreads(parallel.thread_count())


def deepflow(first, second):
    return cv2.optflow.createOptFlow_DeepFlow().calc(first, second, None)


def tvl1(first, second):
    return np.moveaxis(optical_flow_tvl1(first / 255, second / 255)[::-1], 0, -1)


METHODS = {"warmer": warmer.flow, "DeepFlow": deepflow, "TV-L1": tvl1}


def error(flow, truth):
    return np.nanmean(np.linalg.norm(flow - truth, axis=-1))


def middlebury(data):
    """By name, two grey frames and the true flow."""
    pairs = {}
    for folder in sorted((data / "middlebury").iterdir()):
        frames = (cv2.imread(folder / f"frame{number}.png") for number in (10, 11))
        grey = (cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames)
        pairs[folder.name] = *grey, read_flo(folder / "flow10.flo")
    return pairs


def accuracy(data):
    def errors(first, second, truth):
        return [error(method(first, second), truth) for method in METHODS.values()]

    rows = {name: errors(*pair) for name, pair in middlebury(data).items()}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    *views, disparity = skimage.data.stereo_motorcycle()
    disparity = np.where(np.isfinite(disparity), disparity, np.nan)
    grey = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in views)
    rows["Motorcycle"] = errors(*grey, np.dstack([-disparity, 0 * disparity]))
    print_table(
        ["Pair", *METHODS, "÷ DeepFlow", "÷ TV-L1"],
        [
            [name, *(f"{e:.3f}" for e in row), *(f"{row[0] / e:.2f}" for e in row[1:])]
            for name, row in rows.items()
        ],
    )


def timed(function, *arguments):
    """A call's result, and its wall and processor seconds, with those of child processes."""
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    result = function(*arguments)
    return result, np.array([time.perf_counter() - wall, sum(os.times()[:4]) - processor])


def seconds(methods, pairs, repeats):
    """Each method's wall and processor seconds for all pairs, the median of alternating runs."""

    def run(method):
        return sum(timed(method, *pair[:2])[1] for pair in pairs.values())

    for method in methods:
        method(*next(iter(pairs.values()))[:2])
    return np.median([list(map(run, methods)) for _ in range(repeats)], axis=0)


def against(data, peer, repeats):
    pairs = middlebury(data)
    own, other = seconds([warmer.flow, METHODS[peer]], pairs, repeats) / len(pairs)
    rows = zip(["wall", "processor"], own, other, strict=True)
    print_table(
        ["Seconds a pair", "warmer", peer, "Ratio"],
        [[clock, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"] for clock, a, b in rows],
    )


def deepflow_time(data):
    against(data, "DeepFlow", repeats=3)


def tvl1_time(data):
    against(data, "TV-L1", repeats=3)


def eddies(shape, turning, radius, random):
    """Six vortices, or six sources and sinks, as ``(2, H, W)``. Each moves by up to 3 pixels.

    Half die away like a Gaussian, and half like 1/r, as a Lamb–Oseen vortex does.
    """
    rows, columns = np.indices(shape)
    flow = np.zeros((2, *shape))
    for index in range(6):
        size = radius * random.uniform(0.7, 1.3)
        y = (rows - random.uniform(0.1, 0.9) * shape[0]) / size
        x = (columns - random.uniform(0.1, 0.9) * shape[1]) / size
        square = x**2 + y**2 + 1e-9
        profile = np.exp(0.5 - square / 2) if index < 3 else -1.56 * np.expm1(-square) / square
        flow += 3 * (-1) ** index * profile * np.array([-y, x] if turning else [x, y])
    return flow


def moved(image, flow, random):
    """Two frames with noise σ = 2, of which the second is ``image``, and the true flow."""
    first = ndimage.map_coordinates(image, np.indices(image.shape) + flow[::-1], mode="reflect")
    return *(frame + random.normal(0, 2, image.shape) for frame in (first, image)), np.dstack(flow)


def fluids(data):
    jupiter = tifffile.imread(data / "fluid-pairs" / "White_Oval_1.tif").astype(float)
    rows = []
    for name, turning in ("vortices", True), ("sources and sinks", False):
        for radius in 15, 30, 50:
            random = np.random.default_rng([turning, radius])
            *frames, truth = moved(jupiter, eddies(jupiter.shape, turning, radius, random), random)
            fluid = partial(warmer.flow, *frames, model="fluid")
            blind = fluid()
            fixed = {ratio: error(fluid(lame_ratio=ratio), truth) for ratio in RATIOS}
            best, own = min(fixed, key=fixed.get), error(blind, truth)
            others = fixed[0], error(warmer.flow(*frames), truth), error(tvl1(*frames), truth)
            found = f"{own:.4f} ({blind.lame_ratio:.5g})", f"{fixed[best]:.4f} ({best})"
            figures = f"{own / fixed[best]:.2f}", *(f"{e:.3f}" for e in others)
            rows.append([name, radius, *found, *figures])
    header = ["Field", "Radius", "Blind (ratio)", "Best fixed (ratio)", "Blind ÷ best"]
    print_table([*header, "Ratio 0", "`edges`", "TV-L1"], rows)


def large(data, model):
    """A 12-megapixel mosaic of the Middlebury pairs, which has as many motion edges a pixel."""
    pairs = middlebury(data)
    crops = np.array([[frame[:375, :400] for frame in pair[:2]] for pair in pairs.values()])
    mosaic = np.block(
        [[crops[(row + column) % len(crops)] for column in range(10)] for row in range(8)]
    )
    before = seconds([partial(warmer.flow, model=model)], pairs, repeats=2)[0]
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "mosaic.npy", mosaic)
        call = f"warmer.flow(*numpy.load({str(path)!r}), model={model!r})"
        peak, taken = timed(peak_memory, f"import numpy, warmer; {call}")
    small = (before + seconds([partial(warmer.flow, model=model)], pairs, repeats=2)[0]) / 2
    ratios = taken / mosaic[0].size / (small / sum(pair[0].size for pair in pairs.values()))
    print_table(
        ["Model", "Peak GB", "Wall s", "Processor s", "Wall ratio", "Processor ratio"],
        [[model, *(f"{figure:.2f}" for figure in (peak / 1e9, *taken, *ratios))]],
    )


def large_edges(data):
    large(data, "edges")


def large_fluid(data):
    large(data, "fluid")


if __name__ == "__main__":
    run_tables(__doc__, [accuracy, deepflow_time, tvl1_time, fluids, large_edges, large_fluid])
