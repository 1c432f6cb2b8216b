import numpy as np
import pytest
from scipy import ndimage

from warmer.analysis.flow import medians, terms
from warmer.analysis.flow.relaxation import relax
from warmer.analysis.flow.spline import Spline, gradient


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def test_the_spline_and_the_gradient_are_scipys():
    planes = noise(2, 23, 31)
    points = np.random.default_rng(1).uniform(0, 22, (2, 700)).astype(np.float32)
    expected = ndimage.map_coordinates(planes[1], points[::-1], mode="reflect")
    np.testing.assert_allclose(Spline(planes).at(points)[1], expected, atol=1e-4)
    taps = np.array([1, -8, 0, 8, -1]) / 12
    expected = [ndimage.correlate1d(planes, taps, axis, mode="nearest") for axis in (2, 1)]
    np.testing.assert_allclose(gradient(planes), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(2, 2), (5, 6), (6, 7), (7, 3)])
def test_relaxation_solves_the_dense_system(shape):
    x, y = noise(2, *shape)
    stiffness = np.stack([x * x + 0.1, x * y, y * y + 0.1])
    force, links = noise(2, *shape, seed=1), noise(2, *shape, seed=2) ** 2
    links[0, :, -1] = links[1, -1] = 0
    steps = terms.differences(np.eye(x.size, dtype=np.float32).reshape(-1, *shape))
    laplacian = np.einsum("aiyx,ayx,ajyx->ij", steps, links, steps)
    xx, xy, yy = (np.diag(plane.ravel()) for plane in stiffness)
    exact = np.linalg.solve(np.block([[xx + laplacian, xy], [xy, yy + laplacian]]), force.ravel())
    found = relax(np.zeros_like(force), stiffness, force, links, 200)
    np.testing.assert_allclose(found.ravel(), exact, atol=1e-3)


def test_a_slanted_plane_is_as_smooth_as_can_be():
    flow = np.indices((6, 7), np.float32) * 0.3
    ties = np.ones_like(flow)
    ties[0, :, -1] = ties[1, -1] = 0
    links, force = terms.smoothness(flow, terms.differences(flow), ties, 0.5)
    np.testing.assert_allclose(links, 2 * ties, rtol=1e-5)
    stiffness = np.zeros((3, 6, 7), np.float32)
    np.testing.assert_allclose(relax(flow, stiffness, force, links, 5), flow, atol=1e-4)


def test_the_median_is_that_of_the_sorted_squares_diagonal():
    planes = noise(1, 9, 21)
    squares = np.lib.stride_tricks.sliding_window_view(np.pad(planes[0], 2, "edge"), (5, 5))
    diagonal = np.sort(np.sort(squares, 2), 3)[..., range(5), range(4, -1, -1)]
    np.testing.assert_array_equal(medians.median(planes)[0], np.median(diagonal, axis=2))


def test_the_weighted_median_is_numpys():
    flow, guide, visible = noise(2, 15, 17), 4 * noise(1, 15, 17, seed=1), noise(15, 17, seed=2)
    visible, offsets, out = abs(visible).clip(0, 1), medians.neighbours(32, 2), flow.copy()
    slopes, lean = np.zeros((2, 2, 15, 17), np.float32), np.zeros_like(visible)
    medians.weighted_median(flow, slopes, guide, visible, visible > 0, lean, offsets, out)
    for y, x in (0, 0), (7, 8), (14, 3):
        near = (y + offsets[1]).clip(0, 14), (x + offsets[0]).clip(0, 16)
        weights = visible[near] / (1 + (guide[0][near] - guide[0, y, x]) ** 2 / 9) ** 2
        expected = np.quantile(flow[1][near], 0.5, weights=weights, method="inverted_cdf")
        assert out[1, y, x] == pytest.approx(expected, abs=1 / 250)


def test_the_worse_of_two_pixels_that_land_together_is_hidden():
    flow, (mismatch, hidden) = np.zeros((2, 4, 20), np.float32), np.zeros((2, 4, 20), np.float32)
    flow[0, :, :5], mismatch[:, 5:] = 3, 0.5
    terms.mark_hidden(flow, mismatch, hidden)
    assert np.flatnonzero(hidden[2]).tolist() == [5, 6, 7]
