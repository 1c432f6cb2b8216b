"""Takes out of one column what would pass for changes, or hide them: seasons and outliers."""

import numpy as np
from scipy import fft

from warmer.analysis.changes import Reals
from warmer.jit import kernel

_SAMPLE = 2**15  # Enough values to measure a spread or to notice a season.
SPIKE = 3  # The most samples that may stray together without being a layer.
_SIDE = 5
_FEWEST_MOVES = 8  # Fewer moves between equal values are changes or spikes, and not rounding.
_FEWEST_CYCLES = 5
_MOST_LINES = 12
_SHORTEST_LAYERED_CYCLE = 16  # A shorter cycle is a season whatever its shape, as a week is.


def clean(column: Reals) -> tuple[Reals, float]:
    """A column whose range is 1 without seasons and outliers, and its least credible variance."""
    known = ~np.isnan(column)
    step, values = resolution(column[known]), without_seasons(column)[known]
    # Neither what rounding did nor what is left of a season may pass for a change.
    least_variance = max(step**2 / 8, 1e-4 * float(np.var(values - column[known])), 1e-14)
    result = np.full(len(column), np.nan)
    result[known] = without_outliers(values, step)
    return result, least_variance


def spread(values: Reals) -> float:
    """A standard deviation that few large values do not move. It is 0 only for a constant."""
    values = values[:: len(values) // _SAMPLE | 1]
    deviations = np.abs(values - np.median(values))
    # The median deviation jumps about in rounded data, so it only says which values to leave out.
    limit = 4 * np.quantile(deviations, 0.75)
    return float(np.sqrt(np.mean(deviations[deviations <= (limit or np.inf)] ** 2)))


def resolution(values: Reals) -> float:
    """The step to which values were rounded, or 0 if neighbours are seldom or always equal."""
    steps = np.abs(np.diff(values))
    moves = steps > 1e-9
    return float(steps[moves].min()) if _FEWEST_MOVES <= moves.sum() < 0.9 * len(moves) else 0.0


def without_outliers(values: Reals, step: float) -> Reals:
    """Replace spikes of up to three samples by the median of the seven around them.

    A value that agrees with most of the five on either side is kept: it is the edge of a step.
    """
    limit = max(3 * spread(np.diff(values)) / np.sqrt(2), 1.5 * step)
    return _despike(np.concatenate([_lead(values), values, _lead(values[::-1])[::-1]]), limit)


def _lead(values: Reals) -> Reals:
    """Values to put before the first. A mirror image would make an outlier of a trend's end."""
    slope = np.median(np.diff(values[:8]))
    return np.asarray(np.median(values[:5] - slope * np.arange(5)) + slope * np.arange(-_SIDE, 0))


@kernel
def _despike(padded: Reals, limit: float) -> Reals:
    result = padded[_SIDE:-_SIDE].copy()
    for i in range(len(result)):
        own, at = result[i], i + _SIDE
        if (
            _strays(own, padded, at - SPIKE, 2 * SPIKE + 1, limit)
            and _strays(own, padded, at - _SIDE, _SIDE, limit)
            and _strays(own, padded, at + 1, _SIDE, limit)
        ):
            result[i] = np.inf  # The median is the least value that is no less than most.
            for j in range(at - SPIKE, at + SPIKE + 1):
                rank = 0
                for k in range(at - SPIKE, at + SPIKE + 1):
                    rank += padded[k] <= padded[j]
                if rank > SPIKE:
                    result[i] = min(result[i], padded[j])
    return result


@kernel
def _strays(own: float, values: Reals, start: int, count: int, limit: float) -> bool:
    """Whether ``own`` is more than ``limit`` from the median of an odd ``count`` of values."""
    above = below = 0
    for value in values[start : start + count]:
        above += value > own + limit
        below += value < own - limit
    return 2 * max(above, below) > count


def without_seasons(values: Reals) -> Reals:
    """Subtract each sinusoid that stands out of the spectrum. NaN stays NaN.

    Layers that alternate regularly also make spectral lines, but are left alone.
    """
    known, index = ~np.isnan(values), np.arange(len(values))
    if len(values) < 8 * _FEWEST_CYCLES:
        return values
    rest = values if known.all() else np.interp(index, index[known], values[known])
    frequency = _strongest_line(rest[:_SAMPLE])
    if frequency is None or _is_layered(rest[:_SAMPLE], frequency):
        return values
    for _ in range(_MOST_LINES):
        if (frequency := _strongest_line(rest)) is None:
            break
        waves = np.stack([wave(2 * np.pi * frequency * index) for wave in (np.cos, np.sin)])
        # In differences, steps and trends weigh little against a wave.
        slopes = np.diff(waves) * np.hanning(len(rest) - 1)
        normal = slopes @ np.diff(waves).T
        rest = rest - np.linalg.lstsq(normal, slopes @ np.diff(rest), rcond=1e-3)[0] @ waves
    return np.where(known, rest, np.nan)


def _strongest_line(values: Reals) -> float | None:
    """In cycles per sample, the strongest frequency that chance would not raise so high."""
    steps = np.diff(values)
    count, length = len(steps), 2 * fft.next_fast_len(2 * len(steps), real=True)
    power = np.abs(fft.rfft((steps - steps.mean()) * np.hanning(count), length)) ** 2 + 1e-12
    frequencies = np.arange(len(power)) / length
    bands = np.array_split(np.arange(len(power)), np.clip(count // 80, 1, 256))
    centres = [frequencies[band].mean() for band in bands]
    background = np.interp(frequencies, centres, [np.median(power[band]) for band in bands])
    lines = np.flatnonzero(
        (power > 2 * (np.log(count) + 6) * background) & (frequencies * count >= _FEWEST_CYCLES)
    )
    lines = lines[power[lines] >= np.maximum(power[lines - 1], np.append(power, 0)[lines + 1])]
    if not lines.size:
        return None
    peak = lines[np.argmax(power[lines] / np.sin(np.pi * frequencies[lines]) ** 2)]
    if peak == len(power) - 1:
        return 0.5
    left, top, right = np.log(power[peak - 1 : peak + 2])
    return float(peak + (left - right) / (2 * min(left - 2 * top + right, -1e-12))) / length


def _is_layered(values: Reals, frequency: float) -> bool:
    """Whether a long cycle, averaged over its repeats, is more like two levels than like a wave."""
    if frequency * _SHORTEST_LAYERED_CYCLE > 1:
        return False
    bins = min(int(1 / frequency), 64)
    phase = (np.arange(len(values) - 1) * frequency % 1 * bins).astype(np.intp)
    rises = np.bincount(phase, np.diff(values)) / np.bincount(phase)
    cycle = np.cumsum(rises - rises.mean())
    cycle -= cycle.mean()
    # The energy that the best single plateau explains, against that of the best sinusoid.
    sums, widths = np.cumsum(np.tile(cycle, 2)), np.arange(1, bins)[:, None]
    plateaus = (sums[np.arange(bins) + widths] - sums[:bins]) ** 2 / (widths * (1 - widths / bins))
    return bool(plateaus.max() > 2 * abs(fft.rfft(cycle)[1]) ** 2 / bins)
