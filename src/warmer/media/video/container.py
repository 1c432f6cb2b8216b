"""Opening a video so that only that file is read, and getting past the damage in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from warmer import limits, progress
from warmer.errors import WarmerError

# FFmpeg goes by content, not by name, and would follow a playlist to any file or address.
_FORMATS = "asf,avi,flv,h264,hevc,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg"
# Files of these formats can be joined by appending one to another, each with its own time stamps.
_JOINABLE, _PROBES = ("mpeg", "mpegts"), 64
DECODER_OPTIONS = {"max_pixels": str(limits.FRAME_PIXELS)}
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", **DECODER_OPTIONS}


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """Open a video. Whatever goes wrong while it is read gets the file's name."""
    try:
        # Without "file:", a colon in the name would choose a protocol.
        with av.open(f"file:{path}", options=_OPTIONS) as container:
            yield container
    except WarmerError as error:
        raise WarmerError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error
    except av.FFmpegError as error:
        unreachable = isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError)
        reason = "it is damaged, or not a video. Copy it again, or convert it to MP4"
        raise WarmerError(
            f"Cannot read {path}: {error.strerror if unreachable else reason}."
        ) from error


def picture_stream(container: InputContainer) -> av.VideoStream:
    """The largest moving picture."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        raise WarmerError("it holds no moving picture that can be decoded. Convert it to MP4")
    stream = max(streams, key=_pixels)
    limits.check(_pixels(stream), limits.FRAME_PIXELS, "pixels a frame", "Scale it down.")
    return stream


def _pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


def origin(container: InputContainer) -> float:
    """The time stamp that a player shows as zero."""
    return (container.start_time or 0) / av.time_base


def packets[Track: (av.VideoStream, av.AudioStream)](
    container: InputContainer, stream: Track
) -> Iterator[av.Packet[Track]]:
    """A stream's packets, as far as the file can be followed."""
    for other in container.streams:
        if other is not stream:
            other.discard = av.stream.Discard.all
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            progress.alive()
            if packet.size:  # An empty one would tell the decoder that the stream has ended.
                yield packet


def approach(container: InputContainer, stream: Stream, time: float) -> None:
    """Go to the key frame before ``time``, or stay at the start if stamps are no guide to it."""
    if time <= 0:
        return
    with suppress(av.FFmpegError):
        if container.format.name in _JOINABLE and _starts_again(container, stream):
            container.seek(0, unsupported_byte_offset=True)
        else:
            container.seek(round((origin(container) + time) * av.time_base))


def _starts_again(container: InputContainer, stream: Stream) -> bool:
    stamps: list[int] = []
    for probe in range(_PROBES):
        container.seek((container.size or 0) * probe // _PROBES, unsupported_byte_offset=True)
        stamps += islice((p.dts for p in container.demux(stream) if p.dts is not None), 1)
    return stamps != sorted(stamps)


class Clock:
    """Turns time stamps, which may be missing or start again, into times that only go forward."""

    def __init__(self, origin: float) -> None:
        self._shift = -origin
        self._last: float | None = None
        self._end = 0.0

    def time(self, stamp: float | None, duration: float) -> float:
        """The time of the next frame."""
        time = self._end if stamp is None else stamp + self._shift
        if self._last is not None and time <= self._last:
            if time < self._last - 1:  # Recordings were joined end to end.
                self._shift += self._end - time
            time = self._end
        self._last, self._end = time, time + duration
        return time
