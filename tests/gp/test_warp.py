import numpy as np
import pytest
from samples import blobs, noisy, steps
from scipy import stats

from warmer.diffusion.aos import Grid
from warmer.gp import lame
from warmer.gp.brownian import fit_lines
from warmer.gp.warp import FluidWarp, Warp, _least_jacobian, _positions


@pytest.mark.parametrize("axis", [0, 1])
def test_the_likelihood_and_its_gradient_agree_with_dense_algebra(axis):
    random = np.random.default_rng(0)
    fields, variances = random.normal(size=(2, 3, 6, 7)), random.exponential(size=(2, 6, 7))

    def likelihood(variances):
        total = 0
        for lines, gaps in zip(
            np.moveaxis(fields[1], (0, axis + 1), (1, 2)),
            np.moveaxis(variances[1], axis, 1),
            strict=True,
        ):
            difference = np.diff(np.eye(len(gaps)), axis=0)
            model = stats.multivariate_normal(cov=np.diag(gaps[:-1]) + difference @ difference.T)
            total += model.logpdf(np.diff(lines)).mean() + (len(gaps) - 1) * np.log(2 * np.pi) / 2
        return total

    fit = fit_lines(fields, variances, axis, likelihood=True)
    assert fit.log_likelihood[1] == pytest.approx(likelihood(variances))
    nudged = variances.copy()
    nudged[1, 2, 3] += 1e-6
    slope = (likelihood(nudged) - likelihood(variances)) / 1e-6
    assert (fit.seen - fit.expected)[1, 2, 3] / 2 == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize("ratio", [-1.5, 0, 10])
def test_the_fluid_answers_a_wave_as_the_lame_equation_says(ratio):
    y, x = np.meshgrid(np.arange(41) * np.pi / 40, np.arange(61) * np.pi / 60, indexing="ij")
    ky, kx = 2 * np.pi / 40, 3 * np.pi / 60
    waves = np.stack([np.sin(2 * y) * np.cos(3 * x), np.cos(2 * y) * np.sin(3 * x)])[:, None]
    for amplitudes, stiffness in ([ky, kx], ratio + 2), ([kx, -ky], 1):  # Squeezing, and shear.
        flow = waves * np.reshape(amplitudes, (2, 1, 1, 1))
        force = stiffness * (kx**2 + ky**2) * flow
        force[:, :, [0, -1]] /= 2  # A wall's node has half a cell.
        force[:, :, :, [0, -1]] /= 2
        np.testing.assert_allclose(lame.velocity(force, ratio), flow, atol=1e-3)


@pytest.mark.parametrize("flow", [Warp(), FluidWarp()])
def test_gaps_open_at_the_jumps(flow):
    y = noisy(4 * steps(200), 1)[None, None]
    stretch = flow.stretch(y, Grid((1.0,)), [5])[0, 0]
    assert sorted(np.argsort(stretch[:-1])[-4:]) == [39, 79, 119, 159]


@pytest.mark.parametrize("shape", [(30, 36), (10, 12, 14)])
def test_the_fluid_never_folds_or_leaves_its_box(shape):
    y = noisy(blobs(shape) / 15, 1)[None, None]
    positions = _positions(FluidWarp(-1).stretch(y, Grid((1.0,) * len(shape)), [6]))
    assert 0 < _least_jacobian(positions)[0] < 0.5
    for axis, length in enumerate(shape):
        np.testing.assert_allclose(positions[axis, 0].take(-1, axis), length - 1, atol=1e-6)
