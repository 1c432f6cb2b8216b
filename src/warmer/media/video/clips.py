"""Playing part of a video in a browser."""

import heapq
import io
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from warmer.errors import WarmerError, check_number
from warmer.media.video.container import opened, origin, picture_stream
from warmer.media.video.frames import Frame, frames_from
from warmer.media.video.sound import sounds

CLIP_TYPE = "video/webm"
LONGEST_CLIP = 60
"""In seconds."""
_SIDE, _RATE, _FRAME_RATE = 854, 48_000, 30
_TICK = Fraction(1, 1000)
_QUICK = {"deadline": "realtime", "cpu-used": "-12", "lag-in-frames": "0", "crf": "10"}
# By extension: the container, its media type, and the codecs that every browser plays in it.
_MP4 = ("mp4", "video/mp4", {"h264", "aac", "mp3"})
_PLAYED = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".webm": ("webm", "video/webm", {"vp8", "vp9", "opus", "vorbis"}),
}


def browser_type(path: Path) -> str | None:
    """The media type to serve a file under, if browsers play it as it is and from time zero."""
    if path.suffix.lower() not in _PLAYED:
        return None
    name, media_type, codecs = _PLAYED[path.suffix.lower()]
    with opened(path) as container:
        picture = picture_stream(container)
        decoders = [stream.codec_context for stream in (picture, *container.streams.audio)]
        plays = (
            name in container.format.name.split(",")
            and all(decoder and decoder.codec.canonical_name in codecs for decoder in decoders)
            and picture.codec_context.pix_fmt in ("yuv420p", "yuvj420p")
            and abs(origin(container)) < 0.05
        )
    return media_type if plays else None


def clip(path: Path, start: float, end: float) -> bytes:
    """A time range as a small, upright WebM file with sound, cut off after a minute.

    WebM, because some builds of browsers have no decoder for H.264.
    """
    check_number("The clip's start", start, least=0)
    check_number("The clip's end", end, above=start)
    end = min(end, start + LONGEST_CLIP)
    result = io.BytesIO()
    with closing(frames_from(path, start)) as shown, av.open(result, "w", "webm") as output:
        first, *following = islice(shown, 2)
        if first.end <= start and not following:
            raise WarmerError(f"{path} ends at {first.end:.2f} s. Choose an earlier time.")
        picture = output.add_stream("libvpx", _FRAME_RATE, _QUICK, bit_rate=1_500_000)
        encoder = picture.codec_context
        encoder.height, encoder.width = first.pixels(_SIDE).shape[:2]
        encoder.time_base = _TICK
        encoder.thread_count = 1  # Its threads spin while they wait for each other.
        tracks: list[Iterator[av.Packet[Any]]] = [
            _pictures(picture, chain([first], following, shown), start, end)
        ]
        blocks = _blocks(path, start, end)
        if (block := next(blocks, None)) is not None:
            sound = output.add_stream("libopus", _RATE, layout="mono")
            tracks.append(
                p for block in chain([block], blocks, [None]) for p in sound.encode(block)
            )
        output.start_encoding()
        output.mux(
            list(heapq.merge(*tracks, key=lambda packet: (packet.pts or 0) * packet.time_base))
        )
    return result.getvalue()


def _pictures(
    stream: av.VideoStream, frames: Iterator[Frame], start: float, end: float
) -> Iterator[av.Packet[av.VideoStream]]:
    due = -np.inf
    for frame in frames:
        if frame.start >= end - 1e-3 and due > -np.inf:
            break
        if frame.start >= due:
            due = max(frame.start, start) + 0.9 / _FRAME_RATE
            scaled = av.VideoFrame.from_ndarray(frame.pixels(_SIDE), "rgb24")
            scaled.pts, scaled.time_base = round(max(frame.start - start, 0) / _TICK), _TICK
            yield from stream.encode(scaled)
    yield from stream.encode(None)


def _blocks(path: Path, start: float, end: float) -> Iterator[av.AudioFrame]:
    """The sound within the range, with silence in its gaps."""
    track, heard = np.zeros(round((end - start) * _RATE), np.float32), 0
    with closing(sounds(path, _RATE, near=start - 1)) as stream:
        for sound in stream:
            if (at := round((sound.start - start) * _RATE)) >= len(track):
                break
            if len(samples := sound.samples[max(-at, 0) : len(track) - at]):
                heard = max(at, 0) + len(samples)
                track[max(at, 0) : heard] = samples
    for at in range(0, heard, _RATE):
        block = av.AudioFrame.from_ndarray(track[None, at : min(at + _RATE, heard)], "flt", "mono")
        block.sample_rate, block.pts, block.time_base = _RATE, at, Fraction(1, _RATE)
        yield block
