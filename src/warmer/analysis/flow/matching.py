"""What correlation tells of two frames: a jump too long for the pyramid, or that all is noise."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from warmer.analysis.flow import Planes
from warmer.analysis.flow.pyramid import Frame, Shape, destinations, resize
from warmer.analysis.flow.spline import Spline

_SIDE = 256
_TILE = 32
_SIGNIFICANT = 6.5
"""Standard deviations that chance does not reach in a billion tries."""
_ALIKE = 0.55
"""A correlation that bending one frame of noise towards another does not reach."""


def jump(first: Frame, second: Frame, coarsest: Shape) -> Planes:
    """A uniform flow to start from, ``(2, *shape)`` on the ``coarsest`` level.

    That level finds motions of about a pixel. A longer one is taken only if it matches far better,
    since a repeating pattern matches at many.
    """
    shrink = min(_SIDE / np.sqrt(np.prod(first.shape)), 1)
    height, width = shape = _scaled(first.shape, shrink)
    one, other = (_spectra(_periodic(resize(frame.values, shape))) for frame in (first, second))
    cross = (one.conj() * other).sum(axis=0)
    match = fft.irfft2(cross / (np.abs(cross) ** 0.8 + 1e-12), shape)
    dx, dy = np.meshgrid(fft.fftfreq(width) * coarsest[1], fft.fftfreq(height) * coarsest[0])
    best, near = match.argmax(), match[np.hypot(dx, dy) <= 1].max()
    start = np.zeros((2, *coarsest), np.float32)
    if match.flat[best] > max(2 * near, _SIGNIFICANT * match.std()):
        start[0], start[1] = dx.flat[best], dy.flat[best]
    return start


def share_a_pattern(first: Frame, second: Frame) -> bool:
    """Whether some tile at some scale matches under a shift, better than noise would."""
    for shape in _scales(first.shape):
        one, other = (_spectra(_tiles(resize(frame.values, shape))) for frame in (first, second))
        match = fft.irfft2((one.conj() * other).sum(axis=0), _tile(shape))
        if (match.max(axis=(1, 2)) > np.minimum(_SIGNIFICANT * match.std((1, 2)), _ALIKE)).any():
            return True
    return False


def explains(flow: Planes, first: Frame, second: Frame) -> bool:
    """Whether a flow makes the frames alike, as it does speckle that turns too far to match."""
    height, width = first.shape
    warped = Spline(second.values).at(destinations(flow, slice(0, height), slice(0, width)))
    return bool((_standard(first.values) * _standard(warped)).sum() > _ALIKE)


def _scales(shape: Shape) -> Iterator[Shape]:
    """From coarse to fine, since a scene shows at once on the coarsest."""
    halvings = max(int(np.log2(min(shape) / 16)), 0)
    return (_scaled(shape, 0.5**count) for count in range(halvings, -1, -1))


def _scaled(shape: Shape, factor: float) -> Shape:
    return max(round(factor * shape[0]), 2), max(round(factor * shape[1]), 2)


def _tile(shape: Shape) -> Shape:
    return min(shape[0], _TILE), min(shape[1], _TILE)


def _tiles(planes: Planes) -> Planes:
    """``(channels, tiles, height, width)``, which cover the planes."""
    shape = planes.shape[1], planes.shape[2]
    tops, lefts = (
        np.linspace(0, length - side, -(-length // side), dtype=int)
        for length, side in zip(shape, _tile(shape), strict=True)
    )
    windows = np.lib.stride_tricks.sliding_window_view(planes, _tile(shape), axis=(1, 2))
    return windows[:, tops[:, None], lefts].reshape(len(planes), -1, *_tile(shape))


def _periodic(planes: Planes) -> Planes:
    """Faded out at the border, which would otherwise match itself at no shift."""
    _, height, width = planes.shape
    fade = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]) ** 0.25
    return (_standard(planes) * fade).astype(np.float32)


def _standard(planes: Planes) -> Planes:
    """With no mean, and unit length over the first axis and the last two."""
    centred = planes - planes.mean(axis=(-2, -1), keepdims=True)
    unit: Planes = centred / (np.sqrt((centred**2).sum((0, -2, -1), keepdims=True)) + 1e-3)
    return unit


def _spectra(planes: Planes) -> NDArray[np.complex64]:
    return np.asarray(fft.rfft2(_standard(planes)), np.complex64)
