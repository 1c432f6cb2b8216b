"""Nonlinear diffusion with learned filters and diffusivities, run by ONNX Runtime.

``training/network.py`` defines the network. It takes one plane, with the noise's variance at each
pixel and its spectrum, and optionally a cleaner plane of the same scene as a guide to its edges.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
from scipy import fft

from warmer import parallel
from warmer.diffusion import Floats
from warmer.diffusion.aos import Grid
from warmer.diffusion.blur import blur
from warmer.diffusion.spectrum import WHITE, Spectrum

_MULTIPLE = 8  # The network's coarsest stage needs sides that this divides.
_GROUP = 4  # Slices of a volume that are denoised together.
_MOST_REMOVED = 1.6  # In standard deviations, as the root mean square over a few pixels.
_AT_ONCE = 2**14  # Small planes are batched up to this many pixels, which still fit in cache.


@dataclass(frozen=True)
class Learned:
    """The shipped network. It has one step, whose size means nothing."""

    def run(self, fields: Floats, grid: Grid, taus: Iterable[float]) -> Iterator[Floats]:
        """Yield fields of unit noise, denoised. The first channel guides the others."""
        for _ in taus:
            variance = np.ones_like(fields[:, :1]) if grid.variance is None else grid.variance
            variance = np.broadcast_to(variance, fields[:, :1].shape)[:, 0]
            filled = _filled(fields, grid)
            result = np.empty_like(fields)
            denoise = _planes if len(grid.spacing) == 2 else _volumes
            for channel in range(fields.shape[1]):
                spectrum = grid.spectra[channel] if grid.spectra else WHITE
                guide = result[:, 0] if channel else None
                result[:, channel] = denoise(filled[:, channel], variance, guide, spectrum)
            yield result if grid.known is None else result * grid.known


def _filled(fields: Floats, grid: Grid) -> Floats:
    """Give missing samples their surroundings' mean, and noise, so that they look like nothing."""
    if grid.known is None:
        return fields
    plain, known = Grid(grid.spacing), grid.known.astype(fields.dtype)
    sums, weights = (
        sum(
            trust * plain.smooth(array, width)
            for trust, width in [(1, 1.0), (1e-2, 3.0), (1e-4, 12.0)]
        )
        for array in (fields, known)
    )
    noise = np.random.default_rng(0).standard_normal(fields.shape[1:]).astype(fields.dtype)
    return np.where(grid.known, fields, sums / (weights + 1e-12) + noise)


def _volumes(y: Floats, variance: Floats, guide: Floats | None, spectrum: Spectrum) -> Floats:
    """Denoise ``(batch, Z, Y, X)`` in groups of slices, taken to the cosine basis along Z.

    That gathers what the slices share into one plane with far less noise, which then guides the
    rest. Two staggered groupings are averaged.
    """
    if min(y.shape[2:]) < 2 * _MULTIPLE and (thin := int(np.argmin(y.shape[1:])) + 1) != 1:
        y, variance = y.swapaxes(1, thin), variance.swapaxes(1, thin)
        guide = None if guide is None else guide.swapaxes(1, thin)
        return _volumes(y, variance, guide, WHITE).swapaxes(1, thin)
    depth, total = y.shape[1], np.zeros_like(y)
    offsets = (0, _GROUP // 2) if depth > _GROUP else (0,)
    groups = [
        slice(max(z, 0), z + _GROUP) for offset in offsets for z in range(-offset, depth, _GROUP)
    ]

    def denoise(group: slice) -> Floats:
        waves = fft.dct(y[:, group], axis=1, norm="ortho")
        shared = variance[:, group].mean(axis=1)
        lead = None if guide is None else guide[:, group].sum(axis=1) / waves.shape[1] ** 0.5
        for k in range(waves.shape[1]):
            waves[:, k] = _planes(waves[:, k], shared, waves[:, 0] if k else lead, spectrum)
        slices: Floats = fft.idct(waves, axis=1, norm="ortho")
        return slices

    for group, slices in zip(groups, parallel.imap(denoise, groups), strict=True):
        total[:, group] += slices / len(offsets)
    return total


def _planes(y: Floats, variance: Floats, guide: Floats | None, spectrum: Spectrum) -> Floats:
    """Denoise ``(batch, Y, X)``."""
    height, width = y.shape[1:]
    padding = [(0, 0), (0, -height % _MULTIPLE), (0, -width % _MULTIPLE)]
    # The network works in float32. It is blind to an offset, so only its change is kept.
    centred = y - y.mean(axis=(1, 2), keepdims=True)
    planes = {
        "y": centred,
        "variance": variance,
        "guide": np.zeros_like(y) if guide is None else guide,
    }
    inputs = {
        n: np.pad(p.astype(np.float32), padding, "symmetric")[:, None] for n, p in planes.items()
    }
    inputs["spectrum"] = np.tile(spectrum.power((16, 16)), (len(y), 1, 1, 1))

    def run(members: slice) -> Floats:
        (u,) = _session().run(None, {name: array[members] for name, array in inputs.items()})
        change: Floats = (u - inputs["y"][members])[:, 0, :height, :width]
        return change

    count = max(1, _AT_ONCE // y[0].size)
    changes = parallel.each(run, [slice(i, i + count) for i in range(0, len(y), count)])
    change = np.concatenate(changes)
    # Beside an edge far stronger than any in its training, the network may take more than noise.
    excess = blur(np.square(change) / variance, [2.0, 2.0]) / _MOST_REMOVED**2
    denoised: Floats = y + change / excess.clip(1)
    return denoised


@cache
def _session() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Tiles are spread over warmer's own threads.
    options.enable_mem_pattern = False  # It would plan memory anew for every size of tile.
    model = resources.files(__package__).joinpath("learned.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
