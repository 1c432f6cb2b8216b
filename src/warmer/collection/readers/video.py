"""A video is its shots, and a shot is its keyframes, its sound and what is said in it."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.collection.ids import to_id
from warmer.collection.parts import Details
from warmer.collection.readers import Piece, Setting
from warmer.errors import WarmerError
from warmer.features import audio, shots
from warmer.features.picture import Pixels
from warmer.media.documents.addresses import is_within
from warmer.media.video import subtitles
from warmer.media.video.frames import frames, frames_from
from warmer.media.video.sound import Sound, sounds
from warmer.media.video.subtitles import Cue

VERSION = 1


def companions(file: Path, setting: Setting) -> list[Path]:
    """Its subtitle files, but for any that a link leads out of the folder."""
    roots = (setting.source, file.parent.resolve())
    return [path for path in subtitles.beside(file) if any(is_within(path, root) for root in roots)]


def read(file: Path, setting: Setting) -> Iterator[Piece]:
    """The video, and ``shot1``, ``shot2``, ... with ``frame1``, ..., ``audio`` and ``text``."""
    yield Piece((), "video")
    cues = list(subtitles.embedded(file))
    for path in companions(file, setting):
        try:
            cues += subtitles.from_file(path)
        except WarmerError as error:
            yield Piece((to_id(path.name),), "text", fault=str(error))
    if setting.speech and not cues:
        from warmer.features.speech import words

        script = _Script(list(words(sounds(file, audio.RATE), setting.speech)), "")
    else:
        script = _Script(list({(cue.start, cue.text): cue for cue in cues}.values()), "\n")
    with closing(frames(file)) as pictures, closing(sounds(file, audio.RATE)) as track:
        hearing = _Hearing(track)
        for number, shot in enumerate(shots.find(pictures), 1):
            name, span = f"shot{number}", (round(shot.start, 3), round(shot.end, 3))
            yield Piece((name,), "shot", Details(span=span), vectors={"motion": shot.motion})
            for count, frame in enumerate(shot.keyframes, 1):
                details = Details(size=frame.size, span=span, key=f"{frame.time:.4f}")
                yield Piece((name, f"frame{count}"), "image", details, frame.pixels)
            if (vector := audio.vector(hearing.until(shot.end))) is not None:
                yield Piece((name, "audio"), "audio", Details(span=span), vectors={"audio": vector})
            if text := script.during(shot.start, shot.end):
                yield Piece((name, "text"), "text", Details(span=span, text=text))


def picture(file: Path, details: Details, setting: Setting, longest: int) -> Pixels:
    """A keyframe."""
    with closing(frames_from(file, float(details.key or 0))) as stream:
        return next(stream).pixels(longest)


class _Hearing:
    """Hands out a sound track's cepstra, shot by shot."""

    def __init__(self, track: Iterator[Sound]) -> None:
        self._track = track
        self._times = np.empty(0)
        self._rows = audio.cepstra(np.empty(0, np.float32))

    def until(self, end: float) -> NDArray[np.float32]:
        times, rows = [self._times], [self._rows]
        while not (times[-1] >= end).any() and (sound := next(self._track, None)):
            rows.append(audio.cepstra(sound.samples))
            times.append(sound.start + (np.arange(len(rows[-1])) + 0.5) * audio.WINDOW / audio.RATE)
        all_times, all_rows = np.concatenate(times), np.concatenate(rows)
        later = all_times >= end
        self._times, self._rows = all_times[later], all_rows[later]
        return all_rows[~later]


class _Script:
    """What is said when."""

    def __init__(self, cues: list[Cue], joint: str) -> None:
        self._cues, self._joint = sorted(cues, key=lambda cue: cue.start), joint
        self._starts = np.array([cue.start for cue in self._cues])
        self._ends = np.array([max(cue.end, cue.start + 0.01) for cue in self._cues])

    def during(self, start: float, end: float) -> str:
        """A subtitle that only lingers into a shot does not count as said in it."""
        shared = np.minimum(self._ends, end) - np.maximum(self._starts, start)
        said = shared >= np.minimum(self._ends - self._starts, end - start) / 3
        texts = [self._cues[index].text for index in np.flatnonzero(said)]
        if self._joint:  # Captions that roll up show each line twice.
            texts = list(dict.fromkeys(line for text in texts for line in text.splitlines()))
        return self._joint.join(texts).strip()
