"""Small videos with known contents."""

from fractions import Fraction

import av
import numpy as np
from scipy import ndimage


def scene(seed, shape=(96, 128)):
    """A smooth, colourful picture that wraps around."""
    noise = np.random.default_rng(seed).normal(size=(*shape, 3))
    smooth = ndimage.gaussian_filter(noise, (5, 5, 0.7), mode="wrap")
    return np.clip(120 + 45 * smooth / smooth.std(), 0, 255)


def pan(seed, count, step=(0, 1)):
    """Frames of a scene that moves by ``(dy, dx)`` from each to the next."""
    picture = scene(seed)
    return [np.roll(picture, np.multiply(step, number), (0, 1)) for number in range(count)]


def tone(pitch, seconds):
    return 0.3 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * 16_000)) / 16_000)


def write(path, frames, *, times=None, sound=None, codec="libx264", prepare=None, **options):
    """Encode frames, by default 25 a second, with sound at 16 kHz from the first of them on."""
    times = np.arange(len(frames)) / 25 if times is None else times
    with av.open(str(path), "w", **options) as output:
        stream = output.add_stream(codec, 25, {"g": "12"}, bit_rate=600_000)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.thread_count = 1
        if codec == "libx264":
            stream.codec_context.time_base = Fraction(1, 1000)
        track = None if sound is None else output.add_stream("aac", 16_000, layout="mono")
        extra = prepare(output, stream) if prepare else None
        for time, pixels in zip(times, frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.clip(pixels, 0, 255).astype(np.uint8), "rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if track:
            block = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "flt", "mono")
            block.sample_rate, block.time_base = 16_000, Fraction(1, 16_000)
            block.pts = round(times[0] * 16_000)
            output.mux([*track.encode(block), *track.encode(None)])
        output.mux(extra or [])
    return path
