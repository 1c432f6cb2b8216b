"""Chooses which samples show as black and as white."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SAMPLE = 2**18
_OUTLIERS = (0.05, 99.95)


@dataclass(frozen=True)
class Display:
    """Takes samples of one type to 8 bits, from black at ``low`` to white at ``high``."""

    dtype: np.dtype[Any]
    low: float
    high: float
    nodata: float | None = None

    @classmethod
    def of(cls, plane: NDArray[Any], maximum: int | None, nodata: float | None) -> Display:
        """Use a customary range that the values fill well, or else stretch them.

        A customary range makes an 8-bit picture look the same however it was stored. Stretching
        keeps a dim 16-bit exposure from turning black, and one with an offset from turning white.
        """
        if plane.dtype == np.uint8 and maximum in (None, 255):
            return cls(plane.dtype, 0, 255)
        known = _known(plane[_spread(plane.shape)], nodata)
        if not known.size or known.min() == known.max():  # Perhaps a few points on nothing.
            known = np.append(
                known, _known(plane[plane != (known[0] if known.size else 0)], nodata)
            )
        if not known.size:
            return cls(plane.dtype, 0, 1, nodata)
        least, most = known.min(), known.max()
        low, high = np.percentile(known, _OUTLIERS)
        if low == high:
            low, high = least, most
        # A filled border, a scale bar or a saturated spot must not flatten all that was measured.
        inner = known[(known > least) & (known < most)]
        if 10 * inner.size > known.size:
            start, stop = np.percentile(inner, _OUTLIERS)
            if 0 < stop - start < (high - low) / 16:
                return cls(plane.dtype, start, stop, nodata)
        top = next((t for t in (1, 255, maximum or 65535) if least >= 0 and most <= t), None)
        if top is not None and (high - low >= top / 4 or low == high):
            low, high = 0, top
        return cls(plane.dtype, low, high, nodata)

    @property
    def is_plain(self) -> bool:
        """Whether the samples can be shown as they are."""
        return self.dtype == np.uint8 and (self.low, self.high, self.nodata) == (0, 255, None)

    def __call__(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        """The samples in 8 bits. Gaps are black."""
        if self.dtype.kind in "iu" and self.dtype.itemsize <= 2 and values.size > 2**16:
            return self._table.take(values.view(f"u{self.dtype.itemsize}"))
        return self._scale(values)

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        size = self.dtype.itemsize
        return self._scale(np.arange(256**size, dtype=f"u{size}").view(self.dtype))

    def _scale(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        low, high = np.float64(self.low), np.float64(self.high)
        scaled = (np.fmin(np.fmax(values, low), high) - low) * (255 / ((high - low) or 1))
        eight_bit: NDArray[np.uint8] = np.rint(scaled).astype(np.uint8)
        if self.nodata is not None:
            eight_bit[values == self.nodata] = 0
        return eight_bit


def _spread(shape: tuple[int, ...]) -> tuple[slice, slice]:
    """Rows and columns that stand for all. An odd step meets each colour of a sensor's mosaic."""
    step = math.isqrt(math.prod(shape) // _SAMPLE) | 1
    return np.s_[::step, ::step]


def _known(values: NDArray[Any], nodata: float | None) -> NDArray[np.float64]:
    known = np.isfinite(values) if nodata is None else np.isfinite(values) & (values != nodata)
    return np.asarray(values[known], np.float64)
