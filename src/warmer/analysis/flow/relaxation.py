"""Solves for a flow that is pulled by the data and held together by links between neighbours.

The equations are ``J·w − div(links · ∇w) = force``, with a symmetric 2 × 2 ``J`` at each pixel.
Red-black over-relaxation solves them. In rows of odd length, the red pixels are those of even flat
index. Stored apart from the black ones, they have each neighbour at a fixed offset, and half a
sweep is one vector loop.
"""

import numpy as np

from warmer.analysis.flow import Planes
from warmer.jit import kernel

_OVERSHOOT = 1.85


def relax(flow: Planes, stiffness: Planes, force: Planes, links: Planes, sweeps: int) -> Planes:
    """``flow`` after so many sweeps.

    Args:
        flow: ``(2, H, W)``.
        stiffness: ``(3, H, W)``, the xx, xy and yy of ``J``.
        force: ``(2, H, W)``.
        links: ``(2, H, W)``, to the pixel on the right and to that below. The last are zero.
        sweeps: How often each pixel is visited.
    """
    _, height, width = flow.shape
    stride = (width + 1) | 1
    # Two empty rows above and below make the first pixel red, and give every pixel neighbours.
    board = np.zeros((9, 2, (height + 4) * stride // 2 + 1), np.float32)
    for plane, squares in zip([*flow, *links, *stiffness, *force], board, strict=True):
        _deal(plane, squares, stride, True)
    _sweep(board, stride, height, sweeps)
    out = np.empty_like(flow)
    for plane, squares in zip(out, board, strict=False):
        _deal(plane, squares, stride, False)
    return out


@kernel
def _deal(plane: Planes, squares: Planes, stride: int, outwards: bool) -> None:
    """Copy a plane to its red and black squares, or back."""
    height, width = plane.shape
    for y in range(height):
        for x in range(2):
            flat = (y + 2) * stride + x
            pixels, packed = plane[y, x:], squares[flat & 1, flat >> 1 :]
            count = np.uint64((width - x + 1) // 2)
            if outwards:
                for i in range(count):
                    packed[i] = pixels[i + i]
            else:
                for i in range(count):
                    pixels[i + i] = packed[i]


@kernel
def _sweep(board: Planes, stride: int, height: int, sweeps: int) -> None:
    one, overshoot = np.float32(1), np.float32(_OVERSHOOT)
    for turn in range(-2, 2 * sweeps):
        own, other = turn & 1, 1 - (turn & 1)
        u, v, near_u, near_v = board[0, own], board[1, own], board[0, other], board[1, other]
        east, south, west, north = board[2, own], board[3, own], board[2, other], board[3, other]
        xx, xy, yy = board[4, own], board[5, own], board[6, own]
        fx, fy = board[7, own], board[8, own]
        first, left = np.uint64(stride), np.uint64(stride - other)
        right = np.uint64(stride + own)
        up, down = np.uint64(stride - stride // 2 - other), np.uint64(stride + stride // 2 + own)
        count = np.uint64(height * stride // 2 + 1)
        if turn < 0:  # Each colour's first turn replaces J by the inverse of the diagonal block.
            for i in range(count):
                at = first + i
                held = east[at] + south[at] + west[left + i] + north[up + i] + np.float32(1e-9)
                a, b, c = xx[at], xy[at], yy[at]
                inverse = one / (max(a * c - b * b, one - one) + held * (a + c + held))
                xx[at], xy[at], yy[at] = (c + held) * inverse, -b * inverse, (a + held) * inverse
            continue
        for i in range(count):
            at = first + i
            e, s, w, n = east[at], south[at], west[left + i], north[up + i]
            pull_u = fx[at] + e * near_u[right + i] + w * near_u[left + i]
            pull_u += s * near_u[down + i] + n * near_u[up + i]
            pull_v = fy[at] + e * near_v[right + i] + w * near_v[left + i]
            pull_v += s * near_v[down + i] + n * near_v[up + i]
            new_u, new_v = xx[at] * pull_u + xy[at] * pull_v, xy[at] * pull_u + yy[at] * pull_v
            u[at] += overshoot * (new_u - u[at])
            v[at] += overshoot * (new_v - v[at])
