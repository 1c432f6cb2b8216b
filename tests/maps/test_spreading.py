import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import convolve2d

from warmer.maps.level import Level
from warmer.maps.spreading import diffuse, low_pass


def level_of(codebook):
    return Level(codebook.astype("f4"), np.zeros(0, "i4"), np.zeros(codebook.shape[:2], "i4"))


def test_low_pass_is_a_convolution_with_a_triangle():
    impulses = np.random.default_rng(0).normal(size=(16, 16))
    triangle = np.array([1, 2, 3, 2, 1]) / 3
    expected = convolve2d(impulses, np.outer(triangle, triangle), "same")
    result = low_pass(level_of(np.zeros((16, 16, 1))), impulses.ravel())
    np.testing.assert_allclose(result, expected.ravel(), atol=1e-12)


def test_diffusion_agrees_with_dense_algebra():
    random = np.random.default_rng(1)
    level, impulses = level_of(random.normal(size=(4, 4, 3))), random.normal(size=16)
    models = level.codebook.reshape(16, 3)
    links = [(i, i + 4) for i in range(12)] + [(i, i + 1) for i in range(16) if i % 4 < 3]
    gaps = np.array([np.linalg.norm(models[i] - models[j]) for i, j in links])
    matrix = np.eye(16)
    for (i, j), gap in zip(links, gaps / gaps.mean(), strict=True):
        matrix[[i, j, i, j], [i, j, j, i]] += np.array([1, 1, -1, -1]) / (1 + gap**2) / 4
    np.testing.assert_allclose(
        diffuse(level, impulses), 4 * np.linalg.solve(matrix, impulses), 1e-5
    )


def test_diffusion_stops_at_a_cluster_border_and_keeps_the_total():
    codebook = np.indices((16, 16)).transpose(1, 2, 0).astype(float)
    codebook[:, 8:] += 50
    impulses = np.zeros((16, 16))
    impulses[8, 7] = 1
    level = level_of(codebook)
    field = diffuse(level, impulses.ravel()).reshape(16, 16)
    assert field[8, 6] > 20 * field[8, 8] > 0
    assert field.sum() == pytest.approx(low_pass(level, impulses.ravel()).sum())


def test_a_thread_that_has_spread_may_be_alive_at_exit():
    script = """
import threading, time, numpy as np
from warmer.maps.level import Level
from warmer.maps.spreading import diffuse
level, done = Level(np.zeros((4, 4, 1), "f4"), None, None), threading.Event()
work = lambda: (print(diffuse(level, np.ones(16))[0].round()), done.set(), time.sleep(60))
threading.Thread(target=work, daemon=True).start()
done.wait(60)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "4.0\n", "")
