"""Two frames at every scale, and what both models do with them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import PIL.Image

from warmer import parallel
from warmer.analysis.flow import Planes
from warmer.analysis.flow.spline import Spline
from warmer.diffusion import GRAIN
from warmer.diffusion.blur import blur

type Shape = tuple[int, int]

_FEWEST_PIXELS = 144
_SHORTEST_SIDE = 4
_COARSE_PRESMOOTH = 0.55


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame at one scale.

    Attributes:
        values: ``(channels, H, W)``, with plausible values in the gaps.
        known: ``(1, H, W)``, the share of each pixel that was measured, or None if all was.
    """

    values: Planes
    known: Planes | None = None

    @property
    def shape(self) -> Shape:
        return self.values.shape[1], self.values.shape[2]

    def resized(self, shape: Shape) -> Frame:
        known = None if self.known is None else resize(self.known, shape)
        return Frame(resize(self.values, shape), known)


class Level:
    """Both frames at one scale, ready to be compared."""

    def __init__(self, first: Frame, second: Frame, presmooth: float, *, finest: bool) -> None:
        self.shape, self.finest = first.shape, finest
        self.first = smooth(first.values, presmooth)
        self._second = Spline(smooth(second.values, presmooth))
        self._first_trust, self._second_trust = _trust(first.known), _trust(second.known)

    def warped(self, flow: Planes, rows: slice, columns: slice) -> tuple[Planes, Planes]:
        """The second frame moved onto a window of the first by that window's ``flow``.

        With it comes the trust in each pixel, from 0 where either frame was not measured to 1.
        """
        height, width = self.shape
        x, y = ends = destinations(flow, rows, columns)
        inside = (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)
        trust: Planes = inside.astype(np.float32)
        if self._first_trust is not None:
            trust *= self._first_trust[rows, columns]
        if self._second_trust is not None:
            x, y = np.rint(ends).astype(np.intp)
            trust *= self._second_trust[y.clip(0, height - 1), x.clip(0, width - 1)]
        return self._second.at(ends), trust


def shapes(finest: Shape, ratio: float) -> list[Shape]:
    """The sizes of a pyramid's levels, from fine to coarse."""
    found = [finest]
    while True:
        height, width = (round(side * ratio ** len(found)) for side in finest)
        if min(height, width) < _SHORTEST_SIDE or height * width < _FEWEST_PIXELS:
            return found
        found.append((height, width))


def levels(frames: list[Frame], sizes: list[Shape], presmooth: float) -> Iterator[Level]:
    """The levels from coarse to fine. To save memory this empties ``frames``."""

    def shrunk(frame: Frame) -> list[Frame]:
        scales = [frame]
        for size in sizes[1:]:
            scales.append(scales[-1].resized(size))
        return scales

    first, second = parallel.each(shrunk, frames)
    frames.clear()
    while first:
        finest = len(first) == 1
        deviation = presmooth if finest else _COARSE_PRESMOOTH
        yield Level(first.pop(), second.pop(), deviation, finest=finest)


def strips(shape: Shape) -> list[slice]:
    """Bands of rows that each fit a processor's cache."""
    height, width = shape
    step = max(GRAIN // width, 1)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def destinations(flow: Planes, rows: slice, columns: slice) -> Planes:
    """The (x, y) to which a window's flow takes its pixels."""
    ends = np.empty(flow.shape, np.float32)
    np.add(flow[0], np.arange(columns.start, columns.stop, dtype=np.float32), out=ends[0])
    np.add(flow[1], np.arange(rows.start, rows.stop, dtype=np.float32)[:, None], out=ends[1])
    return ends


def resize(
    planes: Planes, shape: Shape, method: PIL.Image.Resampling = PIL.Image.Resampling.BICUBIC
) -> Planes:
    """Resample, averaging where the planes shrink."""
    out = np.empty((len(planes), *shape), np.float32)
    for plane, resized in zip(planes, out, strict=True):
        resized[:] = np.asarray(PIL.Image.fromarray(plane).resize(shape[::-1], method))
    return out


def resize_flow(flow: Planes, shape: Shape) -> Planes:
    """The same motion, in the pixels of another level."""
    resized = resize(flow, shape)
    resized[0] *= shape[1] / flow.shape[2]
    resized[1] *= shape[0] / flow.shape[1]
    return resized


def smooth(planes: Planes, deviation: float) -> Planes:
    """A Gaussian blur of the last two axes."""
    return blur(planes, (deviation, deviation)).astype(np.float32, copy=False)


def local_mean(planes: Planes, weights: Planes, deviation: float) -> Planes:
    """Weighted means under a wide Gaussian. Where there is next to no weight, they fade to zero."""
    height, width = weights.shape
    step = int(deviation / 1.5)

    def coarse(plane: Planes) -> Planes:
        return smooth(np.array(PIL.Image.fromarray(plane).reduce(step)), deviation / step)

    means = np.stack([coarse(plane * weights) for plane in planes]) / (coarse(weights) + 0.02)
    return resize(means, (height, width), PIL.Image.Resampling.BILINEAR)


def _trust(known: Planes | None) -> Planes | None:
    """Derivatives reach into the neighbours, so a pixel beside a gap counts for little too."""
    if known is None:
        return None
    trust = (known[0] * smooth(known[0], 1)).clip(0, 1) ** 4
    # Where gaps are strewn all over, the best that there is has to do.
    usual = float(trust.sum()) / (float(known.sum()) + 1e-30)
    raised: Planes = (trust / (usual or 1)).clip(0, 1)
    return raised
