"""Blind denoising: quality and time against peers, and how time and memory grow with size."""

from functools import partial

import numpy as np
from common import peak_memory, print_table, race, run_tables
from scipy import ndimage
from signals import confocal, noisy, psnr, set12
from skimage.restoration import calibrate_denoiser, denoise_tv_chambolle

import warmer

diffusion = partial(warmer.denoise, method="diffusion")


def tuned_tv(image):
    weights = {"weight": np.geomspace(0.02, 0.3, 10)}
    _, (tried, losses) = calibrate_denoiser(
        image / 255, denoise_tv_chambolle, weights, extra_output=True
    )
    return 255 * denoise_tv_chambolle(image / 255, **tried[np.argmin(losses)])


def photographs(data):
    clean = set12(data)
    images = [noisy(image, 25, seed) for seed, image in enumerate(clean)]
    methods = {"tuned TV": tuned_tv, '`method="diffusion"`': diffusion}
    results = {}

    def run(name):
        results[name] = [methods[name](image) for image in images]

    times = race(*(partial(run, name) for name in methods), repeats=3)
    rows = [
        [
            name,
            f"{np.mean(list(map(psnr, results[name], clean, strict=True))):.2f} dB",
            f"{time:.2f} s",
            f"{time / times[0]:.3f} ×",
        ]
        for name, time in zip(methods, times, strict=True)
    ]
    print_table(["Set12, σ = 25", "PSNR", "time", "against tuned TV"], rows)


def microscopy(data):
    def best_blur(image, clean):
        blurs = (ndimage.gaussian_filter(image.astype(float), s) for s in np.arange(0.5, 3, 0.05))
        return max(psnr(blurred, clean) for blurred in blurs)

    pairs = confocal(data)
    scores = {
        "input": [psnr(*pair) for pair in pairs.values()],
        "Gaussian blur, tuned against the truth": [best_blur(*pair) for pair in pairs.values()],
        '`method="diffusion"`': [psnr(diffusion(image), clean) for image, clean in pairs.values()],
    }
    rows = [[name, *(f"{v:.2f}" for v in (*row, np.mean(row)))] for name, row in scores.items()]
    print_table(["Confocal, PSNR in dB", *pairs, "mean"], rows)


def size(data):
    photo = set12(data)[8]
    small, large = (noisy(np.tile(photo, (n, n)), 25, 0).astype(np.float32) for n in (2, 8))
    times = race(partial(diffusion, small), partial(diffusion, large), repeats=3)
    peak = peak_memory(
        "import numpy as np, warmer\n"
        "image = np.random.default_rng(0).standard_normal((4096, 4096), np.float32)\n"
        "image += 3 * np.sign(np.sin(np.arange(4096) / 9))\n"
        "warmer.denoise(image, method='diffusion')"
    )
    rows = [
        ["time per pixel at 1024²", f"{1e9 * times[0] / small.size:.0f} ns"],
        ["at 4096², over that", f"{times[1] / times[0] / 16:.2f} ×"],
        [
            "peak memory of the whole process at 4096², over the input",
            f"{peak / large.nbytes:.1f} ×",
        ],
    ]
    print_table(['`method="diffusion"`, float32', ""], rows)


if __name__ == "__main__":
    run_tables(__doc__, [photographs, microscopy, size])
