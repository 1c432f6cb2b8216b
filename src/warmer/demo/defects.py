"""Generated pictures of flawed metal surfaces. None shows a real part."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

SIDE = 128

type Field = NDArray[np.float64]


def flawed(kind: str, random: Generator) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """One flaw on brushed metal, and its mask. Grain and lighting vary as much as flaws do."""
    grain = _rough(random, (0.6, random.uniform(1.5, 6))[:: random.choice([1, -1])])
    surface = random.uniform(105, 160) + random.uniform(2, 5) * grain + 4 * _rough(random, 30)
    depth, flaw = random.uniform(45, 80), KINDS[kind](random)
    pixels = random.normal(surface + depth * flaw, 2).clip(0, 255).astype(np.uint8)
    return pixels, np.abs(flaw) > 0.2


def _rough(random: Generator, width: float | tuple[float, ...]) -> Field:
    field: Field = ndimage.gaussian_filter(random.normal(size=(SIDE, SIDE)), width)
    field -= field.mean()
    return field / float(field.std())


def _strokes(paths: list[NDArray[np.complex128]], width: float) -> Field:
    canvas = Image.new("L", (3 * SIDE, 3 * SIDE))
    for path in paths:
        points = [(3 * point.real, 3 * point.imag) for point in path]
        ImageDraw.Draw(canvas).line(points, 255, round(3 * width), "curve")
    return np.asarray(canvas.reduce(3), np.float64) / 255


def _distance(random: Generator) -> Field:
    """From a point near the middle."""
    y, x = np.indices((SIDE, SIDE)) - random.uniform(0.3, 0.7, (2, 1, 1)) * SIDE
    distance: Field = np.hypot(y, x * random.uniform(0.75, 1.3))
    return distance


def _place(random: Generator) -> complex:
    return complex(*random.uniform(0.25, 0.75, 2) * SIDE)


def _scratch(random: Generator) -> Field:
    direction = np.exp(1j * random.uniform(0, np.pi))
    ends = np.array([-1, 1]) * direction
    lines = [_place(random) + random.uniform(35, 80) * ends for _ in range(random.integers(1, 4))]
    return _strokes(lines, random.uniform(1, 2.2))


def _crack(random: Generator) -> Field:
    start, paths = _place(random), []
    for angle in random.uniform(0, np.pi) + np.arange(3) * 2.1:
        turns = angle + random.normal(0, 0.55, 18) + np.cumsum(random.normal(0, 0.15, 18))
        paths.append(start + np.cumsum(np.r_[0, random.uniform(2, 5) * np.exp(1j * turns)]))
    return -_strokes(paths, random.uniform(1.2, 2.2))


def _pitting(random: Generator) -> Field:
    pits = random.random((SIDE, SIDE)) < 0.02 * np.exp(-((_distance(random) / 45) ** 2))
    return -(12 * ndimage.gaussian_filter(pits.astype(np.float64), random.uniform(1, 1.5))).clip(
        0, 1
    )


def _stain(random: Generator) -> Field:
    outline = random.uniform(20, 38) + 7 * _rough(random, 7) - _distance(random)
    stain: Field = -0.35 * (1 + np.tanh(outline / 3))
    return stain


def _dent(random: Generator) -> Field:
    slope: Field = np.gradient(np.exp(-((_distance(random) / random.uniform(12, 24)) ** 2)))[0]
    return slope / float(slope.max())


def _wrinkle(random: Generator) -> Field:
    angle, (y, x) = random.uniform(0, np.pi), np.indices((SIDE, SIDE))
    phase = (x * np.cos(angle) + y * np.sin(angle)) / random.uniform(1.6, 2.8)
    waves: Field = np.sin(phase + 1.5 * _rough(random, 18))
    return 0.6 * waves * np.exp(-((_distance(random) / 42) ** 2))


KINDS: dict[str, Callable[[Generator], Field]] = {
    "crack": _crack,
    "dent": _dent,
    "pitting": _pitting,
    "scratch": _scratch,
    "stain": _stain,
    "wrinkle": _wrinkle,
}
