"""Subtitles: SubRip and WebVTT files beside a video, and the text tracks within it."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
from av.subtitles.subtitle import AssSubtitle

from warmer import limits, progress
from warmer.errors import WarmerError
from warmer.media.charsets import decode
from warmer.media.video.container import opened, origin

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*\n", re.MULTILINE)
_END = re.compile(r"^[ \t]*\n|^\d+[ \t]*\n\Z", re.MULTILINE)
_STYLE = re.compile(r"</?[a-z0-9][^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)
_TAG = re.compile(
    r"\.([a-z]{2,3}([-_][a-z0-9]+)?|forced|default|[a-z]+(ish|ese|ian)|french|german)$", re.I
)
_USUAL_SECONDS = 2


@dataclass(frozen=True)
class Cue:
    """Words, and when they are said."""

    start: float
    end: float
    text: str


def beside(video: Path) -> list[Path]:
    """The subtitles of ``a.mp4``: ``a.srt``, ``a.vtt``, ``a.mp4.srt``, ``a.en.srt`` and so on."""
    try:
        files = _by_stem(video.parent, video.parent.stat().st_mtime_ns)
    except OSError:
        return []
    return sorted({*files.get(video.stem, ()), *files.get(video.name, ())})


def from_file(path: Path) -> list[Cue]:
    """The cues of a ``.srt`` or ``.vtt`` file. What is not a cue is passed over."""
    try:
        limits.check(path.stat().st_size, limits.DOCUMENT_BYTES, "bytes", "Are they subtitles?")
        text = re.sub("\r\n?", "\n", decode(path.read_bytes())) + "\n"
    except OSError as error:
        raise WarmerError(error.strerror) from error
    timings = list(_TIMING.finditer(text))
    if not timings and text.strip() and not text.startswith("WEBVTT"):
        raise WarmerError("it holds no subtitles. Save them as SubRip or WebVTT")
    ends = [*(timing.start() for timing in timings[1:]), len(text)]
    return [
        Cue(
            _seconds(*timing.groups("0")[:4]),
            _seconds(*timing.groups("0")[4:]),
            _plain(_END.split(text[timing.end() : end], maxsplit=1)[0]),
        )
        for timing, end in zip(timings, ends, strict=False)
    ]


def embedded(video: Path) -> Iterator[Cue]:
    """The cues of all text tracks. Those of DVDs and Blu-rays are pictures, and give none."""
    with opened(video) as container, suppress(av.FFmpegError):
        tracks = [track for track in container.streams.subtitles if track.codec_context]
        for stream in (*container.streams.video, *container.streams.audio):
            stream.discard = av.stream.Discard.all
        for packet in container.demux(*tracks) if tracks else ():
            progress.alive()
            if not packet.size or packet.pts is None or packet.time_base is None:
                continue
            start = float(packet.pts * packet.time_base) - origin(container)
            end = start + (float((packet.duration or 0) * packet.time_base) or _USUAL_SECONDS)
            with suppress(av.FFmpegError):
                for line in packet.decode():
                    if isinstance(line, AssSubtitle):
                        yield Cue(start, end, _plain(decode(line.dialogue)))


@lru_cache(maxsize=16)
def _by_stem(folder: Path, changed: int) -> dict[str, list[Path]]:
    """A folder of many videos is listed each time it has ``changed``, not for each video."""
    files = defaultdict(list)
    stems = {path.stem for path in folder.iterdir() if path.suffix.lower() not in (".srt", ".vtt")}
    for path in folder.iterdir():
        if path.suffix.lower() in (".srt", ".vtt"):
            stem = path.stem
            # "a.old.srt" belongs to "a.old.mp4", if there is one.
            while stem not in stems and (shorter := _TAG.sub("", stem)) != stem:
                stem = shorter
            files[stem].append(path)
    return files


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _plain(text: str) -> str:
    return html.unescape(_STYLE.sub("", text)).strip()
