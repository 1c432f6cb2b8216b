"""Run as a module, this compiles the kernels that a first denoising will need last."""

import gc

import numpy as np

from warmer.analysis.blending import Blend
from warmer.analysis.noise import Noise
from warmer.analysis.twins import Twins
from warmer.diffusion.aos import Grid, step
from warmer.diffusion.coherence import Coherence
from warmer.gp.brownian import fit_lines


def rehearse() -> None:
    """Call each of them on a few samples, in the order in which tuning comes to them."""
    fields, grid = np.ones((1, 1, 8, 8), np.float32), Grid((1.0, 1.0))
    step(fields, lambda _: fields[0], grid, 1.0)
    fit_lines(fields, fields[0], 0)
    next(Coherence().run(fields, grid, [1.0]))
    twins = Twins.of(fields, grid, Noise.apart([1.0]))
    Blend(twins, 3.0).add(twins.fields)


if __name__ == "__main__":
    gc.disable()  # It would take a tenth of this short life.
    rehearse()
