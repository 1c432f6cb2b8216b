"""A video's shots, each with its keyframes and its motion, in one pass over the frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from warmer.features.motion import Motion, match
from warmer.features.picture import WORKING_SIDE, Pixels
from warmer.features.transitions import CUT, Moment, mark

if TYPE_CHECKING:
    from warmer.media.video.frames import Frame

LONGEST_SHOT = 60
"""In seconds. A longer take is divided, so that a hit in a lecture still says where to look."""
# In seconds: how often a frame is kept as a candidate, and how much one keyframe may stand for.
_CANDIDATE_EVERY, _KEYFRAME_EVERY = 0.5, 5
_MOST_CANDIDATES, _MOST_KEYFRAMES = 24, 4


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A frame that stands for its shot, or for a stretch of it."""

    time: float
    pixels: Pixels
    size: tuple[int, int]
    """``(width, height)`` at full size."""


@dataclass(frozen=True, eq=False)
class Shot:
    """Times are in seconds."""

    start: float
    end: float
    keyframes: tuple[Keyframe, ...]
    motion: NDArray[np.float64]


def find(frames: Iterable[Frame]) -> Iterator[Shot]:
    """The shots in order. Each ends where the next starts."""
    take = None
    for moment in mark(_moments(frames)):
        if take is None:
            take = _Take(moment)
        elif take.candidates and (moment.opens or take.is_full(moment)):
            yield take.shot(moment.start)
            take = _Take(moment)
        take.add(moment)
    if take is not None and take.candidates:
        yield take.shot(take.last.end)


def _moments(frames: Iterable[Frame]) -> Iterator[Moment]:
    """Only frames that may be needed are kept at a larger size."""
    last, due = None, 0.0
    for frame in frames:
        moment = Moment.of(frame.start, frame.end, frame.sketch(), last)
        sudden = last is not None and moment.step.distance > max(CUT / 2, 1.5 * last.step.distance)
        if sudden or frame.start >= due:
            moment.pixels, moment.size = frame.keep(WORKING_SIDE), frame.size
        if frame.start >= due:
            due = frame.start + _CANDIDATE_EVERY
        yield (last := moment)


class _Take:
    """A shot that has not ended yet."""

    def __init__(self, first: Moment) -> None:
        self.start, self.last = first.start, first
        self.candidates: list[Moment] = []
        self._motion = Motion()
        self._gap = (
            0.9 * _CANDIDATE_EVERY
        )  # Even spacing keeps a commotion from outvoting the rest.

    def is_full(self, moment: Moment) -> bool:
        """The next piece of a long take starts at a frame that can be its keyframe."""
        return (
            moment.pixels is not None
            and moment.start - self.start >= LONGEST_SHOT - _CANDIDATE_EVERY
        )

    def add(self, moment: Moment) -> None:
        if moment.start > self.last.start:
            self._motion.add(moment.step.flow, moment.start - self.last.start)
        self.last = moment
        due = self.candidates[-1].start + self._gap if self.candidates else 0
        if moment.pixels is not None and moment.start >= due:
            self.candidates.append(moment)
            if len(self.candidates) > _MOST_CANDIDATES:
                del self.candidates[1::2]
                self._gap = 0.9 * (moment.start - self.start) / len(self.candidates)

    def shot(self, end: float) -> Shot:
        stretches = min(1 + int((end - self.start) / _KEYFRAME_EVERY), _MOST_KEYFRAMES)
        chosen: list[Moment] = []
        for stretch in np.array_split(
            np.array(self.candidates), min(stretches, len(self.candidates))
        ):
            best = _typical(list(stretch))
            if all(match(other.sketch, best.sketch).distance > CUT for other in chosen):
                chosen.append(best)
        keyframes = tuple(
            Keyframe(m.start, m.pixels(), m.size) for m in chosen if m.pixels is not None and m.size
        )
        return Shot(self.start, end, keyframes, self._motion.vector())


def _typical(moments: list[Moment]) -> Moment:
    """The one most like the others, which passes over blur and passers-by. Dim ones come last."""
    clearest = max(moment.spread for moment in moments)
    clear = [moment for moment in moments if moment.spread >= clearest / 2]
    sketches = np.array([moment.sketch[0].ravel() for moment in clear], np.int16)
    gaps = np.abs(sketches[:, None] - sketches).sum(axis=(1, 2))
    # The first frame of a shot is the likeliest to be smeared, so it loses a tie.
    return clear[len(clear) - 1 - int(gaps[::-1].argmin())]
