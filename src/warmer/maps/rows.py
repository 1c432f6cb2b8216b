"""Matrices with one item a row, which may be memory-mapped and larger than memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.errors import WarmerError


def chunks(count: int, size: int = 4096) -> Iterator[slice]:
    """Slices that cover ``range(count)``, at most ``size`` at a time."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def sample(items: NDArray[np.float32], count: int, seed: int) -> NDArray[np.float32]:
    """At most ``count`` random rows, read in the order in which they are stored."""
    if len(items) <= count:
        return items
    return items[np.sort(np.random.default_rng(seed).choice(len(items), count, replace=False))]


def checked(data: ArrayLike, what: str) -> NDArray[np.float32]:
    """``data`` as an ``(n, d)`` matrix of finite float32, or a message about ``what`` it was."""
    remedy = "Pass a matrix of real numbers with one row for each item."
    try:
        given = np.asarray(data)
    except ValueError as error:
        raise WarmerError(f"{what} has rows of different lengths. {remedy}") from error
    if given.ndim != 2 or given.size == 0 or given.dtype.kind not in "biuf":
        raise WarmerError(f"{what} has shape {given.shape} and type {given.dtype}. {remedy}")
    with np.errstate(over="ignore"):
        matrix = given.astype(np.float32, copy=False)
    for rows in chunks(len(matrix)):
        if not (finite := np.isfinite(matrix[rows]).all(1)).all():
            raise WarmerError(
                f"{what} holds NaN or infinity in row {rows.start + finite.argmin()}. "
                "Fill in that row, or leave it out."
            )
    return matrix
