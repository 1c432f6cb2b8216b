"""Seeded batches of clean and noisy patches, from photographs and generated images."""

import numpy as np
import skimage.data
from PIL import Image, ImageDraw
from scipy import fft, ndimage

PATCH = 64
# Those of scikit-image's bundled pictures that are CC0 or in the public domain.
FREE_PICTURES = (
    "astronaut",
    "brick",
    "chelsea",
    "coffee",
    "grass",
    "gravel",
    "immunohistochemistry",
    "rocket",
    "text",
)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32) / np.sqrt([[3], [2], [6]])


class Examples:
    def __init__(self, folder, seed):
        self.random = np.random.default_rng(seed)
        suffixes = Image.registered_extensions()
        photos = [Image.open(p) for p in sorted(folder.iterdir()) if p.suffix.lower() in suffixes]
        photos += [Image.fromarray(getattr(skimage.data, name)()) for name in FREE_PICTURES]
        self.photos = [view for photo in photos for view in self._views(photo.convert("RGB"))]
        self.drawings = [self._leaves() for _ in range(40)]
        self.specimens = [self._specimen() for _ in range(30)]

    def batch(self, size, counted=0):
        """The network's four inputs and the clean patches. ``counted`` have photon noise."""
        examples = [self._example() for _ in range(size - counted)]
        columns = zip(*examples, *(self._counted() for _ in range(counted)), strict=True)
        return [np.stack(column).astype(np.float32)[:, None] for column in columns]

    def _example(self):
        random = self.random
        pool = [self.photos, self.drawings, self.specimens][random.choice(3, p=[0.76, 0.16, 0.08])]
        patch = self._patch(pool)
        low, high = [(15, 40), (3, 15), (40, 90)][random.choice(3, p=[0.7, 0.16, 0.14])]
        patch = patch / np.exp(random.uniform(np.log(low), np.log(high)))

        clean, guide = patch @ LUMA, np.zeros((PATCH, PATCH))
        if random.random() < 0.13:
            # A guide stands for a denoised image: softer than the truth, and not quite clean.
            guide = ndimage.gaussian_filter(patch @ OPPONENT[0], random.uniform(0.3, 0.7))
            guide += ndimage.gaussian_filter(random.normal(0, 0.6, guide.shape), 1.2)
            clean = patch @ OPPONENT[random.integers(1, 3)]
            if random.random() < 0.3:  # The change between neighbouring slices of a volume.
                clean = ndimage.gaussian_filter(np.diff(patch @ LUMA, prepend=0), 0.7)
                clean[:, :4] = clean[:, 4:5]
                clean *= random.uniform(0.2, 1.5)

        variance = np.ones((PATCH, PATCH))
        if random.random() < (0.7 if pool is self.specimens else 0.06):
            level = ndimage.gaussian_filter(patch @ LUMA, 1.0)
            variance = level - level.min() + random.uniform(0.05, 0.5) * level.std() + 1e-3
            variance /= variance.mean()
        noise, spectrum = self._noise()
        clean = clean - clean.mean()
        return clean + np.sqrt(variance) * noise, variance, guide, spectrum, clean

    def _counted(self):
        """A dim fluorescence image. Its noise is skewed, and its variance only estimated."""
        random = self.random
        if random.random() < 0.7:
            light = self._patch(self.specimens) @ LUMA
            grain = ndimage.gaussian_filter(
                random.normal(size=light.shape), random.uniform(0.8, 2.5)
            )
            light = light * np.exp(random.uniform(0, 0.35) * grain / grain.std())
        else:
            light = ndimage.gaussian_filter(
                self._patch(self.photos) @ LUMA, random.uniform(0.6, 1.6)
            )
            light = 100 * (light / 255) ** random.uniform(1, 3)
        photons = (light.clip(0) + 10 ** random.uniform(-0.5, 1)) * 10 ** random.uniform(-1.2, -0.1)
        counts = random.poisson(photons)
        spread, read = random.uniform(0.01, 0.5), random.uniform(0, 0.5)  # Of the detector.
        y = random.gamma(counts / spread, spread) + random.normal(0, read, counts.shape)
        variance = (1 + spread) * ndimage.gaussian_filter(y, 1.5).clip(0) + read**2
        variance = variance.clip(0.02 * variance.mean() + 0.01)
        unit, level = np.sqrt(variance.mean()), photons.mean()
        blank = np.zeros_like(y), np.ones((16, 16))
        return (y - level) / unit, variance / unit**2, *blank, (photons - level) / unit

    def _noise(self):
        """Unit noise, and its spectrum: mostly white, or else blurred as cameras blur it."""
        noise = self.random.standard_normal((PATCH, PATCH), np.float32)
        if self.random.random() > 0.12:
            return noise, np.ones((16, 16))
        width, white = self.random.uniform(0.3, 1.5), 10 ** self.random.uniform(-2.3, -0.3)

        def power(side):
            along = np.exp(-((np.pi * (np.arange(side) + 0.5) / side * width) ** 2))
            both = np.outer(along, along) + white
            return both / both.mean()

        return fft.idctn(noise * np.sqrt(power(PATCH)), norm="ortho"), power(16)

    def _patch(self, pool):
        """The busier of two random patches, half of the time, as most of any error lies in such."""
        patches = []
        for _ in range(self.random.integers(1, 3)):
            image = pool[self.random.integers(len(pool))]
            y, x = (self.random.integers(side - PATCH + 1) for side in image.shape[:2])
            patches.append(image[y : y + PATCH, x : x + PATCH].astype(np.float32))
        patch = max(patches, key=lambda patch: patch[..., 1].std())
        return np.rot90(patch[:: self.random.choice([1, -1])], self.random.integers(4))

    def _views(self, photo):
        yield from [np.asarray(photo)] * 2
        for scale in (0.8, 0.6, 1.0, 0.75):
            view = photo
            if scale in (1.0, 0.75):
                side = int(min(photo.size) / 2**0.5) // 2
                x, y = photo.width // 2, photo.height // 2
                view = photo.rotate(self.random.uniform(5, 85), Image.BICUBIC)
                view = view.crop((x - side, y - side, x + side, y + side))
            view = view.resize([max(PATCH, int(scale * n)) for n in view.size], Image.LANCZOS)
            yield np.asarray(view)

    def _leaves(self):
        """Overlapping discs and polygons of all sizes, some shaded or striped."""
        random, side = self.random, 768
        canvas = Image.new("I", (side, side))
        pen = ImageDraw.Draw(canvas)
        count = int(10 ** random.uniform(1.5, 3))
        for label, radius in enumerate(np.sort(6 + 250 * random.random(count) ** 5)[::-1], 1):
            centre = random.uniform(0, side, 2)
            corners = random.choice([3, 4, 4, 60])
            angles = np.arange(corners) * 2 * np.pi / corners + np.pi / 4
            points = radius * (
                np.cos(angles) + 1j * np.sin(angles) * 10 ** random.uniform(-1.3, 0.2)
            )
            points = points * np.exp(1j * random.uniform(0, np.pi)) + complex(*centre)
            pen.polygon([(p.real, p.imag) for p in points], fill=label)
        labels = np.asarray(canvas)
        y, x = np.indices(labels.shape)

        def each(values):
            return values[labels]

        count += 1
        angle = each(random.uniform(0, np.pi, count))
        along = x * np.cos(angle) + y * np.sin(angle)
        bent = along + 30 * np.sin(x / 90 + angle) * np.cos(y / 70)
        stripes = np.sin(bent * each(random.uniform(0.2, 1.0, count)))
        shade = stripes * each(random.uniform(5, 50, count) * (random.random(count) < 0.25))
        shade += np.sin(along / 60) * each(
            random.uniform(0, 40, count) * (random.random(count) < 0.5)
        )
        colours = random.uniform(20, 235, (count, 1)) + random.normal(0, 25, (count, 3))
        image = each(colours) + shade[..., None]
        softness = random.uniform(0, 1.6)
        image = ndimage.gaussian_filter(image, (softness, softness, 0))
        if random.random() < 0.15:
            return image[::2, ::2].astype(np.float32)
        return image.reshape(side // 2, 2, side // 2, 2, 3).mean((1, 3), dtype=np.float32)

    def _specimen(self):
        """Spots, blobs and fibres on a dark ground, blurred as by a microscope."""
        random, shape = self.random, (256, 256)

        def field(width):
            values = ndimage.gaussian_filter(random.normal(size=shape), width)
            return values / values.std()

        spots = 60 * random.random(shape) * (random.random(shape) < 10 ** random.uniform(-3.5, -2))
        blobs = (field(random.uniform(4, 14)) > random.uniform(0.3, 1.5)) * (1.5 + 0.4 * field(1.5))
        fibres = np.exp(-((field(random.uniform(5, 16, 2)) / 0.1) ** 2)) * (field(15) > 0)
        image = np.tensordot(np.stack([spots, blobs, fibres], -1), random.uniform(0, 80, (3, 3)), 1)
        softness = random.uniform(0.8, 2.5)
        return ndimage.gaussian_filter(image, (softness, softness, 0)).astype(np.float32)
