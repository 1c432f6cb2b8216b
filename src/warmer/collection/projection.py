"""From a feature's vectors to the short points on the unit sphere that maps and rankers use."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.maps.rows import sample

_SAMPLE = 20_000
_AXES, _WHITENED_AXES = 64, 32
# Whitening leaves an axis small if it has less than this share of the first one's variance, or
# fewer than this many items to vouch for it. Either way it would mostly magnify noise.
_LEAST_VARIANCE = 0.003
_ITEMS_PER_AXIS = 10
_LIFT = 0.5


@dataclass(frozen=True, eq=False)
class Projection:
    """An affine map, after which a point gets one more, constant coordinate and unit length.

    Unit length keeps outliers from being far from everything, and makes a dot product a distance.
    The extra coordinate keeps what plain normalising would lose: how far out the point was.
    """

    mean: NDArray[np.float64]
    """``(d,)``."""
    basis: NDArray[np.float64]
    """``(d, k)``."""

    @classmethod
    def fit(cls, vectors: NDArray[np.float32], *, whiten: bool) -> Self:
        """The principal axes of ``(n, d)`` vectors, scaled to unit mean square norm.

        Whitening suits descriptors, whose first axes tend to be lighting and contrast. It does not
        suit embeddings, whose distances already mean what they should.
        """
        centred = sample(vectors, _SAMPLE, seed=0).astype(np.float64)
        mean = centred.mean(0)
        centred -= mean
        variances, axes = _principal_axes(centred, _WHITENED_AXES if whiten else _AXES)
        # Rounding is all that varies in a constant feature.
        if variances[0] <= 1e-13 * (mean @ mean):
            return cls(mean, np.zeros_like(axes))
        gains = np.ones_like(variances)
        if whiten:
            vouched = len(centred) // _ITEMS_PER_AXIS
            floor = variances[vouched:].max(initial=_LEAST_VARIANCE * variances[0])
            gains = (variances + floor) ** -0.5
        return cls(mean, axes * gains / np.sqrt(variances @ gains**2))

    def __call__(self, vectors: NDArray[np.floating]) -> NDArray[np.float32]:
        """``(n, d)`` vectors as ``(n, k + 1)`` points."""
        points = np.column_stack([(vectors - self.mean) @ self.basis, [_LIFT] * len(vectors)])
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True), np.float32)


def _principal_axes(
    centred: NDArray[np.float64], most: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Falling variances ``(k,)`` and their axes ``(d, k)``, by the smaller decomposition."""
    if centred.shape[1] > len(centred):
        _, spreads, rows = np.linalg.svd(centred, full_matrices=False)
        return spreads[:most] ** 2 / len(centred), rows[:most].T
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.maximum(variances[::-1][:most], 0), axes[:, ::-1][:, :most]
