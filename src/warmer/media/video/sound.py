"""A video's sound, as one channel."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from warmer.media.video.container import Clock, approach, opened, origin, packets

_SECONDS = 1
# A smaller jump in the time stamps is rounding, and a larger one a gap in the recording.
_SLACK = 0.1


@dataclass(frozen=True)
class Sound:
    """Samples without a gap."""

    start: float
    samples: NDArray[np.float32]


def sounds(path: Path, rate: int, *, near: float = 0) -> Generator[Sound]:
    """The main sound track, about a second at a time. A silent film gives nothing."""
    held: list[NDArray[np.float32]] = []
    start, count = 0.0, 0
    for time, samples in _resampled(path, rate, near):
        if held and (count >= _SECONDS * rate or abs(start + count / rate - time) > _SLACK):
            yield _joined(start, held)
            held, start, count = [], start + count / rate, 0
        if not held and abs(start - time) > _SLACK / 10:
            start = time
        held.append(samples)
        count += len(samples)
    if held:
        yield _joined(start, held)


def _joined(start: float, held: list[NDArray[np.float32]]) -> Sound:
    return Sound(start, np.nan_to_num(np.concatenate(held)).clip(-1, 1))


def _resampled(path: Path, rate: int, near: float) -> Iterator[tuple[float, NDArray[np.float32]]]:
    with opened(path) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or not stream.codec_context:
            return
        clock, unit = Clock(origin(container)), float(stream.time_base or 0)
        approach(container, stream, near)
        resampler, form = av.AudioResampler(), None
        for packet in chain(packets(container, stream), [None]):
            with suppress(av.FFmpegError):
                for frame in stream.codec_context.decode(packet):
                    stamp = None if frame.pts is None else frame.pts * unit
                    time = clock.time(stamp, frame.samples / frame.sample_rate)
                    # Broadcasts switch between stereo and surround, which a resampler refuses.
                    if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                        resampler = av.AudioResampler("flt", "mono", rate)
                    for block in resampler.resample(frame):
                        yield time, np.asarray(block.to_ndarray()[0], np.float32)
