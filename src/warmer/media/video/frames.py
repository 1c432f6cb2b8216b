"""A video's frames, in order and as a person would see them."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from warmer import parallel
from warmer.errors import WarmerError
from warmer.media.video.container import (
    DECODER_OPTIONS,
    Clock,
    approach,
    opened,
    origin,
    packets,
    picture_stream,
)

SKETCH_SIDE = 48
_USUAL_RATE, _HELD_PIXELS = 25, 2**20


@dataclass(frozen=True)
class _Scalers:
    """Each is slow to set up for a size, so the frames of a video share them."""

    sketch: VideoReformatter
    pixels: VideoReformatter


@dataclass(frozen=True)
class Frame:
    """A decoded frame, and when it is shown."""

    start: float
    end: float
    _raw: av.VideoFrame
    _aspect: float
    _scalers: _Scalers

    @property
    def size(self) -> tuple[int, int]:
        """``(width, height)``, upright and in square pixels."""
        size = max(round(self._raw.width * self._aspect), 1), self._raw.height
        return size[::-1] if self._turns % 2 else size

    def pixels(self, longest: int) -> NDArray[np.uint8]:
        """``(H, W, 3)``, at most ``longest`` a side."""
        scale = min(longest / max(self.size), 1)
        width, height = (max(round(side * scale), 1) for side in self.size)
        shape = (height, width) if self._turns % 2 else (width, height)
        scaled = self._scalers.pixels.reformat(
            self._raw, *shape, "rgb24", interpolation=Interpolation.AREA, threads=1
        )
        return np.array(np.rot90(scaled.to_ndarray(), self._turns), np.uint8, order="C")

    def keep(self, longest: int) -> Callable[[], NDArray[np.uint8]]:
        """Its :meth:`pixels` for later. Only a frame too large to hold on to is scaled now."""
        if self._raw.width * self._raw.height <= _HELD_PIXELS:
            return partial(self.pixels, longest)
        return self.pixels(longest).copy

    def sketch(self) -> NDArray[np.uint8]:
        """The planes Y, U and V in the range of broadcast video, ``(3, 48, 48)``."""
        scaled = self._scalers.sketch.reformat(
            self._raw,
            SKETCH_SIDE,
            SKETCH_SIDE,
            "yuv444p",
            dst_colorspace=Colorspace.ITU601 if self._raw.format.is_rgb else None,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.AREA,
            threads=1,
        )
        # This runs for every frame, and takes a third of the time of PyAV's own to_ndarray.
        rows = np.frombuffer(b"".join(scaled.planes), np.uint8).reshape(3, SKETCH_SIDE, -1)
        planes, turns = rows[..., :SKETCH_SIDE], self._turns
        return (np.rot90(planes, turns, (1, 2)) if turns else planes).copy()

    @property
    def _turns(self) -> int:
        return round(self._raw.rotation / 90) % 4


def frames(path: Path, *, near: float = 0) -> Generator[Frame]:
    """Every frame that can be decoded, from the key frame that the file lists before ``near``."""
    with opened(path) as container:
        stream, zero = picture_stream(container), origin(container)
        decoder = stream.codec_context
        # PyAV's default divides only frames that were encoded in slices, which few are.
        decoder.thread_type, decoder.thread_count = "AUTO", min(parallel.thread_count(), 8)
        decoder.options = dict(DECODER_OPTIONS)
        aspect = float(stream.sample_aspect_ratio or 1)
        aspect = aspect if 1 / 8 <= aspect <= 8 else 1
        scalers = _Scalers(VideoReformatter(), VideoReformatter())
        clock, unit = Clock(zero), float(stream.time_base or 0)
        usual = 1 / float(stream.guessed_rate or _USUAL_RATE)
        approach(container, stream, near)
        unordered = container.format.name == "avi"  # It counts frames as stored, not as shown.
        empty = True
        for packet in chain(packets(container, stream), [None]):
            try:
                decoded = decoder.decode(packet)
            except av.FFmpegError:
                continue
            for raw in decoded:
                duration = raw.duration * unit or usual
                stamp, delay = raw.pts, 0.0
                if unordered:
                    stamp, delay = raw.dts, decoder.reorder_depth * usual
                start = clock.time(None if stamp is None else stamp * unit - delay, duration)
                empty = False
                yield Frame(max(start, 0), max(start, 0) + duration, raw, aspect, scalers)
        if empty and near <= 0:
            raise WarmerError("none of its frames can be decoded. Copy it again from its source")


def frames_from(path: Path, time: float) -> Generator[Frame]:
    """The frame that is shown at ``time``, and all that follow."""
    # A file with no index of its key frames lands late, or on nothing that can be decoded.
    for near in (time, time - 3, time - 20, 0):
        with closing(frames(path, near=near)) as stream:
            shown = next(stream, None)
            if shown is None or (shown.start > time + 1e-3 and near > 0):
                continue
            for frame in stream:
                if frame.start > time + 1e-3:
                    yield from chain([shown, frame], stream)
                    return
                shown = frame
            yield shown
            return
