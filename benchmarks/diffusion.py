"""One AOS step with its diffusivity, against one explicit step of medpy."""

from functools import partial

import numpy as np
from common import print_table, race
from medpy.filter.smoothing import anisotropic_diffusion

import warmer

STEPS = 10

rows = []
for shape in (1024, 1024), (128, 128, 128):
    data = np.random.default_rng(0).normal(100, 25, shape).astype(np.float32)
    ours = partial(warmer.diffuse, data, contrast=10, tau=2, steps=STEPS)
    peer, plain, presmoothed = race(
        partial(anisotropic_diffusion, data, niter=STEPS), ours, partial(ours, presmooth=1)
    )
    cells = [f"{1e3 * time / STEPS:.1f} ms ({time / peer:.2f} ×)" for time in (plain, presmoothed)]
    rows.append([" × ".join(map(str, shape)), f"{1e3 * peer / STEPS:.1f} ms", *cells])
print_table(["float32 grid", "medpy", "warmer", "with `presmooth=1`"], rows)
