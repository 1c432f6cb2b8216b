"""What the axes of an array mean when nobody has said, and names for its parts."""

from collections.abc import Iterator, Sequence
from itertools import product

type Region = tuple[slice, ...]
"""A box, as a start and a stop along each axis."""
type Bands = Sequence[Sequence[slice]]
"""Some spans along each axis, in order. They select all the boxes in which they cross."""
type Cuts = Sequence[Sequence[int]]
"""Where an array is cut along each axis, from 0 to its length."""


def indices(cuts: Cuts) -> Iterator[tuple[int, ...]]:
    """The index of each box between the cuts, in row-major order."""
    return product(*(range(len(along) - 1) for along in cuts))


def region_of(index: Sequence[int], cuts: Cuts) -> Region:
    """Where one of the boxes lies."""
    return tuple(slice(*along[i : i + 2]) for along, i in zip(cuts, index, strict=True))


def regions(cuts: Cuts) -> Iterator[Region]:
    """Where each of them lies."""
    return (region_of(index, cuts) for index in indices(cuts))


def default_axes(shape: tuple[int, ...]) -> str | None:
    """``X``, ``YX`` or ``ZYX``, except that ``(H, W, 3 or 4)`` is colour."""
    if len(shape) == 3 and shape[-1] in (3, 4):
        return "YXS"
    return "ZYX"[-len(shape) :] if 1 <= len(shape) <= 3 else None
