"""Tells correlated noise from texture, and measures its spectrum.

No test can do that for certain. Noise is taken to be what fills every flat block alike, has a
spectrum that levels off towards low frequencies, and is weak beside the picture. In doubt the noise
counts as white, which smooths too little and loses nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from warmer.analysis.noise import Noise
from warmer.analysis.noise.blocks import Blocks
from warmer.analysis.noise.white import as_rows, covariances_of, measure
from warmer.diffusion import Floats
from warmer.diffusion.spectrum import Spectrum

SIDE = 16
RADIUS = np.hypot(*np.indices((SIDE, SIDE)))
# Blocks are chosen on one half of a checkerboard of coefficients and measured on the other, or the
# choice would bias the measurement.
_EVEN = np.indices((SIDE, SIDE)).sum(axis=0) % 2 == 0
CHOOSING = _EVEN & (RADIUS > 0) & (RADIUS < 9)
MEASURING = ~_EVEN & (RADIUS > 2.5)

# Lower frequencies hold signal even in flat blocks, so the spectrum is continued from these.
_EDGES = [2.5, 4, 5.5, 7, 8.5, 10, 12, 14, 17, 22]
_RINGS = (
    np.digitize(RADIUS, _EDGES, right=True) * MEASURING == np.arange(1, len(_EDGES))[:, None, None]
)
_AVERAGING = (_RINGS / _RINGS.sum(axis=(1, 2), keepdims=True)).reshape(len(_RINGS), -1)
_FREQUENCIES = np.pi / SIDE * _AVERAGING @ RADIUS.ravel()
_MIDDLE = slice(4)
_BINS, _FLATTEST = 5, 0.15

# Compression erases hue noise where we measure. In cameras' JPEG files it is about as strong
# at low frequencies as the brightness noise, and has about this spectrum.
_PROCESSED_HUE = Spectrum(1.2, 0.004)
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]).T / np.sqrt([3, 2, 6])


@dataclass(frozen=True)
class Correlation:
    """The spectrum of the noise in the brightness.

    Attributes:
        plateau: Its power at low frequencies, in the blocks' units, for the colours' sum over the
            root of their number.
        processed: Whether it has been through a camera's own filter and compression.
    """

    spectrum: Spectrum
    plateau: float
    processed: bool


def find_correlation(blocks: Blocks) -> Correlation | None:
    """The correlated noise in 16 × 16 ``blocks``, if there clearly is some."""
    from scipy import optimize

    if blocks.shape != (SIDE, SIDE) or len(blocks.waves) < 7 * _BINS:
        return None
    waves = blocks.waves.sum(axis=1).reshape(len(blocks.waves), -1)
    power = np.square(waves, dtype=np.float64) / blocks.waves.shape[1] + 1e-30
    rings, flatness = (
        np.einsum("bk,rk->br", power, _AVERAGING),
        power[:, CHOOSING.ravel()].sum(axis=1),
    )

    # Even noise is best seen in the flattest blocks of all. Noise that grows with brightness
    # is not, and then blocks compete only with others as bright.
    order = np.argsort(blocks.brightness, kind="stable")
    measured, rise = _flattest(rings, flatness, [order])
    if not (even := rise < 1.12):
        measured, rise = _flattest(rings, flatness, np.array_split(order, _BINS))

    def misfits(guess: Floats) -> Floats:
        errors: Floats = (
            np.logaddexp(guess[0] - (guess[1] * _FREQUENCIES) ** 2, guess[2]) - measured
        )
        return errors

    fit = optimize.least_squares(misfits, [measured[0], 0.8, measured[-1]], method="lm")
    plateau, blur, misfit = np.exp(fit.x[0]), abs(fit.x[1]), np.abs(fit.fun).max()
    spectrum = Spectrum(round(blur, 4), float(np.exp(min(fit.x[2] - fit.x[0], 9)).round(6)))
    fall = np.exp(measured[0] - measured[-1])
    variance = plateau / spectrum.power((64, 64)).max()
    total = power[:, 1:].mean() + blocks.brightness.var() * blocks.waves.shape[1]
    weakness = float(variance / total)
    if blur > 1.6 or not _looks_random(
        waves[np.argsort(flatness, kind="stable")[: len(waves) // 4]]
    ):
        return None
    # Compression ends the spectrum in a cliff, and leaves the noise uneven from block to block.
    cliff = fall > 100 and misfit > 0.3
    if cliff and not even and weakness < 0.15 and (rise < 1.6 or weakness < 0.002):
        # A camera's filter removes weak noise best where the picture is flat, which is where we
        # measure, and compression keeps its fine grain only elsewhere. These factors make up for
        # both in real cameras' JPEG files.
        hidden = np.interp(weakness, [0.01, 0.05], [1.85, 1.0])
        spectrum = Spectrum(0.75 * spectrum.blur, spectrum.white + 0.03)
        return Correlation(spectrum, float(hidden * plateau), processed=True)
    falls = fall > 5 or (fall > 1.6 and blur < 0.6)
    if falls and rise < 1.35 and (misfit < 0.25 or cliff) and weakness < 0.3:
        return Correlation(spectrum, float(plateau), processed=False)
    return None


def correlated_noise(blocks: Blocks, spectrum: Spectrum) -> Noise:
    """Measure as for white noise, on whitened frequencies where this noise is strong."""
    power = spectrum.power(blocks.shape)
    strong = MEASURING & (power >= 0.1 * power.max()) & (RADIUS > 4)
    white = replace(blocks, waves=blocks.waves / np.sqrt(power))
    noise, _ = measure(white, white.band(CHOOSING), white.band(strong | (RADIUS == 5)))
    return replace(noise, spectra=(spectrum,) * len(noise.mixing))


def processed_noise(blocks: Blocks, found: Correlation) -> Noise:
    """The noise that a camera's own filter and compression have left."""
    colours = blocks.waves.shape[1]
    plateau = found.plateau * blocks.unit**2
    parts = [(plateau / colours, found.spectrum)] * colours
    basis: Floats = np.eye(colours)
    if colours == 3:
        hue = (plateau, _PROCESSED_HUE)
        parts, basis = [(plateau, found.spectrum), hue, hue], _OPPONENT
    deviations = [math.sqrt(power / shape.power((64, 64)).max()) for power, shape in parts]
    # What does not vary has no noise: alpha, an empty channel, or the hue of a grey picture.
    signal = covariances_of(blocks.band(CHOOSING)).mean(axis=0)
    varies = np.diag(basis.T @ signal @ basis) > 1e-10 * signal.trace()
    mixing = basis * deviations * varies * (signal.diagonal() > 0)[:, None]
    return Noise(as_rows(mixing), blocks.level, spectra=tuple(shape for _, shape in parts))


def _looks_random(waves: Floats) -> bool:
    """Whether blocks are alike in all directions, unlike slopes, and unskewed, unlike specks."""
    power = np.square(waves).mean(axis=0).reshape(SIDE, SIDE) + 1e-30
    leaning = np.median([power[ring].mean() / np.median(power[ring]) for ring in _RINGS[:5]])
    detail = fft.idctn(waves.reshape(-1, SIDE, SIDE) * (RADIUS > 1.5), axes=(1, 2)).astype(float)
    return bool(leaning < 3 and abs(np.mean(detail**3)) < 0.7 * np.mean(detail**2) ** 1.5)


def _flattest(
    rings: Floats, flatness: Floats, groups: Sequence[NDArray[np.intp]]
) -> tuple[Floats, float]:
    """The log spectrum of each group's flattest blocks, and how much stronger the next ones are.

    Both are medians over the groups.
    """
    logs, rises = [], []
    for members in groups:
        ranked = rings[members[np.argsort(flatness[members], kind="stable")]]
        count = int(_FLATTEST * len(ranked))
        logs.append(np.log(ranked[:count].mean(axis=0)))
        rises.append(np.mean((np.log(ranked[count : 2 * count].mean(axis=0)) - logs[-1])[_MIDDLE]))
    levels = np.mean(np.array(logs)[:, _MIDDLE], axis=1, keepdims=True)
    return np.median(logs - levels, axis=0) + np.median(levels), float(np.exp(np.median(rises)))
