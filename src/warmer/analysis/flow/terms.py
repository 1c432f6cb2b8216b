"""The terms of the energy that keeps motion edges, each as a quadratic around the present flow."""

import numpy as np

from warmer.analysis.flow import Planes
from warmer.jit import kernel

_RUN = 256


def differences(planes: Planes) -> Planes:
    """``(2, planes, H, W)``: to the pixel on the right and to that below. The last are zero."""
    out = np.empty((2, *planes.shape), np.float32)
    flat, width = planes.ravel(), planes.shape[2]
    np.subtract(flat[1:], flat[:-1], out=out[0].ravel()[:-1])
    np.subtract(flat[width:], flat[:-width], out=out[1].ravel()[:-width])
    out[0, :, :, -1] = out[1, :, -1] = 0
    return out


@kernel
def add_constancy(
    residual: Planes,
    by_x: Planes,
    by_y: Planes,
    weights: Planes,
    flow: Planes,
    flatness: np.float32,
    softness: np.float32,
    system: Planes,
) -> None:
    """Add the penalty ``weights · √(d² + softness²)`` to a system's xx, xy, yy and two forces.

    ``d = residual / √(|gradient|² + flatness)`` is a distance in pixels, so that faint texture
    counts as much as strong. All planes are flat.
    """
    work = np.empty(2 * _RUN, np.float32)
    for start in range(0, len(residual), _RUN):
        count = min(_RUN, len(residual) - start)
        for i in range(count):
            at = np.uint64(start + i)
            x, y, r = by_x[at], by_y[at], residual[at]
            norm = x * x + y * y + flatness
            work[i] = weights[at] / np.sqrt(norm * (r * r + softness * softness * norm))
            work[_RUN + i] = work[i] * (x * flow[0, at] + y * flow[1, at] - r)
        xx, xy, yy, force_x, force_y = system[0], system[1], system[2], system[3], system[4]
        for i in range(count):
            at = np.uint64(start + i)
            x, y, weight, pull = by_x[at], by_y[at], work[i], work[_RUN + i]
            xx[at] += weight * x * x
            xy[at] += weight * x * y
            yy[at] += weight * y * y
            force_x[at] += pull * x
            force_y[at] += pull * y


def smoothness(
    flow: Planes, slopes: Planes, ties: Planes, softness: float
) -> tuple[Planes, Planes]:
    """The links and the force of the penalty ``ties · √(|Δflow − slopes|² + softness²)``."""
    links, force = np.zeros_like(flow), np.zeros_like(flow)
    floor = np.float32(softness**2)
    for axis, step in enumerate((1, flow.shape[2])):
        moves, rises, pulls = (array.reshape(2, -1) for array in (flow, slopes[axis], force))
        _link(moves, rises, pulls, ties[axis].ravel(), links[axis].ravel(), step, floor)
    return links, force


@kernel
def _link(
    flow: Planes,
    slopes: Planes,
    force: Planes,
    ties: Planes,
    links: Planes,
    step: int,
    floor: np.float32,
) -> None:
    count, ahead = np.uint64(len(ties) - step), np.uint64(step)
    for i in range(count):
        u = flow[0, i + ahead] - flow[0, i] - slopes[0, i]
        v = flow[1, i + ahead] - flow[1, i] - slopes[1, i]
        links[i] = ties[i] / np.sqrt(u * u + v * v + floor)
    for part in range(2):
        for i in range(count):
            force[part, i] -= links[i] * slopes[part, i]
        for i in range(count):
            force[part, i + ahead] += links[i] * slopes[part, i]


@kernel
def mismatch(residual: Planes, changes: Planes, out: Planes) -> None:
    """The size of a residual and of its gradient, on a scale that levels off at 1."""
    channels, height, width = residual.shape
    half, middle = np.float32(0.5), np.float32(24 * channels)
    for y in range(height):
        row = out[y]
        for x in range(width):
            row[x] = 0
        for channel in range(channels):
            r, by_x, by_y = residual[channel, y], changes[0, channel, y], changes[1, channel, y]
            for x in range(width):
                row[x] += half * abs(r[x]) + abs(by_x[x]) + abs(by_y[x])
        for x in range(width):
            row[x] /= row[x] + middle


@kernel
def mark_hidden(flow: Planes, mismatch: Planes, out: Planes) -> None:
    """Set to 1 the pixels that land where a pixel from elsewhere matches better."""
    height, width = mismatch.shape
    # Only relative motion matters, and this keeps most landings within the window.
    left, top = flow[0, height // 2, width // 2] - 0.5, flow[1, height // 2, width // 2] - 0.5
    best = np.empty((height, width, 3), np.float32)
    for y in range(height):
        for x in range(width):
            best[y, x, 0] = np.inf
    for claiming in (True, False):
        for y in range(height):
            for x in range(width):
                to_x, to_y = x + flow[0, y, x] - left, y + flow[1, y, x] - top
                if not (0 <= to_x < width and 0 <= to_y < height):
                    continue
                i, j = np.uint64(to_y), np.uint64(to_x)
                if not claiming:
                    out[y, x] = max(abs(best[i, j, 1] - x), abs(best[i, j, 2] - y)) > 1
                elif mismatch[y, x] < best[i, j, 0]:
                    best[i, j, 0], best[i, j, 1], best[i, j, 2] = mismatch[y, x], x, y
