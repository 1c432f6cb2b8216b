"""The diffusion scale space of an image, and the segments that it holds at each scale."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.segments.merging import Labels, Values, basins, merge
from warmer.diffusion.aos import Diffusion, Grid, last

# Brightness, red against green, and yellow against blue. Shading changes brightness more than
# colour, so colour says more about where things end, and counts double.
OPPONENTS = np.array([[0.3, 0.59, 0.11], [1.0, -1.0, 0.0], [0.4, 0.4, -0.8]], np.float32)
_PRESMOOTH, _STEPS = 0.7, 2
_CONTRAST = 2  # Slopes of so many times the typical one are edges.


@dataclass(frozen=True)
class Scale:
    """How long a level has diffused, and what :func:`merge` is told there."""

    time: float
    limit: float = math.inf
    fewest: int = 1
    speck: float = 0.0


def opponents(rgb: NDArray[np.number]) -> Values:
    """``(3, *grid)`` red, green and blue as the channels in which colours are compared."""
    return np.asarray(np.einsum("oc,c...->o...", OPPONENTS, rgb.astype(np.float32, order="C")))


def nested(values: Values, grid: Grid, scales: Sequence[Scale]) -> Iterator[Labels]:
    """For each scale, labels from 0 for ``(C, *grid)`` values, with -1 for missing samples.

    Each level joins whole segments of the one before, and judges them by a longer diffusion, in
    which texture has faded and only the edges between things are left.
    """
    shape = values.shape[1:]
    volume = (1,) * (3 - len(shape)) + shape
    known = np.ones(volume, bool) if grid.known is None else grid.known.reshape(volume)
    fields, time, labels = np.ascontiguousarray(values)[None], 0.0, None
    diffusion = Diffusion("perona-malik", _CONTRAST * _typical_slope(fields, grid), _PRESMOOTH)
    for scale in scales:
        fields = last(diffusion.run(fields, grid, [(scale.time - time) / _STEPS] * _STEPS), fields)
        time, smooth = scale.time, fields.reshape(-1, *volume)
        labels = basins(smooth, known) if labels is None else labels
        joined = merge(labels, smooth, limit=scale.limit, fewest=scale.fewest, speck=scale.speck)
        labels = np.append(joined, np.int32(-1))[labels]
        yield labels.reshape(shape)


def _typical_slope(fields: Values, grid: Grid) -> float:
    """The median slope, which is that of noise and texture, as edges are few."""
    smooth = grid.smooth(fields, _PRESMOOTH)[0]
    axis = 1 + int(np.argmax(smooth.shape[1:]))
    rises = np.diff(smooth, axis=axis).reshape(len(smooth), -1)
    slopes = np.sqrt(np.square(rises[:, :: 1 + 2 * (rises.shape[1] // 2**12)]).mean(0))
    slopes = slopes[np.isfinite(slopes)]
    return max(float(np.median(slopes)), 0.1 * float(slopes.mean()), 1e-6) if slopes.size else 1.0
