"""How the blocks of one small frame move to the next, and what a shot's movements add up to."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from warmer.jit import kernel

type Sketch = NDArray[np.uint8]
"""A frame as planes Y, U and V, ``(3, 48, 48)``."""
signed = cast(Callable[[object], int], np.int32)
"""In a kernel ``int`` leaves a byte unsigned, and differences would wrap around."""

_SIDE, _BLOCK, _REACH = 48, 8, 5
_BLOCKS = _SIDE // _BLOCK
_PADDED = 64
_BLACK, _NEUTRAL = 16, 128
# In grey levels. Less detail than this is hardly more than noise, and less change is none.
_FAINT, _UNCHANGED = 3.0, 0.25
# The centres of the bins of speed, in sides of the frame a second.
_SPEEDS = np.log2([1 / 256, 1 / 64, 1 / 16, 1 / 4, 1])
_DIRECTIONS = 8
_LENGTH = len(_SPEEDS) * (1 + _DIRECTIONS) + 9 + 4


class Match(NamedTuple):
    """Two frames, compared."""

    flow: NDArray[np.float32]
    """Each block's ``(dx, dy)`` in sides of the frame, ``(6, 6, 2)``."""
    distance: float
    """What movement and exposure leave unexplained, over the frames' own detail."""


def match(before: Sketch, after: Sketch) -> Match:
    """Find each block of ``before`` in ``after``."""
    return Match(*_match(before, after))


class Motion:
    """Adds up a shot's movements. Each counts by how long it lasts, whatever the frame rate."""

    def __init__(self) -> None:
        self._totals, self._seconds = np.zeros(_LENGTH), 0.0

    def add(self, flow: NDArray[np.float32], seconds: float) -> None:
        """Count the ``flow`` between two frames that are ``seconds`` apart."""
        _add(flow, seconds, self._totals)
        self._seconds += seconds

    def vector(self) -> NDArray[np.float64]:
        """Square roots of the shares of speeds, of directions at each speed, of where in a 3 × 3
        grid things move, and of zooming in or out and turning either way. A lone frame is still.
        """
        if self._seconds == 0:
            return np.eye(1, _LENGTH).ravel()
        return np.sqrt(self._totals / self._seconds)


@kernel
def _add(flow: NDArray[np.float32], seconds: float, totals: NDArray[np.float64]) -> None:
    speeds, weight = len(_SPEEDS), seconds / _BLOCKS**2
    grid = speeds * (1 + _DIRECTIONS)
    spreading = turning = 0.0
    for row in range(_BLOCKS):
        for column in range(_BLOCKS):
            dx, dy = flow[row, column, 0] / seconds, flow[row, column, 1] / seconds
            level = (np.log2(np.hypot(dx, dy) + 1e-9) - _SPEEDS[0]) / (_SPEEDS[1] - _SPEEDS[0])
            level = min(max(level, 0.0), speeds - 1.000001)
            angle = np.arctan2(dy, dx) / (2 * np.pi) * _DIRECTIONS + _DIRECTIONS
            for speed, share in ((int(level), 1 - level % 1), (int(level) + 1, level % 1)):
                totals[speed] += weight * share
                if speed == 0:  # Noise has a direction too.
                    continue
                for way, part in ((int(angle), 1 - angle % 1), (int(angle) + 1, angle % 1)):
                    totals[speeds + speed * _DIRECTIONS + way % _DIRECTIONS] += (
                        weight * share * part
                    )
            moving = min(level, 1.0)
            totals[grid + row * 3 // _BLOCKS * 3 + column * 3 // _BLOCKS] += weight * moving
            outward = angle * 2 * np.pi / _DIRECTIONS - np.arctan2(row - 2.5, column - 2.5)
            spreading += weight * moving * np.cos(outward)
            turning += weight * moving * np.sin(outward)
    totals[grid + 9 + (spreading < 0)] += abs(spreading)
    totals[grid + 11 + (turning < 0)] += abs(turning)


@kernel
def _match(before: Sketch, after: Sketch) -> tuple[NDArray[np.float32], float]:
    flow = np.zeros((_BLOCKS, _BLOCKS, 2), np.float32)
    change = light_before = light_after = 0
    for old, new in zip(before.ravel(), after.ravel()):  # noqa: B905
        change += abs(signed(old) - signed(new))
    if change < _UNCHANGED * _SIDE**2:
        return flow, 0.0
    for old, new in zip(before[0].ravel(), after[0].ravel()):  # noqa: B905
        light_before, light_after = light_before + old, light_after + new
    details = _detail(before[0]), _detail(after[0])
    gain = 1.0
    if min(details) > _FAINT / 2:  # Between plain frames, a change of light is all there is to see.
        gain = max(light_before / _SIDE**2 - _BLACK, 1) / max(light_after / _SIDE**2 - _BLACK, 1)
        gain = min(max(gain, 0.25), 4.0)
    padded = _exposed(after, gain)
    shifts = _search(before[0], padded[0])
    unexplained = 0.0
    for row in range(_BLOCKS):
        for column in range(_BLOCKS):
            dx, dy = shifts[row, column]
            left, top = column * _BLOCK, row * _BLOCK
            fine_x, fine_y, rest = _refine(before, padded, left, top, dx, dy)
            flow[row, column, 0] = (dx - _REACH + fine_x) / _SIDE
            flow[row, column, 1] = (dy - _REACH + fine_y) / _SIDE
            unexplained += rest
    return flow, unexplained / _SIDE**2 / (_FAINT + (details[0] + gain * details[1]) / 2)


@kernel
def _detail(grey: NDArray[np.uint8]) -> float:
    """The mean difference between pixels half a block apart."""
    total, step = 0, _BLOCK // 2
    for y in range(_SIDE - step):
        for x in range(_SIDE - step):
            here = signed(grey[y, x])
            total += abs(here - signed(grey[y, x + step])) + abs(here - signed(grey[y + step, x]))
    return total / (2 * (_SIDE - step) ** 2)


@kernel
def _exposed(sketch: Sketch, gain: float) -> Sketch:
    """A sketch times ``gain``, with its edges repeated for as far as blocks are looked for."""
    padded = np.zeros((3, _PADDED, _PADDED), np.uint8)
    levels = np.empty(256, np.uint8)
    for plane, zero in enumerate((_BLACK, _NEUTRAL, _NEUTRAL)):
        for level in range(256):
            levels[level] = min(max(zero + gain * (level - zero) + 0.5, 0), 255)
        for y in range(padded.shape[1]):
            source, target = sketch[plane, min(max(y - _REACH - 1, 0), _SIDE - 1)], padded[plane, y]
            for x in range(_SIDE):
                target[x + _REACH + 1] = levels[source[x]]
            for x in range(_REACH + 1):
                target[x], target[x + _REACH + 1 + _SIDE] = levels[source[0]], levels[source[-1]]
    return padded


@kernel
def _search(grey: NDArray[np.uint8], padded: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Each block's best shift plus ``_REACH``, by least absolute difference."""
    shifts = np.zeros((_BLOCKS, _BLOCKS, 2), np.intp)
    least = np.full((_BLOCKS, _BLOCKS), 2**30, np.int32)
    # With rows as wide as the padded ones, a shift is one offset, and a band is one long loop.
    width = padded.shape[1]
    wide = np.zeros((_SIDE, width), np.uint8)
    wide[:, :_SIDE] = grey
    own, other = wide.ravel(), padded.ravel()
    gaps = np.empty(_SIDE * width, np.uint8)
    words = gaps.view(np.uint64)
    pairs, quarters = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0001000100010001)
    for dy in range(2 * _REACH + 1):
        for dx in range(2 * _REACH + 1):
            shifted = other[(dy + 1) * width + dx + 1 :]
            for at in range(len(gaps)):
                gaps[at] = max(own[at], shifted[at]) - min(own[at], shifted[at])
            # A plain block matches anywhere, and should stay where it is.
            bias = 6 * (abs(dx - _REACH) + abs(dy - _REACH))
            for row in range(_BLOCKS):
                for column in range(_BLOCKS):
                    sums = np.uint64(
                        0
                    )  # A block's row is one word, whose bytes are added in pairs.
                    for y in range(row * _BLOCK, (row + 1) * _BLOCK):
                        word = words[y * (width // _BLOCK) + column]
                        sums += (word & pairs) + (word >> np.uint64(8) & pairs)
                    cost = signed(sums * quarters >> np.uint64(48)) + bias
                    if cost < least[row, column]:
                        least[row, column] = cost
                        shifts[row, column, 0], shifts[row, column, 1] = dx, dy
    return shifts


@kernel
def _refine(
    before: Sketch, padded: Sketch, left: int, top: int, dx: int, dy: int
) -> tuple[float, float, float]:
    """A block's further shift within a pixel (Lucas and Kanade), and the difference left."""
    xx = yy = 256  # This much damping keeps noise from moving a plain block.
    xy = xt = yt = colour = 0
    grey, down, right = padded[0], dy + 1, dx + 1
    for y in range(top, top + _BLOCK):
        for x in range(left, left + _BLOCK):
            gx = signed(grey[y + down, x + right + 1]) - signed(grey[y + down, x + right - 1])
            gy = signed(grey[y + down + 1, x + right]) - signed(grey[y + down - 1, x + right])
            gap = signed(before[0, y, x]) - signed(grey[y + down, x + right])
            xx, xy, yy, xt, yt = (
                xx + gx * gx,
                xy + gx * gy,
                yy + gy * gy,
                xt + gx * gap,
                yt + gy * gap,
            )
            for plane in (1, 2):
                colour += abs(
                    signed(before[plane, y, x]) - signed(padded[plane, y + down, x + right])
                )
    determinant = float(xx) * yy - float(xy) * xy
    fine_x = min(max(2 * (float(yy) * xt - float(xy) * yt) / determinant, -0.7), 0.7)
    fine_y = min(max(2 * (float(xx) * yt - float(xy) * xt) / determinant, -0.7), 0.7)
    rest = 0.0
    for y in range(top, top + _BLOCK):
        for x in range(left, left + _BLOCK):
            gx = signed(grey[y + down, x + right + 1]) - signed(grey[y + down, x + right - 1])
            gy = signed(grey[y + down + 1, x + right]) - signed(grey[y + down - 1, x + right])
            gap = signed(before[0, y, x]) - signed(grey[y + down, x + right])
            rest += abs(gap - (fine_x * gx + fine_y * gy) / 2)
    return fine_x, fine_y, rest + colour
