"""The test images and signals of the denoising benchmarks, and how results on them are scored."""

import numpy as np
import tifffile
from PIL import Image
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
