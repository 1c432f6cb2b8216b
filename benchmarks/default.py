"""The default denoiser, blind: against peers, on real noise, and against each single method."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from common import peak_memory, print_table, race, run_tables
from scipy import ndimage
from signals import camera_pairs, confocal, flat_shapes, mse, noisy, psnr, ridges, set12, stack
from skimage.restoration import denoise_nl_means, estimate_sigma

import warmer
from warmer.analysis.files import denoise_file
from warmer.diffusion.aos import Grid, last
from warmer.diffusion.coherence import Coherence

METHODS = ("auto", "learned", "diffusion")


def nlm(image):
    sigma = estimate_sigma(image)
    return denoise_nl_means(image, h=0.6 * sigma, sigma=sigma, patch_size=5, patch_distance=6)


def scores(pairs, fit):
    return np.array([psnr(fit(image), clean) for image, clean in pairs])


def photographs(data):
    fits = {"non-local means": nlm} | {f"`{m}`": partial(warmer.denoise, method=m) for m in METHODS}
    sets = [[(noisy(x, s, seed), x) for seed, x in enumerate(set12(data))] for s in (10, 25, 50)]
    rows = [[name, *(f"{scores(p, fit).mean():.2f}" for p in sets)] for name, fit in fits.items()]
    print_table(["Set12, PSNR in dB", "σ = 10", "σ = 25", "σ = 50"], rows)


def speed(data):
    images = [noisy(clean, 25, seed) for seed, clean in enumerate(set12(data))]
    peer, ours = race(*(lambda f=f: list(map(f, images)) for f in (nlm, warmer.denoise)), repeats=3)
    row = [f"{peer:.2f} s", f"{ours:.2f} s", f"{ours / peer:.2f} ×"]
    print_table(["Set12, non-local means", "`auto`", "ratio"], [row])


def real_noise(data):
    microscope, camera = confocal(data).values(), camera_pairs(data)
    rows = []
    for method in METHODS:
        fit = partial(warmer.denoise, method=method)
        gains = scores(camera, fit) - scores(camera, np.asarray)
        clean = np.median(scores([(image, image) for image in set12(data)], fit))
        cells = (f"{v:.2f}" for v in (scores(microscope, fit).mean(), gains.mean(), gains.min()))
        rows.append([f"`{method}`", *cells, f"{clean:.1f}" if clean < 100 else "unchanged"])
    header = ["dB", "confocal", "camera, mean gain", "least gain", "clean Set12, median"]
    print_table(header, rows)


def volume(_):
    clean, recorded = stack()
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.ome.tif"), Path(folder, "out.ome.tif")
        sizes = {"PhysicalSizeZ": 0.3, "PhysicalSizeY": 0.1, "PhysicalSizeX": 0.1}
        tifffile.imwrite(source, recorded, metadata={"axes": "ZCYX"} | sizes)
        results = {}
        options = {f"`{method}`": {"method": method} for method in METHODS}
        for name, option in (
            options | {"`learned`, slice by slice": {"method": "learned", "axes": "TCYX"}}
        ).items():
            denoise_file(source, target, **option)
            results[name] = tifffile.imread(target)
    widths = [(z, 0, r, r) for z in (0.3, 0.5, 0.7) for r in (0.9, 1.1, 1.3, 1.6)]
    blurs = (ndimage.gaussian_filter(recorded.astype(float), width) for width in widths)
    results["3-D Gaussian blur, tuned against the truth"] = min(
        blurs, key=partial(mse, clean=clean)
    )
    rows = []
    for name, result in results.items():
        drift = np.abs(result.mean(axis=(0, 2, 3)) / clean.mean(axis=(0, 2, 3)) - 1).max()
        rows.append([name, f"{10 * np.log10(120**2 / mse(result, clean)):.2f}", f"{drift:.3%}"])
    print_table(["16-bit stack", "PSNR in dB, peak 120", "worst channel's mean is off by"], rows)


def patterns(_):
    rings, broken = ridges()
    cases = [(noisy(flat_shapes(), 0.2, 0), flat_shapes()), (noisy(broken, 0.7, 0), rings)]
    rows = [
        [f"`{method}`", *(f"{mse(warmer.denoise(y, method=method), x):.5f}" for y, x in cases)]
        for method in (*METHODS, "warp", "coherence")
    ]
    print_table(["Mean squared error", "flat shapes", "ridges, against the unbroken rings"], rows)


def coherence_speed(_):
    import diplib

    # DIPlib does not state its step, so read it off a faint wave's decay along straight ridges.
    wave = np.cos(np.arange(128) * np.pi / 8)
    probe = (100 * np.sin(np.arange(128) * 2 * np.pi / 9) + wave[:, None] / 2).astype(np.float32)
    after = np.asarray(diplib.CoherenceEnhancingDiffusion(probe, 1, 3, 1))
    before, after = (image[32:96, 28:100].mean(axis=1) @ wave[32:96] for image in (probe, after))
    step = np.log(before / after) / (np.pi / 8) ** 2

    image = noisy(ridges()[1], 0.7, 0).astype(np.float32)
    (run,) = warmer.denoise(image, method="coherence").settings.channels[0].passes
    fields, duration = image[None, None] / np.float32(0.7), sum(run.taus)
    peer, ours, blind = race(
        partial(diplib.CoherenceEnhancingDiffusion, image, 1, run.flow.scale, 20),
        lambda: last(Coherence.run(run.flow, fields, Grid((1.0, 1.0)), run.taus), fields),
        partial(warmer.denoise, image, method="coherence"),
    )
    unit = peer / (20 * step)
    times = {"DIPlib": unit, "warmer": ours / duration, "warmer, with its tuning": blind / duration}
    rows = [[name, f"{1e3 * time:.2f} ms", f"{unit / time:.1f} ×"] for name, time in times.items()]
    print_table(["Ridges", "per unit of diffusion time", "faster than DIPlib"], rows)


def memory(data):
    peak = peak_memory(
        "import numpy as np, PIL.Image, warmer\n"
        f"photo = np.asarray(PIL.Image.open({str(min((data / 'kodak24').glob('*.*')))!r}), float)\n"
        "photo = (photo + np.random.default_rng(0).normal(0, 10, photo.shape)).clip(0, 255)\n"
        "warmer.denoise(np.tile(photo.astype('u1'), (8, 12, 1)))"
    )
    print_table(["24 megapixels, colour"], [[f"peak memory {peak / 1e9:.2f} GB"]])


if __name__ == "__main__":
    run_tables(__doc__, [photographs, speed, real_noise, volume, patterns, coherence_speed, memory])
