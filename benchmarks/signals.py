"""The test images and signals of the denoising benchmarks, and how results on them are scored."""

import numpy as np
import tifffile
from PIL import Image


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
