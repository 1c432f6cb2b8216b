"""Compares, at every sample, an abrupt change with the best smooth curve."""

import numpy as np

from warmer import parallel
from warmer.analysis.changes import Indices, Reals
from warmer.analysis.changes.search import Noise
from warmer.jit import kernel

_TERMS = 6  # A smooth curve is a polynomial with up to this many terms.
_PRIOR_SAMPLES = 6.0  # The whole series' noise counts as this many samples in each window.
_SOME_MEMORY = 0.2
_RULED_OUT = -1e3  # The log Bayes factor where no change can lie.


class Profiles:
    """The log Bayes factor of a change at each sample of each column, computed as needed."""

    def __init__(self, x: Reals, values: Reals, noise: Noise) -> None:
        self.noise = noise
        self._x, self._values = x, values
        self._scores = np.empty_like(values)
        self._current: set[tuple[int, ...]] = set()

    def within(self, windows: Indices) -> Reals:
        """``(columns, n)``, valid at the places that ``windows`` try; see :func:`fill_profile`."""
        wanted = list(map(tuple, windows.tolist()))
        new = windows[[window not in self._current for window in wanted]]
        self._current = set(wanted)
        parallel.split(lambda first, last: self._fill(new[first:last]), len(new), grain=64)
        return self._scores

    def _fill(self, windows: Indices) -> None:
        for first, last in windows[:, 2:].tolist():
            self._scores[:, first:last] = _RULED_OUT
        columns = self._values, self.noise.memory, self.noise.variance, self._scores
        for y, memory, variance, out in zip(*columns, strict=True):
            fill_profile(self._x, y, windows, memory, variance, 1.0, out)
            # Whitening shows a sharp step best, but hides one that a sensor has smeared.
            if _SOME_MEMORY < memory < 1:
                worth, total = (1 - memory) / (1 + memory), variance / (1 - memory**2)
                fill_profile(self._x, y, windows, 0.0, total, worth, out)


@kernel
def fill_profile(
    x: Reals, y: Reals, windows: Indices, memory: float, variance: float, worth: float, out: Reals
) -> None:
    """Raise ``out[i]`` to the log Bayes factor of a change just before sample ``i``.

    Each row of ``windows`` holds the half-open range of samples to fit, and then that of the places
    to try. A change is a step on any polynomial, or a kink in a line with or without a step. Models
    are fitted to whitened data, each window with its own noise level, and compared by the Bayesian
    information criterion. A sample is ``worth`` this share of an independent one.
    """
    for k in range(len(windows)):
        start, stop = windows[k, 0], windows[k, 1]
        if x[stop - 1] > x[start]:
            rows, places = _whitened(x[start:stop], y[start:stop], memory)
            first, last = windows[k, 2] - start, windows[k, 3] - start
            _scan(rows, places, first, last, variance, worth, out[start:stop])


@kernel
def _whitened(x: Reals, y: Reals, memory: float) -> tuple[Reals, Reals]:
    """Rows of Legendre polynomials and the value, and positions in −1 to 1 (NaN where missing)."""
    rows, places = np.zeros((len(x), _TERMS + 1)), np.empty(len(x))
    now, last = np.ones(_TERMS + 1), np.zeros(_TERMS + 1)
    scale, level = 2 / (x[-1] - x[0]), np.nan
    for i in range(len(x)):
        places[i] = np.nan
        if np.isnan(y[i]):
            continue
        gain = 1.0
        if np.isnan(level):
            gain, level = np.sqrt(max(1 - memory**2, 1e-4)), y[i]
        places[i] = now[1] = (x[i] - x[0]) * scale - 1
        for j in range(2, _TERMS):
            now[j] = (2 - 1 / j) * now[1] * now[j - 1] - (1 - 1 / j) * now[j - 2]
        now[_TERMS] = y[i] - level
        for j in range(_TERMS + 1):
            rows[i, j] = gain * (now[j] - memory * last[j])
            last[j] = now[j]
    return rows, places


@kernel
def _factor(rows: Reals) -> Reals:
    """The Cholesky factor of ``rowsᵀ rows``, with the reciprocals of its diagonal.

    Its last row holds the value's component along each orthonormalised polynomial, and then its
    sum of squares. A polynomial that adds nothing gets zeros.
    """
    size = _TERMS + 1
    factor = np.zeros((size, size))
    for i in range(len(rows)):
        row = rows[i]
        for a in range(size):
            for b in range(a + 1):
                factor[a, b] += row[a] * row[b]
    for b in range(_TERMS):
        whole = factor[b, b]
        for a in range(b, size):
            for j in range(b):
                factor[a, b] -= factor[a, j] * factor[b, j]
        inverse = 1 / np.sqrt(factor[b, b]) if factor[b, b] > 1e-9 * whole else 0.0
        for a in range(b + 1, size):
            factor[a, b] *= inverse
        factor[b, b] = inverse
    return factor


@kernel
def _scan(
    rows: Reals, places: Reals, first: int, last: int, variance: float, worth: float, out: Reals
) -> None:
    count, earliest = 0, len(rows)
    for i in range(len(rows)):
        if not np.isnan(places[i]):
            count, earliest = count + 1, min(earliest, i)
    factor = _factor(rows)
    value, samples = factor[_TERMS], count * worth + _PRIOR_SAMPLES
    # The criterion's cost of a parameter, as a factor on the squared error, saves many logarithms.
    toll, prior = max(count * worth, 8.0) ** (1 / samples), _PRIOR_SAMPLES * variance / worth
    errors, tolls = np.empty(_TERMS), np.empty(_TERMS)
    error, smooth = value[_TERMS], np.inf
    kink_toll = toll**1.5  # Any bend has a place where a kink fits, so that place is paid for too.
    for j in range(_TERMS):
        error -= value[j] ** 2
        errors[j], tolls[j] = max(error, 0.0), toll**j
        smooth = min(smooth, (errors[j] + prior) * tolls[j])

    # After its first sample, a whitened step equals the constant's column and a kink the line's
    # less a multiple of it. So sums over the later rows give every product that is needed.
    ones, line, step = np.zeros(_TERMS + 1), np.zeros(_TERMS + 1), np.zeros(_TERMS)
    score = -np.inf
    for i in range(len(rows) - 1, max(first, earliest + 1) - 1, -1):
        at = places[i]
        if i < last and not np.isnan(at):
            abrupt, size, fit = np.inf, 1 + ones[0], rows[i, _TERMS] + ones[_TERMS]
            line_size = line_fit = 0.0
            for j in range(_TERMS):
                along = rows[i, j] + ones[j]
                for m in range(j):
                    along -= factor[j, m] * step[m]
                step[j] = along * factor[j, j]
                size, fit = size - step[j] ** 2, fit - step[j] * value[j]
                if size > 1e-7:
                    abrupt = min(abrupt, (max(errors[j] - fit**2 / size, 0.0) + prior) * tolls[j])
                if j == 1:
                    line_size, line_fit = size, fit
            product, kink0 = line[0] - at * ones[0], (line[0] - at * ones[0]) * factor[0, 0]
            kink1 = (line[1] - at * ones[1] - factor[1, 0] * kink0) * factor[1, 1]
            size = line[1] - at * (ones[1] + product) - kink0**2 - kink1**2
            fit = line[_TERMS] - at * ones[_TERMS] - kink0 * value[0] - kink1 * value[1]
            if size > 1e-9 * line[1]:
                error = errors[1] - fit**2 / size
                abrupt = min(abrupt, (max(error, 0.0) + prior) * tolls[1] * kink_toll)
                shared = product - kink0 * step[0] - kink1 * step[1]
                if line_size - shared**2 / size > 1e-7:
                    error -= (line_fit - shared * fit / size) ** 2 / (line_size - shared**2 / size)
                    abrupt = min(abrupt, (max(error, 0.0) + prior) * tolls[2] * kink_toll)
            score = samples / 2 * np.log(smooth / (abrupt * toll)) if abrupt < np.inf else -np.inf
        if i < last:
            out[i] = max(out[i], score)  # In a gap, that of the next known sample.
        for j in range(_TERMS + 1):
            ones[j] += rows[i, 0] * rows[i, j]
            line[j] += rows[i, 1] * rows[i, j]
