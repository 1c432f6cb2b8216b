"""Seeded data with a known truth."""

import numpy as np
from scipy import ndimage


def blobs(shape, seed=0):
    """Soft-edged blobs at levels 20 and 120."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 6)
    return ndimage.gaussian_filter(20 + 100.0 * (field > 0), 0.8)


def steps(length):
    return np.array([0, 2.5, 0.5, -1.5, 2])[np.arange(length) * 5 // length]


def noisy(clean, sigma, seed=1):
    return clean + np.random.default_rng(seed).normal(0, sigma, clean.shape)


def error(result, clean):
    return np.sqrt(np.nanmean((np.asarray(result, float) - clean) ** 2))
