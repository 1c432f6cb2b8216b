"""Films with known shots, edited from photographs and the sample clips."""

from itertools import pairwise

import av
import numpy as np
from PIL import Image

SIZE, RATE = (320, 180), 25
BIKES = (0, 30, 76, 137, 187, 242, 250)
"""The frames at which the shots of bikes.mp4 start, and its end."""


def write(path, frames, rate=RATE, preset="veryfast"):
    """Encode ``(H, W, 3)`` frames as H.264."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", rate, {"preset": preset})
        for number, pixels in enumerate(frames):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.clip(pixels, 0, 255).astype(np.uint8), "rgb24")
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def real_takes(data):
    """The frames of each long shot in the sample clips."""
    takes = []
    for name, bounds in (("bikes", BIKES[:-1]), ("bigbuckbunny", (0, 132))):
        with av.open(str(data / "video" / f"{name}.mp4")) as clip:
            frames = [f.reformat(*SIZE, "rgb24").to_ndarray() for f in clip.decode(video=0)]
        takes += [frames[start:end] for start, end in pairwise(bounds)]
    return takes


def camera(photo, count, style, rng):
    """A shot of a photograph, by a camera that is still, pans, zooms, shakes or whips about."""
    photo = Image.open(photo).convert("RGB").resize((640, 480))
    t = np.arange(count)[:, None] / RATE
    speed = {"pan": rng.uniform(0.3, 1.5), "whip": rng.uniform(4, 8)}.get(style, 0)
    centre = 0.5 + 0.22 * np.sin(speed * t * [1, 0.6] + rng.uniform(0, 7, 2))
    half = np.full((count, 1), 0.25 if speed else 0.27)
    if style == "zoom":
        centre, half = 0.5 + 0 * centre, np.linspace(*rng.permutation([0.2, 0.49]), count)[:, None]
    if style == "shake":
        centre = 0.5 + rng.normal(0, 0.015, (count, 2))
    boxes = np.hstack([centre - half, centre + half]) * np.tile(photo.size, 2)
    return [np.asarray(photo.resize(SIZE, Image.BILINEAR, tuple(box))) for box in boxes]


def disturbed(frames, rng):
    """The same shot with flashes, or a change of exposure, or something passing close by."""
    frames, kind = list(frames), rng.choice(["flash", "exposure", "passing"])
    at = len(frames) // 2
    if kind == "flash":
        for number in range(at, at + rng.integers(1, 4)):
            frames[number] = frames[number] * rng.uniform(1.5, 3) + rng.uniform(40, 255)
    elif kind == "exposure":
        gain = rng.choice([0.5, 0.7, 1.4])
        frames[at:] = [frame * gain for frame in frames[at:]]
    else:
        colour = rng.uniform(0, 255, 3)
        for step in range(12):
            frames[at + step - 6] = frame = frames[at + step - 6].copy()
            frame[20:, max(45 * step - 200, 0) : 45 * step] = colour
    return frames


def film(photos, takes, shots, rng):
    """Frames, and each join as ``(kind, first frame, last frame)``."""
    frames, joins = [], []
    unused = list(rng.permutation(len(takes)))
    for photo in rng.choice(photos, shots, replace=False):
        count = rng.integers(75, 125)
        if unused and rng.random() < 0.3:
            take = takes[unused.pop()]
            shot = ((take + take[::-1]) * 3)[:count]
        else:
            shot = camera(photo, count, rng.choice(["still", "pan", "zoom", "shake", "whip"]), rng)
        shot = disturbed(shot, rng) if rng.random() < 0.4 else shot
        kind = rng.choice(["cut", "cut", "fade", "dissolve"]) if frames else None
        length = rng.integers(8, 30) if kind in ("fade", "dissolve") else 0
        start, plain = len(frames) - length, rng.choice([0, 0, 255])
        for step, share in enumerate(np.linspace(0, 1, length + 2)[1:-1]):
            old, new = np.clip(frames[start + step], 0, 255), shot[step]
            if kind == "dissolve":
                frames[start + step] = (1 - share) * old + share * new
            else:
                shown = max(abs(2.2 * share - 1.1) - 0.1, 0)
                frames[start + step] = shown * (old if share < 0.5 else new) + (1 - shown) * plain
        if kind:
            joins.append((str(kind), start, start + length))
        frames += shot[length:]
    return frames, joins
