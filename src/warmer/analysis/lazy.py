"""Denoises a Dask array into a Dask array. Only the samples for tuning are computed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from warmer.analysis.blockwise import Blocks, filter_block
from warmer.analysis.denoised import Denoised
from warmer.analysis.layout import Layout
from warmer.analysis.request import Request
from warmer.analysis.sampling import Source, select
from warmer.analysis.settings import Settings
from warmer.axes import Bands
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame, Geometry, Spacing, as_numbers, float_type
from warmer.errors import WarmerError, import_extra


@dataclass(frozen=True, eq=False)
class LazyDenoised(Denoised):
    """A result whose ``values``, ``data``, ``std()`` and ``interval()`` are Dask arrays."""

    _source: Source = field(repr=False)

    def excerpt(self) -> Denoised:
        """The middle of the data, denoised in memory with the same settings."""
        return Denoised.of(self._source.middle(), self.settings)

    @property
    def deformation(self) -> Floats | None:
        """Not available, since each line is deformed as a whole."""
        raise WarmerError("A lazy result has no deformation. Use that of its excerpt().")

    @cached_property
    def _std(self) -> Floats:
        return _in_blocks(self.data, self._source, self.settings, std=True)

    def _frames(self, channel: int) -> list[Frame]:
        return self._source.sample(channel)


def dask_array_of(data: object) -> Any:
    """The Dask array that ``data`` is or, as xarray's arrays do, holds; or else ``None``."""
    if (dask := sys.modules.get("dask.array")) is None or isinstance(data, np.ndarray):
        return None
    return next((a for a in (data, getattr(data, "data", None)) if isinstance(a, dask.Array)), None)


def denoise_lazily(array: Any, request: Request, axes: str | None, spacing: Spacing) -> Denoised:
    """Tune on samples of a Dask array, and lay out the rest of the work."""
    as_numbers(np.empty(0, array.dtype))
    if np.isnan(array.size):
        raise WarmerError("The Dask array's shape is unknown. Call its compute_chunk_sizes().")
    geometry = Geometry.of(array.shape, axes, spacing, None)
    source = Source(array.shape, geometry, float_type(array), partial(_compute, array))
    settings, traces = request.settle(source)
    values = _in_blocks(array, source, settings, std=False)
    return LazyDenoised(values, settings, Layout(array, geometry), traces, source)


def _compute(array: Any, bands: Bands) -> Any:
    return select(array, bands).compute()


def _in_blocks(array: Any, source: Source, settings: Settings, *, std: bool) -> Floats:
    dask, blocks = import_extra("dask.array", "cluster"), Blocks.of(source)
    chunks = tuple(tuple(np.diff(along).tolist()) for along in blocks.cuts)
    work = partial(filter_block, geometry=source.geometry, settings=settings, std=std)
    options = {"meta": np.empty((0,) * array.ndim, source.real), "token": "denoise"}
    # Dask keeps a chunk until all its neighbours are done, which can be most of a volume. Chunks
    # that come straight from a Zarr store are better read again.
    if type(store := array.dask.get(f"original-{array.name}")).__module__.startswith("zarr."):
        result = dask.map_blocks(
            partial(_read_and_filter, work, store, blocks), chunks=chunks, **options
        )
    else:
        # Dask refuses a margin that is longer than the axis, even where nothing is cut.
        depth = {axis: blocks.margins[axis] * (len(c) > 1) for axis, c in enumerate(chunks)}
        result = array.rechunk(chunks).map_overlap(work, depth, boundary="none", **options)
    values: Floats = result.rechunk(array.chunks)
    return values


def _read_and_filter(
    work: Callable[..., Floats], store: Any, blocks: Blocks, block_id: tuple[int, ...]
) -> Floats:
    wide, inner = blocks.widened(block_id)
    return work(store[wide], block_id=block_id)[inner].copy()
