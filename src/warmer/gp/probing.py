"""An image's or volume's smoother, by probes: ``ln pdet(I − A)`` and the diagonal of ``A``.

A probe is ±1 on one sublattice of the grid and zero elsewhere. The probes of all sublattices make
one estimate, whose error comes only from entries that couple samples a whole period apart.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from warmer.blas import serial_blas
from warmer.diffusion import Floats
from warmer.gp.smoother import Smoother

_BATCH = 2**17  # Samples times probes that are carried at once.
_KRYLOV_MEMORY = 2**26  # In samples.
_MOST_ITERATIONS = 120


@serial_blas()
def log_pseudo_determinant(
    smoother: Smoother, effort: int, *, repeats: int = 6, tolerance: float = 1e-3
) -> tuple[float, float, int]:
    """An estimate of ``ln pdet(I − A)``, its standard error, and the number of zero eigenvalues.

    ``effort`` is the number of samples times probes to spend, over ``repeats`` estimates.
    """
    size, pieces = math.prod(smoother.shape), smoother.pieces
    count = int(pieces.max()) + 1
    # Scaled by an estimate of its own diagonal, the matrix has a far narrower spectrum.
    total = smoother.laplacian.diagonal()
    linked = total > 0
    scale = np.where(linked, total / (1 + total), 1)
    weights = np.bincount(pieces, scale)
    exact = np.log(scale).sum() + np.log(np.bincount(pieces) / weights).sum()
    null = sparse.csr_array((np.sqrt(scale / weights[pieces]), (np.arange(size), pieces)))
    root = np.sqrt(scale)

    def project(vectors: Floats) -> Floats:
        return np.ascontiguousarray(vectors - (null @ (null.T @ vectors.T)).T)

    def multiply(vectors: Floats) -> Floats:
        scaled = vectors / root
        return project((scaled - _apply_flat(smoother, scaled)) / root)

    estimates, truncation = np.zeros(repeats), 0.0
    for repeat in range(repeats):
        for probes in _probes(smoother.shape, effort // (repeats * size), repeat):
            floor = abs(exact) * np.count_nonzero(probes) / size
            value, change = _quadrature(multiply, project(probes), floor, tolerance)
            estimates[repeat] += value
            truncation += change / repeats
    error = estimates.std(ddof=1) / math.sqrt(repeats) if repeats > 1 else math.nan
    return float(exact + estimates.mean()), math.hypot(error, truncation), count


def diagonal(smoother: Smoother) -> Floats:
    """An estimate of the diagonal of ``A``, flat. It is exact for grids of up to 48² samples."""
    size = math.prod(smoother.shape)
    estimate = np.zeros(size)
    for probes in _probes(smoother.shape, max(64, 48**4 // size), 0):
        estimate += np.einsum("ps,ps->s", probes, _apply_flat(smoother, probes))
    return estimate.clip(1 / size, 1)


def _apply_flat(smoother: Smoother, vectors: Floats) -> Floats:
    fields = np.ascontiguousarray(vectors.reshape(-1, *smoother.shape).swapaxes(0, 1))
    return smoother.apply(fields).swapaxes(0, 1).reshape(vectors.shape)


def _probes(shape: tuple[int, ...], most: int, seed: int) -> Iterator[Floats]:
    """At most ``most`` probes that cover the grid once, in ``(probes, samples)`` batches."""
    grid = np.array(shape[1:])
    period = max(p for p in range(1, grid.max() + 1) if p == 1 or grid.clip(max=p).prod() <= most)
    colours = np.ravel_multi_index(tuple(np.indices(shape[1:]) % period), grid.clip(max=period))
    colours = np.broadcast_to(colours, shape).ravel()
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], colours.size)
    numbers = np.arange(colours.max() + 1)
    for batch in np.array_split(
        numbers, min(len(numbers), -(-len(numbers) * colours.size // _BATCH))
    ):
        yield signs * (colours == batch[:, None])


def _quadrature(
    multiply: Callable[[Floats], Floats], probes: Floats, floor: float, tolerance: float
) -> tuple[float, float]:
    """``Σ pᵀ ln(M) p`` by Arnoldi's method, and how much its last iterations changed it."""
    most = min(max(_KRYLOV_MEMORY // probes.size, 16), _MOST_ITERATIONS)
    squares = np.square(probes).sum(axis=1)
    basis = np.empty((len(probes), most + 1, probes.shape[1]))
    basis[:, 0] = probes / np.sqrt(squares.clip(1e-300))[:, None]
    hessenberg = np.zeros((len(probes), most + 1, most))
    value = change = math.inf
    for k in range(1, most + 1):
        vector = multiply(basis[:, k - 1])
        for _ in range(2):  # A second pass restores the orthogonality that rounding loses.
            overlaps = basis[:, :k] @ vector[:, :, None]
            vector -= (overlaps.mT @ basis[:, :k])[:, 0]
            hessenberg[:, :k, k - 1] += overlaps[:, :, 0]
        norms = np.linalg.norm(vector, axis=1)
        norms[norms < 1e-9] = 0  # The probe's space is used up, and its value is exact.
        hessenberg[:, k, k - 1] = norms
        basis[:, k] = vector / np.where(norms, norms, np.inf)[:, None]
        if k % 4 == 0 or k == most:
            nodes, vectors = np.linalg.eig(hessenberg[:, :k, :k])
            weights = vectors[:, 0] * np.linalg.pinv(vectors)[:, :, 0]
            logs = np.log(np.where(np.abs(nodes) > 1e-300, nodes, 1).astype(complex))
            latest = float((weights * logs).sum(axis=1).real @ squares)
            value, change = latest, abs(latest - value)
            if change <= tolerance * (abs(value) + floor):
                break
    return value, change
