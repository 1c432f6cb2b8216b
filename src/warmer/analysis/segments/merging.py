"""Joins neighbouring segments, cheapest first, in rounds that each take linear time.

Joining segments of ``m`` and ``n`` samples, with a border of length ``l``, costs

    mn / (m + n) · ‖difference of their means‖ · (mean step across the border) / l.

With a sharp border, that is Mumford and Shah's loss of fit for each unit of border saved. The step
makes it cheap to join the pieces of a smooth slope, however far apart their means are.
"""

import numpy as np
from numpy.typing import NDArray

from warmer.jit import helper, kernel

type Labels = NDArray[np.int32]
type Values = NDArray[np.float32]

# In a round, this share of the segments may join a neighbour: many while they are mere specks, and
# few once the order matters.
_FEW, _SHARE_OF_MANY, _SHARE_OF_FEW = 1000, 0.7, 0.25


def basins(values: Values, known: NDArray[np.bool_]) -> Labels:
    """Join each sample of ``(C, Z, Y, X)`` values to its most similar neighbour.

    Returns ``(Z, Y, X)`` labels from 0, with -1 where a sample is not ``known``.
    """
    labels = _basins(values.reshape(len(values), -1), known.ravel(), np.array(known.shape))
    return labels.reshape(known.shape)


def merge(labels: Labels, values: Values, *, limit: float, fewest: int, speck: float) -> Labels:
    """Join segments until ``fewest`` are left, or every join would cost more than ``limit``.

    A segment of ``speck`` samples joins at half the cost, and a smaller one at less. Returns the
    new label of each old one.
    """
    flat, samples = labels.ravel(), values.reshape(len(values), -1)
    sums = _sums(flat, samples, int(flat.max()) + 1)
    return _merge(sums, *_borders(flat, samples, np.array(labels.shape)), limit, fewest, speck)


@helper
def _step(values: Values, i: int, j: int) -> np.float32:
    total = np.float32(0)
    for channel in range(len(values)):
        total += (values[channel, i] - values[channel, j]) ** 2
    return total


@helper
def _root(parents: Labels, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@helper
def _renumber(parents: Labels) -> int:
    """Turn a forest, in which parents come first and -1 is nothing, into labels, and count them."""
    count = 0
    for i in range(len(parents)):
        if parents[i] == i:
            parents[i] = count
            count += 1
        elif parents[i] >= 0:
            parents[i] = parents[parents[i]]
    return count


@kernel
def _basins(values: Values, known: NDArray[np.bool_], shape: NDArray[np.int64]) -> Labels:
    parents, nearest = np.arange(len(known), dtype=np.int32), np.arange(len(known), dtype=np.int32)
    least, stride = np.full(len(known), np.inf, np.float32), 1
    for length in shape[::-1]:
        for start in range(0, len(known), stride * length):
            for i in range(start, start + stride * (length - 1)):
                j = i + stride
                step = _step(values, i, j) if known[i] & known[j] else np.float32(np.inf)
                nearest[i], least[i] = j if step < least[i] else nearest[i], min(step, least[i])
                nearest[j], least[j] = i if step < least[j] else nearest[j], min(step, least[j])
        stride *= length
    for i in range(len(known)):
        a, b = _root(parents, i), _root(parents, nearest[i])
        parents[max(a, b)] = min(a, b) if known[i] else -1
    _renumber(parents)
    return parents


@kernel
def _sums(labels: Labels, values: Values, count: int) -> NDArray[np.float64]:
    """Each segment's size, and then its sum in each channel."""
    sums = np.zeros((count, 1 + len(values)))
    for i, label in enumerate(labels):
        if label >= 0:
            sums[label, 0] += 1
            for channel in range(len(values)):
                sums[label, 1 + channel] += values[channel, i]
    return sums


@kernel
def _borders(labels: Labels, values: Values, shape: NDArray[np.int64]) -> tuple[Labels, Values]:
    """For neighbouring samples in two segments: those, and a length of 1 with the step."""
    most = (shape > 1).sum() * len(labels)
    ends, borders = np.empty((most, 2), np.int32), np.empty((most, 2), np.float32)
    count, stride = 0, 1
    for length in shape[::-1]:
        for start in range(0, len(labels), stride * length):
            for i in range(start, start + stride * (length - 1)):
                a, b = labels[i], labels[i + stride]
                if a != b and min(a, b) >= 0:
                    ends[count, 0], ends[count, 1] = a, b
                    borders[count, 0], borders[count, 1] = 1, np.sqrt(_step(values, i, i + stride))
                    count += 1
        stride *= length
    return ends[:count], borders[:count]


@kernel
def _combine(ends: Labels, borders: Values, labels: Labels, count: int) -> tuple[Labels, Values]:
    """The borders between ``count`` new segments, each once, given the old ones' ``labels``."""
    # Chain up the borders by their lower end. Then one table of upper ends finds the repeats.
    heads, following = np.full(count, -1, np.int32), np.empty(len(ends), np.int32)
    for e in range(len(ends)):
        a, b = labels[ends[e, 0]], labels[ends[e, 1]]
        if a != b:
            ends[e, 1], following[e] = max(a, b), heads[min(a, b)]
            heads[min(a, b)] = e
    new_ends, new_borders = np.empty_like(ends), np.empty_like(borders)
    places, made = np.full(count, -1, np.int32), 0
    for a in range(count):
        first, e = made, heads[a]
        while e >= 0:
            b = ends[e, 1]
            if places[b] < first:
                places[b], new_ends[made, 0], new_ends[made, 1] = made, a, b
                new_borders[made, 0], new_borders[made, 1] = 0, 0
                made += 1
            new_borders[places[b], 0] += borders[e, 0]
            new_borders[places[b], 1] += borders[e, 1]
            e = following[e]
    return new_ends[:made], new_borders[:made]


@helper
def _cost(
    sums: NDArray[np.float64], a: int, b: int, length: float, steps: float, speck: float
) -> float:
    m, n, gap = sums[a, 0], sums[b, 0], 0.0
    for channel in range(1, sums.shape[1]):
        gap += (sums[a, channel] * n - sums[b, channel] * m) ** 2
    return float(np.sqrt(gap) / (m + n) * steps / length**2 / (1 + speck / min(m, n)))


@kernel
def _merge(
    sums: NDArray[np.float64],
    ends: Labels,
    borders: Values,
    limit: float,
    fewest: int,
    speck: float,
) -> Labels:
    count = len(sums)
    labels = np.arange(count, dtype=np.int32)
    rounds = [labels]
    while count > fewest:
        ends, borders = _combine(ends, borders, labels, count)
        costs, cheapest = np.full(count, np.inf), np.zeros(count, np.int32)
        for e in range(len(ends)):
            cost = _cost(sums, ends[e, 0], ends[e, 1], borders[e, 0], borders[e, 1], speck)
            for side in range(2):
                if cost < costs[ends[e, side]]:
                    costs[ends[e, side]], cheapest[ends[e, side]] = cost, e
        if not len(ends) or costs.min() > limit:
            break
        bar = min(limit, _bar(costs))
        labels, left = np.arange(count, dtype=np.int32), count
        for i in range(count):
            if costs[i] <= bar and left > fewest:
                e = cheapest[i]
                a, b = _root(labels, ends[e, 0]), _root(labels, ends[e, 1])
                # Either may have grown in this round. Asking again keeps a speck on an edge from
                # joining both sides.
                if a != b and _cost(sums, a, b, borders[e, 0], borders[e, 1], speck) <= bar:
                    labels[max(a, b)] = min(a, b)
                    for channel in range(sums.shape[1]):
                        sums[min(a, b), channel] += sums[max(a, b), channel]
                    left -= 1
        count = 0
        for i in range(len(labels)):
            if labels[i] == i:
                for channel in range(sums.shape[1]):
                    sums[count, channel] = sums[i, channel]
                count += 1
        _renumber(labels)
        rounds.append(labels)
    while len(rounds) > 1:
        later = rounds.pop()
        for i, label in enumerate(rounds[-1]):
            rounds[-1][i] = later[label]
    return rounds[0]


@kernel
def _bar(costs: NDArray[np.float64]) -> float:
    """The most that a join may cost in this round, judged from a sample of the segments."""
    share = _SHARE_OF_MANY if len(costs) > _FEW else _SHARE_OF_FEW
    sample = costs[:: 1 + len(costs) // 64].copy()
    rank, lowest = int(share * (sample < np.inf).sum()), costs.min()
    for _ in range(rank + 1):  # Sorting would take seconds longer to compile.
        at = sample.argmin()
        lowest, sample[at] = sample[at] if sample[at] < np.inf else lowest, np.inf
    return float(lowest * (1 + 1e-9))
