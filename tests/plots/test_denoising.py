import numpy as np
import pytest
from samples import blobs, noisy, steps

import warmer


def titles(result):
    figure = warmer.plot(result)
    figure.draw_without_rendering()
    return " ".join(panel.get_title() for panel in figure.axes)


def test_error_bars_and_deformations_appear_when_there_are_some():
    image = noisy(blobs((40, 48)), 10)
    plain = warmer.denoise(image, method="diffusion")
    assert "Error bar" not in titles(plain)
    plain.std()
    assert "Error bar" in titles(plain)
    assert "Deformed grid" in titles(warmer.denoise(image, method="warp"))
    assert "Deformation" in titles(warmer.denoise(noisy(steps(100), 0.3), method="warp"))


@pytest.mark.parametrize(
    "data",
    [np.full((9, 9), np.nan), np.ones(3), noisy(blobs((6, 20, 20)), 9), noisy(blobs((1, 90)), 9)],
)
def test_any_data_can_be_drawn(data):
    assert "Removed" in titles(warmer.denoise(data))


def test_gaussian_processes():
    y = noisy(steps(100), 0.3)
    assert "Laplacian" in titles(warmer.regress(y))
    assert "Covariance" in titles(warmer.DiffusionGP(y, noise=0.3, contrast=0.1))
    assert "weights" in titles(warmer.DiffusionGP(blobs((20, 20)), noise=1, contrast=5))
    with pytest.raises(warmer.WarmerError, match="Cannot plot a ndarray"):
        warmer.plot(y)
