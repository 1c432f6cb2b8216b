"""Measures white noise, and how it is shared between colours.

Small blocks are taken to an orthogonal basis. Their low orders say which blocks are flat, and their
high orders measure the noise there. White noise makes the two independent, so choosing the flattest
blocks does not bias the measurement.
"""

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.noise import LEAST_VARIANCE, Noise
from warmer.analysis.noise.blocks import Blocks
from warmer.analysis.noise.power import flat_power, variance_line
from warmer.diffusion import Floats


def measure(
    blocks: Blocks, low: Floats, high: Floats, *, grows: bool = True
) -> tuple[Noise, NDArray[np.bool_]]:
    """The noise in coefficients ``high``, and which blocks ``low`` shows to be flat."""
    covariances, brightness = covariances_of(high), blocks.brightness
    low_power = np.square(low).mean(axis=(1, 2))
    high_power = np.einsum("bii", covariances) / high.shape[1]
    line = variance_line(brightness, low_power, high_power, high.shape[-1]) if grows else None
    growth = 0.0 if line is None else line[1] / line[0]
    relative = np.maximum(1 + growth * brightness, LEAST_VARIANCE)
    power, flat = flat_power(low_power / relative, high_power / relative)
    covariance = (covariances / relative[:, None, None])[flat].mean(axis=0)
    if line is not None and power:
        covariance *= line[0] / power
    if power < 1e-12 * low_power[flat].mean():  # All that a clean slope leaves is our own rounding.
        covariance *= 0
    mixing = abs(blocks.unit) * np.array(mixing_of(covariance, covariances_of(low).mean(axis=0)))
    return Noise(as_rows(mixing), blocks.level, growth and growth / blocks.unit), flat


def bands(blocks: Blocks) -> tuple[Floats, Floats]:
    """The low and the high coefficients."""
    _, high = blocks.halves()
    low = ~high & (blocks.orders > 0)
    return blocks.band(low if low.any() else high), blocks.band(high)


def covariances_of(coefficients: Floats) -> Floats:
    """Each block's covariance between colours."""
    products = np.einsum("bik,bjk->bij", coefficients, coefficients, dtype=np.float64)
    covariances: Floats = products / coefficients.shape[-1]
    return covariances


def mixing_of(noise: Floats, signal: Floats) -> tuple[tuple[float, ...], ...]:
    """The root of the ``noise`` covariance that also parts the ``signal``, strongest first.

    For a photograph that gives brightness and two hues, and for unrelated stains each stain.
    """
    variances, directions = np.linalg.eigh(noise)
    noisy = variances > 1e-10 * max(variances[-1], 1e-300)  # Less is rounding.
    root = directions[:, noisy] * np.sqrt(variances[noisy]) * (noise.diagonal() > 0)[:, None]
    whiten = np.linalg.pinv(root)
    root = root @ np.linalg.eigh(whiten @ signal @ whiten.T)[1][:, ::-1]
    root *= np.where(root[0] < 0, -1, 1)
    return as_rows(np.pad(root, [(0, 0), (0, len(root) - root.shape[1])]))


def as_rows(matrix: Floats) -> tuple[tuple[float, ...], ...]:
    """A matrix in the form that ``Noise`` holds."""
    return tuple(map(tuple, matrix.tolist()))
