"""Change points: annotated series, false changes, power, calibration and speed, against peers."""

import json

import fastcpd
import numpy as np
import ruptures
from common import arguments, print_table, race
from scipy.signal import lfilter

import warmer

MARGIN = 5


def ours(y):
    return warmer.changepoints(y).indices


def binary_segmentation(y):
    search = ruptures.Binseg("l2", jump=1 if len(y) < 1000 else 5).fit((y - y.mean()) / y.std())
    return np.array(search.predict(pen=3 * np.log(len(y)))[:-1], int)


def fast_cpd(y):
    return np.array(fastcpd.detect_mean(y).cp_set, int)


def covering(annotations, found, n):
    theirs = np.unique([0, *found, n])
    scores = []
    for marks in annotations:
        own = np.unique([0, *marks, n])[:, None]
        both = (np.minimum(own[1:], theirs[1:]) - np.maximum(own[:-1], theirs[:-1])).clip(0)
        lengths = np.diff(own, axis=0)
        scores.append(lengths[:, 0] @ (both / (lengths + np.diff(theirs) - both)).max(axis=1) / n)
    return np.mean(scores)


def matches(truth, found):
    """How many true changes have a found one nearby, each found change serving once."""
    left = set(found)
    for mark in sorted(truth):
        near = [index for index in range(mark - MARGIN, mark + MARGIN + 1) if index in left]
        left -= {min(near, key=lambda index: abs(index - mark), default=None)}
    return len(set(found)) - len(left)


def f1(annotations, found):
    sets, found = [{0, *marks} for marks in annotations], {0, *found}
    precision = matches(set().union(*sets), found) / len(found)
    recall = np.mean([matches(marks, found) / len(marks) for marks in sets])
    return 2 * precision * recall / (precision + recall)


def correlated(random, n, memory):
    return lfilter([1], [1, -memory], random.normal(size=n + 500))[500:]


def season(n, period):
    return np.sin(2 * np.pi * np.arange(n) / period)


JUMP_FREE = {
    "white noise": lambda random, n: random.normal(size=n),
    "AR(1), φ = 0.8": lambda random, n: correlated(random, n, 0.8),
    "Student's t, 3 degrees": lambda random, n: random.standard_t(3, n),
    "slow sine": lambda random, n: 2 * season(n, n / random.uniform(1, 4)) + random.normal(size=n),
    "season of 12": lambda random, n: 3 * season(n, 12) + random.normal(size=n),
    "trend": lambda random, n: np.linspace(0, 4, n) ** 2 + random.normal(size=n),
    "rounded, σ = 0.3 steps": lambda random, n: random.normal(0, 0.3, n).round(),
    "random walk": lambda random, n: random.normal(size=n).cumsum(),
}


def staircase(random, n, changes, sizes):
    """Steps of either sign at random places, and those places."""
    truth = np.sort(random.choice(np.arange(1, n), changes, replace=False))
    jumps = np.zeros(n)
    jumps[truth] = sizes * random.choice([-1, 1], changes)
    return jumps.cumsum(), truth


def annotated(data):
    rows = []
    for name, marks in json.loads((data / "tcpd/annotations.json").read_text()).items():
        series = json.loads((data / f"tcpd/{name}.json").read_text())["series"]
        y = np.array(series[0]["raw"], float)
        if len(series) == 1 and not np.isnan(y).any():
            found = [method(y) for method in (ours, binary_segmentation, fast_cpd)]
            scores = [covering(marks.values(), indices, len(y)) for indices in found]
            rows.append([name, *scores, *(f1(marks.values(), indices) for indices in found)])
    rows.append(["**mean**", *np.mean([row[1:] for row in rows], axis=0)])
    header = [f"{s}: {m}" for s in ("Covering", "F1") for m in ("warmer", "binseg", "fastcpd")]
    print_table(["Series", *header], [[r[0], *(f"{s:.3f}" for s in r[1:])] for r in rows])


def false_changes(data):
    rows = []
    for name, make in JUMP_FREE.items():
        cases = [(ours, 100, 200), (ours, 1000, 100), (ours, 10**4, 100), (fast_cpd, 10**4, 10)]
        counts = [
            np.mean([len(method(make(np.random.default_rng(seed), n))) for seed in range(seeds)])
            for method, n, seeds in cases
        ]
        rows.append([name, *(f"{count:.2f}" for count in counts)])
    print_table(["No jumps", "n = 100", "n = 1,000", "n = 10,000", "fastcpd, n = 10,000"], rows)


def power(data):
    rows = []
    for name, make in JUMP_FREE.items():
        row = [name]
        for size in (1, 2, 4, 8):
            hits = total = 0
            for seed in range(30):
                random = np.random.default_rng(seed)
                steps, truth = staircase(random, 1000, 4, size)
                found = ours(steps + make(random, 1000))
                hits, total = hits + matches(truth, found), total + len(found)
            row.append(f"{hits / 120:.0%} / {hits / max(total, 1):.0%}")
        rows.append(row)
    print_table(["Found / right", "steps of 1", "2", "4", "8"], rows)


def calibration(data):
    stated, right = [], []
    for seed in range(900):
        random = np.random.default_rng(seed)
        steps, truth = staircase(random, 2000, 6, random.uniform(0.3, 2.5, 6))
        noises = [
            random.normal(size=2000),
            correlated(random, 2000, 0.5),
            random.standard_t(3, 2000),
        ]
        found = warmer.changepoints(steps + noises[seed % 3])
        stated += list(found.confidence)
        right += [np.abs(truth - index).min() <= MARGIN for index in found.indices]
    stated, right = np.array(stated), np.array(right)
    bins = np.digitize(stated, [0.5, 0.7, 0.9, 0.99])
    rows = [
        [
            name,
            (bins == k).sum(),
            f"{stated[bins == k].mean():.3f}",
            f"{right[bins == k].mean():.3f}",
        ]
        for k, name in enumerate(["under 0.5", "0.5 to 0.7", "0.7 to 0.9", "0.9 to 0.99", "above"])
    ]
    print_table(["Confidence", "Changes", "Mean stated", "Share right"], rows)


def speed(data):
    random, n = np.random.default_rng(0), 10**6
    even = np.arange(1, 1001) * n // 1001
    layouts = {
        "evenly spaced, up and down": (2.0 * (np.searchsorted(even, range(n), "right") % 2), even),
        "random places and signs": staircase(random, n, 1000, 2),
    }
    rows = []
    for name, (steps, truth) in layouts.items():
        y = steps + random.normal(size=n)
        times = race(lambda y=y: ours(y), lambda y=y: fast_cpd(y), repeats=3)
        for method, taken, found in zip(
            ("warmer", "fastcpd"), times, (ours(y), fast_cpd(y)), strict=True
        ):
            share = f"{matches(truth, found) / 1000:.1%}"
            rows.append(
                [name, method, len(found), share, f"{taken:.2f}", f"{taken / times[1]:.1f}"]
            )
    print_table(["1,000 steps", "Method", "Reported", "Found", "Seconds", "× fastcpd"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (annotated, false_changes, power, calibration, speed)}
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.data)
