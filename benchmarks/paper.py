"""Table I and Figures 1 to 3 of Girdziušas and Laaksonen (2005), on our own step signals."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from common import print_table, race
from matplotlib.figure import Figure
from signals import STEP_NOISE, blocks, mse, noisy, steps

import warmer
from warmer.plots.diffusion_gp import draw_signal

TAUS = 0.2 * 1.3 ** np.arange(26)
NONLINEAR = {"contrast": 0.25 * STEP_NOISE, "presmooth": 1.0}
LINEAR = {"diffusivity": "linear"}


def scale_space(y, settings, noise=STEP_NOISE):
    return [
        warmer.DiffusionGP(y, noise=noise, tau=TAUS[:m], **settings)
        for m in range(1, len(TAUS) + 1)
    ]


def most_probable(processes):
    return max(processes, key=warmer.DiffusionGP.log_evidence)


def linear_diffusion(y):
    return most_probable(scale_space(y, LINEAR, warmer.regress(y).noise)).mean


def table(seeds):
    kernels = ("gaussian", "neural", "brownian", "step", "laplacian")
    methods = {f"GP, `{kernel}`": partial(warmer.regress, kernel=kernel) for kernel in kernels} | {
        "linear diffusion, by the evidence": linear_diffusion,
        "nonlinear diffusion, by the evidence": partial(warmer.denoise, criterion="evidence"),
        "nonlinear diffusion, by SURE": partial(warmer.denoise, method="diffusion"),
    }
    rows = [[name] for name in methods]
    for n in 260, 1000:
        cases = [
            (f(n), noisy(f(n), STEP_NOISE, seed)) for f in (steps, blocks) for seed in range(seeds)
        ]
        times = race(*(partial(fit, cases[0][1]) for fit in methods.values()), repeats=3)
        for row, fit, time in zip(rows, methods.values(), times, strict=True):
            row += [f"{np.mean([mse(fit(y), clean) for clean, y in cases]):.4f}", f"{time:.3f}"]
    print_table(["", "error, n = 260", "seconds", "error, n = 1000", "seconds"], rows)


def kernels_figure(y):
    figure = Figure((12, 6), layout="constrained")
    for row, (name, settings) in zip(
        figure.subplots(2, 3), {"linear": LINEAR, "nonlinear": NONLINEAR}.items(), strict=True
    ):
        draw_signal(row, most_probable(scale_space(y, settings)))
        row[0].set_ylabel(f"{name} diffusion")
    return figure


def times_figure(y, clean):
    figure = Figure((12, 5), layout="constrained")
    processes = scale_space(y, NONLINEAR)
    for panel, m in zip(
        figure.subplots(2, 3, sharex=True, sharey=True).flat, (2, 7, 12, 16, 21, 26), strict=True
    ):
        gp = processes[m - 1]
        panel.plot(y, ".", color="0.7", ms=2)
        panel.plot(clean, "k:", gp.mean, "C0", linewidth=1)
        panel.set_title(
            f"m = {m}: error {mse(gp.mean, clean):.3f}, log-evidence {gp.log_evidence():.0f}",
            size=10,
        )
    return figure


def stopping_figure(y, clean):
    figure = Figure((12, 6), layout="constrained")
    *curves, last = figure.subplots(2, 2).flat
    for variance in 0.1, 0.25, 0.44, 1.0:
        data = noisy(clean, variance**0.5, 0)
        processes = scale_space(data, NONLINEAR | {"contrast": 0.25 * variance**0.5}, variance**0.5)
        scores = [
            [mse(gp.mean, clean) for gp in processes],
            [-gp.log_evidence() for gp in processes],
            [abs(np.corrcoef(data - gp.mean, gp.mean)[0, 1]) for gp in processes],
        ]
        for panel, score in zip(curves, scores, strict=True):
            panel.semilogy(
                range(1, len(TAUS) + 1),
                score,
                marker="o",
                markevery=[np.argmin(score)],
                label=f"θ₀ = {variance}",
            )
    for panel, title in zip(
        curves, ("Mean squared error", "Negative log-evidence", "Correlation"), strict=True
    ):
        panel.set(title=title, xlabel="steps")
    curves[0].legend()
    last.plot(clean, "k:", label="truth")
    last.plot(warmer.regress(y).values, linewidth=1, label="Laplacian GP")
    last.plot(linear_diffusion(y), linewidth=1, label="linear diffusion")
    last.plot(
        warmer.denoise(y, criterion="evidence").values, linewidth=1.5, label="nonlinear diffusion"
    )
    last.set_title("Each chosen by its evidence")
    last.legend(fontsize=8)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs/images")
    parser.add_argument("--seeds", type=int, default=16, help="for the table; 0 leaves it out")
    options = parser.parse_args()
    clean = steps(260)
    y = noisy(clean, STEP_NOISE, 0)
    options.into.mkdir(exist_ok=True)
    figures = kernels_figure(y), times_figure(y, clean), stopping_figure(y, clean)
    for number, figure in enumerate(figures, 1):
        figure.savefig(options.into / f"paper-figure-{number}.png", dpi=80)
    if options.seeds:
        table(options.seeds)
