import numpy as np
from scipy import linalg

from warmer.diffusion.aos import Grid
from warmer.diffusion.coherence import Coherence


def test_a_cycle_follows_the_dense_flow_and_is_stable_however_long():
    y, x = np.indices((9, 12))
    fields = (3 * np.sin(0.5 * y + 0.3 * x) + np.cos(0.2 * x * y))[None, None]
    flow, grid = Coherence(2.0), Grid((1.0, 1.0))
    yy, xy, xx, damping = flow._tensor(fields, grid)[0, 0].reshape(4, -1, 1)
    basis = np.eye(108).reshape(9, 12, 108)
    a, b, c, d = (basis[i : 8 + i, j : 11 + j].reshape(-1, 108) for i in (0, 1) for j in (0, 1))
    dy, dx, twist = (c + d - a - b) / 2, (b + d - a - c) / 2, a - b - c + d
    energy = dy.T @ (yy * dy + xy * dx) + dx.T @ (xy * dy + xx * dx) + twist.T @ (damping * twist)

    (short,) = flow.run(fields, grid, [0.01])
    np.testing.assert_allclose(
        short.ravel(), linalg.expm(-0.01 * energy) @ fields.ravel(), atol=5e-4
    )
    # A cycle of four sweeps is a box filter of the operator's waves, and covers this time.
    (cycle,) = flow.run(fields, grid, [3.0])
    expected = fields.ravel()
    for size in 0.45 / (2 * np.cos(np.pi * (2 * np.arange(4) + 1) / 18) ** 2):
        expected = expected - size * energy @ expected
    np.testing.assert_allclose(cycle.ravel(), expected, atol=1e-10)
    (long,) = flow.run(fields.astype(np.float32), grid, [1e4])
    assert abs(long.mean() - fields.mean()) < 1e-3
    assert long.std() < fields.std()
