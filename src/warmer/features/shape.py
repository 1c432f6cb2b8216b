"""The simple shape descriptors of Iivarinen and Pakkanen, from the outline of a defect."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import ConvexHull
from skimage.measure import find_contours

from warmer.features.picture import Mask, Picture

type Points = NDArray[np.float64]


def descriptor(picture: Picture) -> NDArray[np.float64]:
    """Convexity, principal-axis ratio, compactness, circular and elliptic variance, and the angle.

    The angle of the main axis, anticlockwise from x, comes as the sine and cosine of twice it. Of
    several pieces the largest counts. With no mask, all seven values are 0.
    """
    if picture.region is None:
        return np.zeros(7)
    points = _outline(picture.region.mask)
    sides = np.linalg.norm(points - np.roll(points, 1, 0), axis=1)
    perimeter = sides.sum()
    shares = (sides + np.roll(sides, -1)) / (2 * perimeter)
    centred = points - shares @ points
    covariance = (centred.T * shares) @ centred
    variances, axes = np.linalg.eigh(covariance)
    angle = np.arctan2(-axes[0, 1], axes[1, 1])  # Points are (down, right).

    def relative_variance(offsets: Points) -> float:
        radii = np.linalg.norm(offsets, axis=1)
        return float(shares @ (radii / (shares @ radii) - 1) ** 2)

    return np.array(
        [
            ConvexHull(points).area / perimeter,  # In the plane, its "area" is its perimeter.
            variances[0] / variances[1],
            2 * np.sqrt(np.pi * _area(points)) / perimeter,
            relative_variance(centred),
            relative_variance(centred @ axes / np.sqrt(variances)),
            np.sin(2 * angle),
            np.cos(2 * angle),
        ]
    )


def vector(picture: Picture) -> NDArray[np.floating]:
    """The same on even scales. The angle fades out as the shape gets round."""
    if picture.region is None:
        return np.zeros(7)
    convexity, ratio, compactness, circular, elliptic, *angle = descriptor(picture)
    roots = np.sqrt([max(1 - convexity, 0), ratio, circular, elliptic])
    return np.array([*roots, compactness, *np.multiply(angle, (1 - roots[1]) / 2)])


def _outline(mask: Mask) -> Points:
    contours = find_contours(np.pad(mask, 1), 0.5, fully_connected="high")
    # Left as they are, the stairs of the pixel grid would make a circle 5% too long.
    return np.asarray(gaussian_filter1d(max(contours, key=_area)[:-1], 1.2, axis=0, mode="wrap"))


def _area(points: Points) -> float:
    down, right = points.T
    return float(abs(down @ np.roll(right, 1) - right @ np.roll(down, 1)) / 2)
