"""The diffusion paper's equations in plain dense algebra, for the fast kernels to agree with."""

import numpy as np
from scipy import ndimage, optimize


def diffusivity(name, ratio, sharpness):
    """``g`` at ``ratio = ‖∇u‖/λ``."""
    if name == "weickert":
        c = optimize.brentq(lambda c: np.expm1(c) - sharpness * c, 1e-6, 50, xtol=1e-15)
        with np.errstate(divide="ignore"):
            return -np.expm1(-c / ratio**sharpness)
    powers = {"perona-malik": -1, "charbonnier": -0.5, "linear": 0}
    return (1 + ratio**2) ** powers[name]


def operators(u, *, contrast, spacing, presmooth=0, sharpness=2, name="weickert", isotropic=True):
    """``A_l`` for each axis of ``u``, which is ``(channels, *grid)``."""
    grid = u.shape[1:]
    guide = ndimage.gaussian_filter(u, [0, *(presmooth / h for h in spacing)], truncate=3)
    central = [
        ndimage.correlate1d(guide, [-0.5 / h, 0, 0.5 / h], axis + 1, mode="nearest")
        for axis, h in enumerate(spacing)
    ]
    number = np.arange(u[0].size).reshape(grid)
    matrices = []
    for axis, h in enumerate(spacing):
        a, b = (number.take(range(i, grid[axis] - 1 + i), axis).ravel() for i in (0, 1))
        flat = guide.reshape(len(u), -1)
        square = ((flat[:, b] - flat[:, a]) / h) ** 2
        for other, slope in enumerate(central):
            if isotropic and other != axis:
                slope = slope.reshape(len(u), -1)
                square += ((slope[:, a] + slope[:, b]) / 2) ** 2
        g = diffusivity(name, np.sqrt(square.mean(axis=0)) / contrast, sharpness)
        matrices.append(laplacian(a, b, g / h**2, number.size))
    return matrices


def laplacian(a, b, conductance, size):
    matrix = np.zeros((size, size))
    matrix[a, b] = matrix[b, a] = conductance
    return matrix - np.diag(matrix.sum(axis=1))


def smoother(y, taus, **settings):
    """The right side of Eq. 16, for ``y`` shaped ``(channels, *grid)``."""
    product = identity = np.eye(y[0].size)
    for tau in taus:
        u = (y.reshape(len(y), -1) @ product.T).reshape(y.shape)
        matrices = operators(u, **settings)
        steps = [np.linalg.inv(identity - tau * len(matrices) * a) for a in matrices]
        product = np.mean(steps, axis=0) @ product
    return product
