"""Scenes with things pasted into them, so that where each thing lies is known."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

SCENE = 320, 240


def collages(data, *, things=30, copies=10, seed=0):
    """Yield ``(picture, thing, box)``. Each copy has its own scene, place, size, tilt and light.

    A thing is the middle of a `caltech` photo, cut out as an oval, and a scene is another photo.
    """
    random = np.random.default_rng(seed)
    photos = random.permutation(sorted((data / "caltech").glob("*/*.jpg")))
    scenes = iter(photos[things:])
    for thing, file in enumerate(photos[:things]):
        cut = Image.open(file).convert("RGB")
        oval = Image.new("L", cut.size)
        ImageDraw.Draw(oval).ellipse(np.outer([0.1, 0.9], cut.size).ravel().tolist(), 255)
        for _ in range(copies):
            copy = ImageEnhance.Brightness(cut).enhance(random.uniform(0.85, 1.15))
            copy.putalpha(oval)
            copy = copy.rotate(random.uniform(-10, 10), Image.Resampling.BILINEAR)
            copy = copy.crop(copy.getbbox())
            copy.thumbnail([random.integers(50, 130)] * 2)
            scene = Image.open(next(scenes)).convert("RGB").resize(SCENE)
            left, top = random.integers(np.subtract(SCENE, copy.size)).tolist()
            scene.paste(copy, (left, top), copy)
            yield scene, thing, (left, top, left + copy.width, top + copy.height)
