"""Where one shot gives way to the next: by a cut, a fade or a dissolve.

Each test is a stage that looks a second or less ahead, so a film of any length streams through.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from warmer.features.motion import Match, Sketch, match, signed
from warmer.jit import kernel

CUT = 0.4
"""The least distance across a cut between scenes. It grows with the distances around it."""
_BUSY, _STILL = 1.7, 0.02
_GLARE = 15
# In seconds: the frames that count as around a cut, the longest flash, and the shortest shot.
_AROUND, _FLASH, _SHORTEST = 0.4, 0.25, 0.15
# Spreads of grey: below the first a frame is blank, and above the second it shows something.
_BLANK, _SHOWING = 2.5, 8.0
# Half the lengths of the dissolves that are looked for, and how often, in seconds.
_HALVES, _TICK = (0.16, 0.32, 0.64), 0.079
_APART = 1.0
_MOST_HELD = 1000
_START = attrgetter("start")


@dataclass(eq=False, slots=True)
class Moment:
    """A frame, and what the stages find out about it."""

    start: float
    end: float
    sketch: Sketch
    step: Match
    """From the frame before."""
    light: float
    spread: float
    """The mean and the standard deviation of its grey values."""
    pixels: Callable[[], NDArray[np.uint8]] | None = None
    """Gives the frame at a larger size, if it may become a keyframe."""
    size: tuple[int, int] | None = None
    opens: bool = False
    """Whether a shot starts here."""
    blend: float = np.inf
    """How far it is from the middle of a dissolve, if it may be one."""

    @classmethod
    def of(cls, start: float, end: float, sketch: Sketch, last: Moment | None) -> Moment:
        """The frame that follows ``last``."""
        step = match(last.sketch if last else sketch, sketch)
        return cls(start, end, sketch, step, *_tone(sketch))


def mark(moments: Iterable[Moment]) -> Iterator[Moment]:
    """The same moments, with ``opens`` set on the first of each shot after the first."""
    return _dissolves(_blends(_fades(_cuts(_flashes(moments)))))


@dataclass(slots=True)
class _Window:
    """A moment among its neighbours."""

    held: list[Moment]
    at: int = 0

    def before(self, seconds: float) -> list[Moment]:
        """Those within so many seconds, the nearest first."""
        first = bisect_left(self.held, self.held[self.at].start - seconds - 1e-3, key=_START)
        return self.held[first : self.at][::-1]

    def after(self, seconds: float) -> list[Moment]:
        last = bisect_right(self.held, self.held[self.at].start + seconds + 1e-3, key=_START)
        return self.held[self.at + 1 : last]


def _windows(moments: Iterable[Moment], reach: float) -> Iterator[tuple[Moment, _Window]]:
    window = _Window(held := [])
    for newest in moments:
        held.append(newest)
        while newest.start - held[window.at].start > reach or len(held) - window.at > _MOST_HELD:
            yield held[window.at], window
            window.at += 1
            while window.at > 1 and (
                held[window.at].start - held[1].start > reach or window.at > _MOST_HELD
            ):
                del held[0]
                window.at -= 1
    for window.at in range(window.at, len(held)):  # noqa: B020
        yield held[window.at], window


def _flashes(moments: Iterable[Moment]) -> Iterator[Moment]:
    """The frames of a flash become repeats of the one before it."""
    for moment, window in _windows(moments, 2 * _FLASH):
        earlier, last = (window.held[max(window.at - back, 0)] for back in (2, 1))
        # A quick fade through white is as brief, but does not come all at once.
        if (jump := moment.light - last.light) > _GLARE + 2 * max(last.light - earlier.light, 0):
            later = [moment, *window.after(_FLASH)]
            dimmer = (n for n, other in enumerate(later) if other.light < moment.light - jump / 2)
            if length := next(dimmer, 0):
                _hide(later[:length], later[length], window)
        yield moment


def _hide(flash: list[Moment], following: Moment, window: _Window) -> None:
    held, frames = window.held, len(flash) + 1
    last, later = held[window.at - 1], held[min(window.at - 1 + 2 * frames, len(held) - 1)]
    for moment in flash:
        moment.sketch, moment.light, moment.spread = last.sketch, last.light, last.spread
        moment.step, moment.pixels = match(last.sketch, last.sketch), None
    # The scene has moved on meanwhile, by as much as it does in that time without a flash.
    earlier = held[max(window.at - 1 - frames, 0)]
    drift = max(
        match(a.sketch, b.sketch).distance for a, b in ((earlier, last), (following, later))
    )
    flow, distance = match(last.sketch, following.sketch)
    following.step = Match(flow, distance if distance > CUT + 2 * drift else distance / frames / 2)


def _cuts(moments: Iterable[Moment]) -> Iterator[Moment]:
    latest = None
    for moment, window in _windows(moments, _AROUND):
        if latest is None or (
            moment.step.distance > CUT / 2 and moment.start - latest > _SHORTEST and _is_cut(window)
        ):
            moment.opens, latest = latest is not None, moment.start
        yield moment


def _is_cut(window: _Window) -> bool:
    moment, last = window.held[window.at], window.held[window.at - 1]
    # Repeated frames, as in cartoons and converted rates, say nothing of how busy a shot is.
    before, after = (
        [distance for other in side if (distance := other.step.distance)][:4]
        for side in (window.before(_AROUND), window.after(_AROUND))
    )
    # One neighbour may be as far: some cuts have a frame that mixes both shots.
    busy = sorted([0, 0, *before, *after])[-2]
    # Between slides, far less changes than between scenes, but then nothing else does.
    still = busy < _STILL and min(len(window.before(_AROUND)), len(window.after(_AROUND))) > 2
    least = CUT / 2 if still else CUT
    if moment.step.distance < max(least, CUT / 2 + _BUSY * busy):
        return False
    if min(last.spread, moment.spread) < _SHOWING and _is_ramp(window):
        return False
    # After a glitch, or whatever else is over in an instant, the same scene is back.
    pairs = [(last, new) for new in window.after(_FLASH)]
    pairs += [(old, moment) for old in window.before(_FLASH)[1:]]
    return all(match(old.sketch, new.sketch).distance > least for old, new in pairs)


def _is_ramp(window: _Window) -> bool:
    """Whether the light changes as it does a frame earlier or later, as at the foot of a fade."""
    lights = [
        window.held[min(max(window.at + n, 0), len(window.held) - 1)].light for n in range(-2, 2)
    ]
    earlier, now, later = np.diff(lights)
    brief = len(window.before(_SHORTEST)) > 1
    return bool(brief and abs(now) > 1 and max(earlier / now, later / now) > 0.5)


def _fades(moments: Iterable[Moment]) -> Iterator[Moment]:
    """A shot opens where a picture rises from blank frames, if another sank into them."""
    shown = False
    for moment, window in _windows(moments, _APART):
        if window.at and window.held[window.at - 1].spread < _BLANK <= moment.spread:
            later = (moment, *window.after(_APART))
            rising = next((m for m in later if not _BLANK <= m.spread <= _SHOWING), moment)
            if rising.spread > _SHOWING:
                # The last steps into a blank, and the first ones out, can be as large as a cut.
                taken = any(other.opens for other in window.before(_AROUND))
                moment.opens = (shown or moment.opens) and not taken
                for other in window.after(_SHORTEST):
                    other.opens = False
        shown = moment.spread > _SHOWING or (shown and not moment.opens)
        yield moment


def _blends(moments: Iterable[Moment]) -> Iterator[Moment]:
    due = 0.0
    for moment, window in _windows(moments, _HALVES[-1]):
        if moment.start >= due and moment.step.distance:
            due = moment.start + _TICK
            for half in _HALVES:
                before, after = window.before(half), window.after(half)
                if before and after:
                    moment.blend = min(moment.blend, _blend(before, moment, after))
        yield moment


def _blend(before: list[Moment], moment: Moment, after: list[Moment]) -> float:
    """Halfway through a dissolve, a frame is the mean of two unlike ones, with weaker edges."""
    old, new = before[-1], after[-1]
    share, misfit = _mixture(old.sketch, moment.sketch, new.sketch)
    if not (0.3 < share < 0.7 and misfit < 0.6 and min(old.spread, new.spread) > _SHOWING):
        return np.inf
    strength, likeness, inherited = _edges(old.sketch[0], moment.sketch[0], new.sketch[0], share)
    if not (0.35 < strength < 0.85 and likeness < 0.5):
        return np.inf
    # Movement spoils the fit. Then the edges must show that they come from both ends.
    if misfit > 0.4 and not (strength < 0.75 and inherited > 0.2):
        return np.inf
    run = [*before[::-1], moment, *after]
    if any(
        abs(a.light - b.light) > _GLARE + abs(old.light - new.light) / 4 for a, b in pairwise(run)
    ):
        return np.inf
    steepest = max(other.step.distance for other in run[1:])
    return misfit if match(old.sketch, new.sketch).distance > max(0.7, steepest / 0.7) else np.inf


def _dissolves(moments: Iterable[Moment]) -> Iterator[Moment]:
    for moment, window in _windows(moments, _APART):
        if moment.blend < np.inf:
            around = [*window.before(_APART), *window.after(_APART)]
            near = [*window.before(_HALVES[-1]), *window.after(_HALVES[-1])]
            moment.opens |= all(moment.blend <= other.blend for other in around) and not any(
                other.opens or other.spread < _BLANK for other in near
            )
        yield moment


@kernel
def _tone(sketch: Sketch) -> tuple[float, float]:
    total = squares = 0
    for value in sketch[0].ravel():
        total, squares = total + value, squares + signed(value) ** 2
    mean = total / sketch[0].size
    return mean, np.sqrt(max(squares / sketch[0].size - mean**2, 0))


@kernel
def _mixture(old: Sketch, middle: Sketch, new: Sketch) -> tuple[float, float]:
    """The share of ``new`` that fits ``middle`` best, and the misfit over the whole change."""
    first, second, third = old.ravel(), middle.ravel(), new.ravel()
    whole = along = own = 0
    for at in range(len(first)):
        change = signed(third[at]) - signed(first[at])
        part = signed(second[at]) - signed(first[at])
        whole, along, own = whole + change * change, along + change * part, own + part * part
    if whole < 50 * old[0].size:
        return 0.0, 1.0
    return along / whole, np.sqrt(max(own / whole - (along / whole) ** 2, 0))


@kernel
def _edges(
    old: NDArray[np.uint8], middle: NDArray[np.uint8], new: NDArray[np.uint8], share: float
) -> tuple[float, float, float]:
    """Of gradients: the middle's energy over the ends', the ends' correlation, and that of the
    middle with the ends' mixture.
    """
    aa = bb = mm = ab = am = bm = 1
    for y in range(len(old) - 1):
        for x in range(len(old) - 1):
            for down, right in ((0, 1), (1, 0)):
                a = signed(old[y + down, x + right]) - signed(old[y, x])
                m = signed(middle[y + down, x + right]) - signed(middle[y, x])
                b = signed(new[y + down, x + right]) - signed(new[y, x])
                aa, bb, mm = aa + a * a, bb + b * b, mm + m * m
                ab, am, bm = ab + a * b, am + a * m, bm + b * m
    rest = 1 - share
    mixed = rest**2 * aa + 2 * rest * share * ab + share**2 * bb
    strength = mm / (rest * aa + share * bb)
    return strength, ab / np.sqrt(float(aa) * bb), (rest * am + share * bm) / np.sqrt(mixed * mm)
