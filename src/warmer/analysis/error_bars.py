"""Error bars for any filter, by the parametric bootstrap.

The result stands in for the truth. It gets fresh noise and is filtered again, several times, and
the squared errors are averaged. Unlike Eq. 8 this sees bias, and doubt about where an edge lies.
"""

from dataclasses import replace

import numpy as np

from warmer import progress
from warmer.analysis import filtering
from warmer.analysis.layout import Layout
from warmer.analysis.settings import Filter, Settings
from warmer.diffusion import Floats
from warmer.diffusion.geometry import Frame

# By the number of dimensions. The result lacks the faint detail that the filter could not save, so
# its errors are too small where it is calm. This share of the error in a wide area makes up for it.
_UNSEEN = {1: 0.1, 2: 0.5, 3: 0.5}
_WIDE = {1: 30.0, 2: 32.0, 3: 8.0}


def deviations(layout: Layout, settings: Settings) -> Floats:
    """The standard deviation of the error at each value of the data, had they these settings."""
    with progress.task("Finding error bars", layout.data.size) as advance:

        def make(channel: int, frame: Frame) -> Floats:
            return _deviation(settings.channels[channel], frame, layout.real, advance)

        return layout.fill(layout.blank(), make)


def _deviation(
    filter: Filter, frame: Frame, real: type[np.floating], advance: progress.Advance
) -> Floats:
    noise, size = filter.noise, frame.values.size
    if not filter.passes or not noise.std:
        advance(size)
        return np.broadcast_to(noise.deviations(frame.values), frame.values.shape)

    truth = filtering.apply(filter, frame, real)[0]
    random = np.random.default_rng(0)
    draws = min(max(2**19 // size, 4), 16)
    squares = np.zeros_like(truth)
    for _ in range(draws):
        again = replace(frame, values=noise.record(truth, random))
        errors = (filtering.apply(filter, again, real)[0] - truth) / noise.std
        squares += np.square(np.nan_to_num(errors)) / draws
        advance(size / draws)

    # In local variances, or a bright cell would lend its errors to the dark around it.
    local = np.square(np.nan_to_num(noise.deviations(truth)) / noise.std).clip(1e-12).astype(real)
    dimensions = len(frame.grid.spacing)
    near, wide = (
        frame.grid.smooth(np.ascontiguousarray(squares[None] / local), width)[0]
        for width in (1.0, _WIDE[dimensions])
    )
    std: Floats = noise.std * np.sqrt(local * (near + _UNSEEN[dimensions] * wide))
    return std
