"""The test images and signals of the denoising benchmarks, and how results on them are scored."""

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import draw


def psnr(result, clean):
    """Of the clipped result, with a peak of 255."""
    error = np.clip(np.asarray(result, float), 0, 255) - clean
    return 10 * np.log10(255**2 / max(np.mean(error**2), 1e-12))


def noisy(clean, sigma, seed):
    return clean + np.random.default_rng(seed).normal(0, sigma, clean.shape)


def set12(data):
    return [np.asarray(Image.open(path), float) for path in sorted((data / "set12").glob("*.png"))]


def confocal(data):
    """Each single exposure and its averaged reference, by name."""
    return {
        path.stem: (tifffile.imread(path), tifffile.imread(data / "confocal/clean" / path.name))
        for path in sorted((data / "confocal/noisy").glob("*.tif"))
    }


STEP_NOISE = 0.44**0.5


def steps(n):
    """Five levels and a ramp."""
    t = np.arange(n) / n
    pieces = [0, 2.5, 0.5, -1.5 + 4 * (t - 0.5), 2]
    return np.select([t < end for end in (0.15, 0.35, 0.5, 0.7, 0.85)], pieces, -0.5)


def blocks(n):
    """0.6 times Donoho and Johnstone's signal."""
    jumps = [4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2]
    places = [0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81]
    return 0.6 * (np.arange(n)[:, None] / n >= places) @ jumps


def sine(n):
    return 2 * np.sin(4 * np.pi * np.arange(n) / n)


def flat_shapes():
    """A disc, a rectangle and a rotated triangle on a background of 0. Its noise is 0.2."""
    image = np.zeros((128, 128))
    image[draw.disk((38, 40), 24)] = 1
    image[76:112, 14:62] = 0.6
    image[draw.polygon([30, 110, 70], [90, 78, 122])] = -0.5
    return image


def mse(result, clean):
    return np.mean((np.asarray(result) - clean) ** 2)


def ridges():
    """Concentric rings, and the same with a tenth of the area zeroed in discs. Its noise is 0.7."""
    rings = np.sin(2 * np.pi * np.hypot(*(np.indices((256, 256)) - 127.5)) / 9)
    broken, random = rings.copy(), np.random.default_rng(0)
    while np.mean(broken == 0) < 0.1:
        broken[draw.disk(random.uniform(0, 256, 2), 3, shape=rings.shape)] = 0
    return rings, broken


def stack(seed=0):
    """A clean ``ZCYX`` stack of spheres and of tubes, and a camera's 16-bit record of it."""
    random = np.random.default_rng(seed)
    z, y, x = np.ogrid[:96:3, :256, :256]
    spheres, tubes = np.zeros((2, 32, 256, 256))
    for _ in range(40):
        a, b, c = random.uniform(0, (96, 256, 256))
        inside = (z - a) ** 2 + (y - b) ** 2 + (x - c) ** 2 < random.uniform(5, 16) ** 2
        spheres[inside] = random.uniform(0.4, 1)
    for _ in range(24):
        (a, b, c), way = random.uniform(0, (96, 256, 256)), random.normal(size=3) * (0.3, 1, 1)
        along = ((z - a) * way[0] + (y - b) * way[1] + (x - c) * way[2]) ** 2 / (way @ way)
        inside = (z - a) ** 2 + (y - b) ** 2 + (x - c) ** 2 - along < random.uniform(2, 4) ** 2
        tubes[inside] = random.uniform(0.4, 1)
    blurred = [ndimage.gaussian_filter(channel, (0.7, 1.5, 1.5)) for channel in (spheres, tubes)]
    counts = np.stack([30 * channel / channel.max() for channel in blurred], axis=1)
    recorded = 4 * random.poisson(counts) + 100 + random.normal(0, 3, counts.shape)
    return 4 * counts + 100, recorded.round().astype(np.uint16)


def camera_pairs(data):
    """Single shots with their averaged references."""
    paths = sorted((data / "camera-noise").glob("*_real.*"))
    names = [(path, path.with_name(path.name.replace("_real", "_mean"))) for path in paths]
    return [[np.asarray(Image.open(path)) for path in pair] for pair in names]
