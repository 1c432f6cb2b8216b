"""Finds the kinds of segment that pictures with a keyword have, and other pictures lack.

A *detector* is a point among segments' vectors, with a weight for each coordinate. Its response to
a segment is ``exp(−weighted squared distance)``, and to a picture that of its best segment. Many
segments of the keyword's pictures are tried as detectors. Those whose responses correlate best with
the keyword are then moved, and their weights changed, to correlate better still.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer import parallel
from warmer.features.segments import ASPECTS, COLUMNS, widths

type Floats = NDArray[np.float32]
type Flags = NDArray[np.bool_]
type Indices = NDArray[np.intp]

# Nobody says whether a keyword goes by colour, by shape or by place, so trials start from five
# views. Each gives a weight to every aspect, in their order. The last two ignore place.
_VIEWS = np.array(
    [
        [1.0, 0.5, 0.4, 2.1, 3.5, 1.7, 1.0, 0.5, 0.5, 1.0],
        [0.2, 0.1, 0.15, 3.0, 5.0, 2.5, 1.5, 0.5, 0.15, 1.2],
        [1.5, 0.5, 0.3, 2.1, 3.5, 1.0, 0.4, 0.5, 0.1, 1.0],
        [1.0, 0.5, 0.4, 0.0, 0.0, 1.0, 0.6, 0.5, 0.6, 1.0],
        [0.2, 0.2, 0.2, 0.0, 0.0, 1.5, 1.5, 1.5, 0.1, 1.0],
    ],
    np.float32,
).repeat(list(ASPECTS.values()), axis=1)
_TRIALS, _DETECTORS, _SHUFFLES = 1600, 24, 199
_STEPS, _STRIDE, _CANDIDATES = 12, 0.15, 4
# How hard a detector is drawn back to its first point, and to its first weights.
_PULL = np.array([[1.0], [0.1]], np.float32)
# Taking away all that is explained would leave nothing of a keyword that has a synonym, or whose
# thing fills the picture.
_MOODS, _DISCOUNT = 12, 0.9


@dataclass(frozen=True, eq=False)
class Detectors:
    """``k`` detectors, which take vectors as they come."""

    points: Floats
    """``(k, d)``."""
    weights: Floats
    """``(k, d)``."""
    votes: Floats
    """How much each one's response counts, ``(k,)``. They add up to 1."""
    chance: float
    """How often the keyword, dealt out at random, finds detectors that are as good."""

    def __call__(self, vectors: NDArray[np.floating]) -> Floats:
        """The response to each of ``(..., d)`` segments, from 0 to 1."""
        distances = _distances(vectors.astype(np.float32), self.points, self.weights)
        return np.asarray(np.exp(-distances) @ self.votes)


def learn(vectors: NDArray[np.floating], has: Flags, others: Flags) -> Detectors:
    """From ``(n, segments, d)`` vectors, who has the keyword, and who has each other one."""
    random = np.random.default_rng(0)
    segments = vectors.astype(np.float32)
    some = segments[:: 1 + len(segments) // 300]
    mean, spread = some.mean((0, 1)), some.std((0, 1)) + np.float32(0.005)
    segments -= mean
    segments /= spread

    trials = _Trials.of(segments, np.flatnonzero(has), _TRIALS, random)
    moods = _moods(_Trials.of(segments, np.arange(len(has)), 125, random).responses)
    contrasts = _discounted(trials.responses, moods)
    contrasts /= contrasts.std(0) + np.float32(1e-6)
    target = _unexplained(has, others)
    merits = target @ contrasts
    shuffled = random.permuted(np.tile(target, (_SHUFFLES, 1)), axis=1) @ contrasts
    best_sums = np.partition(np.vstack([merits, shuffled]), -_DETECTORS)[:, -_DETECTORS:].sum(1)

    # The blur along a thing's edge foretells the keyword as well as the thing does, and must lose.
    thinness = np.clip(3 - widths(trials.points * spread + mean), 0, 1)
    best = np.argsort(0.3 * trials.points[:, COLUMNS["scatter"]] + thinness - merits)[:_DETECTORS]
    points, weights = trials.points[best], trials.weights[best]
    refine = partial(_refine, segments, target, moods)
    starts = zip(
        points, weights, trials.owners[best], _nearest(segments, points, weights), strict=True
    )
    points, weights, merits = map(np.array, zip(*parallel.each(refine, starts), strict=True))
    merits -= thinness[best]
    votes = np.maximum(merits - np.median(merits), 0) + np.float32(1e-6)
    chance = float(np.mean(best_sums >= best_sums[0]))
    arrays = points * spread + mean, weights / spread**2, votes / votes.sum()
    points, weights, votes = (np.asarray(array, np.float32) for array in arrays)
    return Detectors(points, weights, votes, chance)


@dataclass(frozen=True, eq=False)
class _Trials:
    """``t`` segments as detectors, and the pictures that they come from."""

    owners: Indices
    points: Floats
    weights: Floats
    responses: Floats
    """To each picture, ``(n, t)``. That to its own picture would prove nothing, and is typical."""

    @classmethod
    def of(
        cls, segments: Floats, pictures: Indices, count: int, random: np.random.Generator
    ) -> Self:
        # Things tend to keep their colours to themselves, and to be larger than slivers.
        scatter, size = (segments[pictures, :, COLUMNS[name]] for name in ("scatter", "size"))
        promise = 0.7 * np.minimum(size, 1.5) - np.maximum(scatter, -1.5)
        drawn = np.argsort(-promise - random.gumbel(size=promise.shape), axis=None)
        # Of few pictures, the most promising segments are tried in several views.
        drawn = random.permutation(np.resize(drawn[: min(count, len(drawn) // 4)], count))
        owners, within = pictures[drawn // size.shape[1]], drawn % size.shape[1]
        points = segments[owners, within]
        distances = np.empty((len(segments), count), np.float32)
        parallel.split(partial(_least_distances, segments, points, distances), len(segments))
        typical = np.median(distances[:: 1 + len(distances) // 200], 0).clip(0.5)
        distances[owners, np.arange(count)] = typical
        weights = _VIEWS.repeat(count // len(_VIEWS), axis=0) ** 2 / typical[:, None]
        return cls(owners, points, weights, np.exp(-distances / typical))


def _least_distances(segments: Floats, points: Floats, out: Floats, start: int, stop: int) -> None:
    """From each point to the nearest segment of each picture. Each view gets an equal run."""
    for view, some, least in zip(
        _VIEWS**2, np.split(points, len(_VIEWS)), np.split(out, len(_VIEWS), axis=1), strict=True
    ):
        # With |x|² as one more coordinate, a single product gives all that depends on x.
        factors = np.vstack([-2 * (view * some).T, np.ones(len(some), np.float32)])
        for first in range(start, stop, 4):
            block = segments[first : min(first + 4, stop)]
            lifted = np.dstack([block, block**2 @ view])
            least[first : first + len(block)] = (lifted @ factors).min(1) + some**2 @ view


def _distances(vectors: Floats, points: Floats, weights: Floats) -> Floats:
    """The weighted squared distances from ``(..., d)`` vectors to ``k`` points, ``(..., k)``."""
    varying = vectors**2 @ weights.T - vectors @ (2 * weights * points).T
    return np.asarray(np.maximum(varying + (weights * points**2).sum(1), 0))


def _nearest(segments: Floats, points: Floats, weights: Floats) -> Indices:
    """The segments of each picture that can become a detector's best, ``(k, n, candidates)``."""
    distances = np.ascontiguousarray(np.moveaxis(_distances(segments, points, weights), -1, 0))
    found = []
    for _ in range(_CANDIDATES):
        found.append(distances.argmin(-1, keepdims=True))
        np.put_along_axis(distances, found[-1], np.inf, -1)
    return np.dstack(found)


def _moods(responses: Floats) -> Floats:
    """``(n, m)``: the main ways in which whole pictures differ, such as dark, bright or busy."""
    scaled = (responses - responses.mean(0)) / (responses.std(0) + np.float32(1e-6))
    axes = np.linalg.svd(scaled, full_matrices=False)[0]
    return np.asarray(axes[:, : min(_MOODS, len(responses) // 50)])


def _discounted(responses: Floats, moods: Floats) -> Floats:
    """Responses less their mean, and less most of what the whole picture's look accounts for."""
    centred = responses - responses.mean(0)
    return np.asarray(centred - np.float32(_DISCOUNT) * moods @ (moods.T @ centred))


def _unexplained(has: Flags, others: Flags) -> Floats:
    """Who has the keyword, less most of what the other keywords foretell, with unit length.

    Otherwise "coat" would settle on the scarves that go with coats.
    """
    target, known = has - has.mean(), others - others.mean(0)
    factors = np.linalg.solve(known.T @ known + 20 * np.eye(known.shape[1]), known.T @ target)
    target -= _DISCOUNT * known @ factors
    return np.asarray(target / np.linalg.norm(target), np.float32)


def _refine(
    segments: Floats, target: Floats, moods: Floats, start: tuple[Floats, Floats, int, Indices]
) -> tuple[Floats, Floats, float]:
    """Climb the gradient of a detector's merit. Gives its point, its weights and that merit."""
    first_point, first_weights, owner, candidates = start
    pictures = np.arange(len(segments))
    near = segments[pictures[:, None], candidates]
    first_weights = first_weights + np.float32(1e-3)
    reach = 1 / np.sqrt(first_weights * len(first_weights)).clip(0.7)
    change = momentum = np.zeros((2, len(first_point)), np.float32)
    power = np.full((2, 1), 1e-12, np.float32)
    for step in range(_STEPS + 1):
        point, weights = first_point + reach * change[0], first_weights * np.exp(change[1])
        offsets = near - point
        distances = (offsets**2).reshape(-1, len(point)) @ weights
        offsets = offsets[pictures, distances.reshape(len(near), -1).argmin(1)]
        responses = np.exp(-(offsets**2 @ weights))
        responses[owner] = responses.mean()
        contrasts = _discounted(responses, moods)
        spread = contrasts.std() + np.float32(1e-6)
        merit = target @ contrasts / spread
        slopes = responses * _discounted(target - merit * contrasts / spread / len(near), moods)
        slopes[owner] = 0
        gradient = np.array([2 * reach * (slopes @ offsets), -(slopes @ offsets**2)])
        gradient = gradient * weights / spread - _PULL * change
        momentum = 0.7 * momentum + 0.3 * gradient
        power = 0.9 * power + 0.1 * np.square(gradient).mean(1, keepdims=True)
        change = change + _STRIDE * momentum / np.sqrt(power / (1 - 0.9 ** (step + 1)))
    return point, weights, float(merit)
