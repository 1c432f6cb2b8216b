"""The Gaussian-process view: the evidence, each method and criterion, and the error bars."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import celerite2
import numpy as np
from common import peak_memory, print_table, race, run_tables
from scipy import ndimage
from signals import STEP_NOISE, blocks, flat_shapes, mse, noisy, set12, sine, steps
from skimage.restoration import denoise_tv_chambolle

import warmer

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import dense

SEEDS = range(16)
DIFFUSION = {"noise": STEP_NOISE, "contrast": 0.1, "tau": 1.3 ** np.arange(16)}


def dense_log_determinant(y, taus, **settings):
    smoother = dense.smoother(y[None], taus, spacing=[1] * y.ndim, **settings)
    return np.linalg.slogdet(np.eye(y.size) - smoother + 1 / y.size)[1]


def exactness(data):
    signal, photo = noisy(steps(260), STEP_NOISE, 0), noisy(set12(data)[0][40:88, 90:138], 25, 0)
    cases = [
        (signal, 1.3 ** np.arange(16), {"contrast": 0.1}),
        (signal, [3, 3], {"contrast": 0.5, "sharpness": 8}),
        (photo, [1, 2, 4, 8], {"contrast": 5, "presmooth": 0.7}),
        (photo, [0.5, 1], {"contrast": 8, "sharpness": 4}),
        (photo, [10, 20, 40], {"contrast": 100}),
    ]
    rows = []
    for y, taus, settings in cases:
        ours = warmer.DiffusionGP(y, noise=1, tau=taus, **settings).log_determinant()
        exact = dense_log_determinant(y, taus, **settings)
        name = ", ".join(f"{key} {value}" for key, value in settings.items())
        shape = " × ".join(map(str, y.shape))
        errors = (f"{abs(error / exact):.1e}" for error in (ours - exact, ours.error))
        rows.append([f"{shape}, {len(taus)} steps, {name}", f"{exact:.1f}", *errors])
    print_table(["ln pdet(I − A)", "dense", "relative error", "stated standard error"], rows)


def speed(data):
    small, large = (noisy(steps(n), STEP_NOISE, 0) for n in (10**5, 10**6))

    def celerite():
        process = celerite2.GaussianProcess(celerite2.terms.RealTerm(a=1, c=0.01))
        process.compute(np.arange(1e6), diag=0.44)
        return process.log_likelihood(large)

    def evidence(y):
        return warmer.DiffusionGP(y, **DIFFUSION).log_evidence()

    runners = celerite, partial(evidence, large), partial(evidence, small)
    peer, ours, smaller, blind = race(*runners, partial(warmer.denoise, large), repeats=3)
    peak = peak_memory(
        "import numpy as np, warmer\n"
        "y = np.random.default_rng(0).normal(size=10**6)\n"
        "warmer.DiffusionGP(y, noise=1, contrast=0.1, tau=2, steps=16).log_evidence()"
    )
    rows = [
        ["one celerite2 likelihood", f"{peer:.3f} s", "1 ×"],
        ["diffusion of 16 steps and its evidence", f"{ours:.2f} s", f"{ours / peer:.0f} ×"],
        ["the same, over its time at 10⁵", "", f"{ours / smaller:.1f} ×"],
        ["its peak memory", f"{peak / 1e9:.2f} GB", ""],
        ["blind `denoise`", f"{blind:.2f} s", f"{blind / peer:.0f} ×"],
    ]
    print_table(["10⁶ points", "", "ratio"], rows)


def large_image(data):
    image = noisy(np.tile(set12(data)[8], (2, 2)), 25, 0)
    gp = warmer.DiffusionGP(image, noise=25, contrast=5, presmooth=0.7, tau=[0.5, 1, 2, 4])
    evidence = gp.log_evidence()
    print_table(
        ["1024², 4 steps", "standard error"], [[f"{evidence:.0f}", f"{evidence.error:.0f}"]]
    )


def undeformed(y):
    """The first step of a warp, which is regression with no deformation."""
    settings = warmer.denoise(y, method="warp").settings
    (channel,) = settings.channels
    first = replace(channel.passes[0], taus=(0.0,), window=0.0)
    return warmer.denoise(
        y, settings=replace(settings, channels=(replace(channel, passes=(first,)),))
    )


METHODS = {
    "default": warmer.denoise,
    **{
        f'`method="{m}"`': partial(warmer.denoise, method=m)
        for m in ("diffusion", "warp", "fluid-warp")
    },
    "no deformation": undeformed,
}


def signals(_):
    methods = METHODS | {
        f'diffusion, `criterion="{c}"`': partial(warmer.denoise, method="diffusion", criterion=c)
        for c in ("evidence", "cv", "decorrelation")
    }
    groups = [[steps(260), blocks(260)], [steps(1000), blocks(1000)], [sine(1000)]]

    def errors(fit):
        return [
            np.array(
                [np.mean([mse(fit(noisy(x, STEP_NOISE, s)), x) for s in SEEDS]) for x in group]
            )
            for group in groups
        ]

    laplacian = errors(warmer.regress)
    rows = [
        [name, *(f"{np.mean(a / b):.2f}" for a, b in zip(errors(fit), laplacian, strict=True))]
        for name, fit in methods.items()
    ]
    print_table(
        ["Error over the Laplacian GP's", "steps, n = 260", "steps, n = 1000", "sine"], rows
    )


def shapes(_):
    clean = flat_shapes()
    images = [noisy(clean, 0.2, seed) for seed in range(4)]
    converged = partial(denoise_tv_chambolle, eps=1e-5, max_num_iter=500)
    weights = np.geomspace(0.1, 0.6, 9)
    tv = np.mean([min(mse(converged(y, weight=w), clean) for w in weights) for y in images])
    rows = [
        [name, f"{np.mean([mse(fit(y), clean) for y in images]) / tv:.2f}"]
        for name, fit in METHODS.items()
    ]
    print_table(["Flat shapes", "error over that of TV, tuned against the truth"], rows)


def coverage(data):
    def inside(clean, sigma, seed):
        low, high = warmer.denoise(noisy(clean, sigma, seed)).interval(0.9)
        return (low <= clean) & (clean <= high)

    rows = []
    for n in 260, 1000:
        cleans = [signal(n) for signal in (steps, blocks) for _ in SEEDS]
        covered = np.array([inside(x, STEP_NOISE, seed) for seed, x in enumerate(cleans)])
        jumps = np.abs(np.diff(cleans, prepend=0)) > 0.5
        near = ndimage.maximum_filter1d(jumps, 6, origin=-1)
        rows.append(
            [f"step signals, n = {n}", f"{covered.mean():.1%}", f"{covered[near].mean():.1%}"]
        )
    photos = [inside(clean, 25, seed).mean() for seed, clean in enumerate(set12(data))]
    rows.append(["Set12, σ = 25", f"{np.mean(photos):.1%}", ""])
    print_table(["Inside `interval(0.9)`", "all samples", "within three of a jump"], rows)


if __name__ == "__main__":
    run_tables(__doc__, [exactness, speed, large_image, signals, shapes, coverage])
