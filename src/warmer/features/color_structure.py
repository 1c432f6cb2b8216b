"""MPEG-7 Color Structure: for each of 256 HMMD colours, the share of 8 × 8 windows that hold it."""

import math

import numpy as np
from numpy.typing import NDArray

from warmer.features.hue import hue_and_extremes
from warmer.features.picture import Picture, Pixels
from warmer.jit import kernel

type Bins = NDArray[np.uint16]

_WINDOW = 8
# Five subspaces, from grey to vivid. Each has its least max − min, its number of hue and of
# lightness levels, and its first bin.
_START, _HUES, _LIGHTS, _FIRST = np.array(
    [[0, 1, 32, 224], [6, 4, 8, 192], [20, 16, 4, 128], [60, 16, 4, 64], [110, 16, 4, 0]]
).T
_AMPLITUDE = (1e-12, 0.037, 0.08, 0.195, 0.32, 1), (1, 26, 46, 81, 116, 256)


def descriptor(picture: Picture) -> NDArray[np.int64]:
    """256 levels from 0 to 255."""
    levels = np.interp(_shares(picture), *_AMPLITUDE, left=0)
    return np.asarray(np.minimum(levels, 255), np.int64)


def vector(picture: Picture) -> NDArray[np.floating]:
    """Square roots of the 256 shares."""
    return np.sqrt(_shares(picture))


def _shares(picture: Picture) -> NDArray[np.float64]:
    step = 2 ** max(0, math.floor(math.log2(picture.grey.size) / 2 - 7.5))
    step = min(step, min(picture.grey.shape) // _WINDOW)
    if picture.is_grey:
        colours = _BY_GREY.take(picture.grey[::step, ::step])
    else:
        hue, high, low = hue_and_extremes(picture.rgb[::step, ::step])
        colours = np.empty(hue.shape, np.uint16)
        _quantise(hue.ravel(), high.ravel(), low.ravel(), colours.ravel())
    windows = math.prod(side - _WINDOW + 1 for side in colours.shape)
    if picture.region is not None:
        # Only pixels within the mask have a colour, and only windows that hold one count.
        inside = picture.region.mask[::step, ::step]
        colours = np.where(inside, colours, np.uint16(256))
        windows = max(_count_windows(inside.astype(np.uint16, order="C"))[1], 1)
    return np.asarray(_count_windows(colours) / windows)


def _tables() -> tuple[Pixels, Pixels, Pixels]:
    """A bin is the sum of a part by ``[max, min]`` and a part by ``[subspace, hue]``."""
    high, low = np.indices((256, 256))
    space = np.searchsorted(_START, np.abs(high - low), "right") - 1
    start, levels = _START[space], _LIGHTS[space]
    light = ((high + low + 1) // 2 - start / 2) * levels // (255 - start)
    by_light = _FIRST[space] + np.minimum(light, levels - 1)
    by_hue = np.arange(360) * _HUES[:, None] // 360 * _LIGHTS[:, None]
    return space.astype(np.uint8), by_light.astype(np.uint8), by_hue.astype(np.uint8)


_SPACE, _BY_LIGHT, _BY_HUE = _tables()
_BY_GREY = _BY_LIGHT.diagonal().astype(np.uint16)


@kernel
def _quantise(
    hue: NDArray[np.int16], high: NDArray[np.int16], low: NDArray[np.int16], colours: Bins
) -> None:
    for i in range(len(colours)):
        colours[i] = _BY_LIGHT[high[i], low[i]] + _BY_HUE[_SPACE[high[i], low[i]], hue[i]]


@kernel
def _count_windows(colours: Bins) -> NDArray[np.int64]:
    """How many windows hold each of the 256 colours.

    Colours go 32 at a time, as the bits of a word. A window's colours are then the OR of its
    pixels, which six doublings of the reach give for all windows at once.
    """
    height, width = colours.shape
    flat, counts = colours.ravel(), np.zeros(256, np.int64)
    words, wider = np.zeros(len(flat), np.uint32), np.zeros(len(flat), np.uint32)
    for group in range(int(flat.min()) // 32, min(int(flat.max()) // 32 + 1, 8)):
        present = np.uint32(0)
        for i in range(len(flat)):
            words[i] = np.uint32(flat[i] >> 5 == group) << np.uint32(flat[i] & 31)
            present = np.uint32(present | words[i])
        if not present:
            continue
        for reach in (1, 2, 4, width, 2 * width, 4 * width):
            beyond = words[reach:]
            for i in range(len(beyond)):
                wider[i] = words[i] | beyond[i]
            words, wider = wider, words
        rows = words.reshape(height, width)[: height - _WINDOW + 1]
        rows[:, width - _WINDOW + 1 :] = 0  # These windows would wrap around.
        whole = words[: rows.size]
        for bit in range(32):
            if present >> bit & 1:
                flag, total = np.uint32(1 << bit), np.int32(0)
                for i in range(len(whole)):
                    total = np.int32(total + (np.uint32(whole[i] & flag) != 0))
                counts[32 * group + bit] = total
    return counts
