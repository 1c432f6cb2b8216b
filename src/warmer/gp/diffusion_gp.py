"""Nonlinear diffusion as Gaussian-process regression."""

import math
from collections import deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse import linalg

from warmer.diffusion import Floats
from warmer.diffusion.diffuse import flow_of, step_sizes
from warmer.diffusion.geometry import Frame, Geometry, Spacing, as_numbers
from warmer.errors import WarmerError, check_number
from warmer.gp import chain, evidence, probing
from warmer.gp.evidence import Estimate
from warmer.gp.smoother import Smoother

Index = int | Sequence[int]

# By the number of dimensions: the most samples whose sparse factors stay within a few gigabytes.
_COVARIANCE_LIMIT = {1: math.inf, 2: 2**20, 3: 2**17}


class DiffusionGP:
    """The Gaussian process whose posterior mean is a given nonlinear diffusion of the data.

    With its links frozen the diffusion is a linear smoother ``A`` (Eq. 16), and that is regression
    with the kernel ``K = θ₀(I − A)⁻¹A`` (Eq. 17). No n × n matrix is formed, and all is float64.

    Args:
        data: One signal, image or volume. Its colours share ``A``. NaN is missing.
        noise: The standard deviation of the noise, ``√θ₀``.

    The other arguments are those of :func:`warmer.diffuse`. An ``index`` below names one sample by
    its place along the spatial axes or by its flat number. Results are shaped like those axes.

    Attributes:
        mean: The posterior mean (Eq. 7), which is what :func:`warmer.diffuse` gives.
        shape: The lengths of the spatial axes.

    Example:
        >>> gp = DiffusionGP([0.0, 0.2, 0.1, 5.0, 5.2, 5.1], noise=0.1, contrast=0.05, tau=[3, 3])
        >>> gp.weights(0).round(1)
        array([0.6, 0.2, 0.2, 0. , 0. , 0. ])
    """

    def __init__(
        self,
        data: ArrayLike,
        *,
        noise: float,
        contrast: float | None = None,
        presmooth: float = 0.0,
        tau: float | Sequence[float] = 1.0,
        steps: int | None = None,
        sharpness: float = 2.0,
        diffusivity: str = "weickert",
        isotropic: bool = True,
        axes: str | None = None,
        spacing: Spacing = None,
        x: ArrayLike | None = None,
    ) -> None:
        check_number("noise", noise, above=0)
        self.data = as_numbers(data)
        values = self.data.astype(np.float64)
        self.geometry = geometry = Geometry.of(values.shape, axes, spacing, x)
        diffusion = flow_of(diffusivity, contrast, presmooth, sharpness, isotropic)
        taus = step_sizes(tau, steps)
        pieces = geometry.arrange(values)
        if pieces.shape[:2] != (1, 1):
            raise WarmerError("Each C and T has a process of its own. Pass them one at a time.")
        self._frame = frame = Frame.of(pieces[0, 0], geometry)
        if not frame.count or not any(taus):
            raise WarmerError("A DiffusionGP needs a known sample and a step of some size.")
        self._data = frame.fields(np.float64).copy()
        self.shape = pieces.shape[3:]
        ((self._smoother, self._mean),) = deque(
            Smoother.follow(diffusion, self._data, frame.grid, taus), maxlen=1
        )
        frame.put(self._mean[0], pieces[0, 0])
        self.noise = float(noise)
        self.mean: NDArray[np.float64] = values

    def weights(self, index: Index) -> NDArray[np.float64]:
        """How much each sample counts in the mean at ``index``: one row of ``A``. They sum to 1."""
        return self._laid_out(self._row(self._number(index)), missing=0.0)

    def covariance(self, index: Index) -> NDArray[np.float64]:
        """The prior covariance of the sample at ``index`` with each other: one row of ``K``.

        ``A`` keeps constants, so Eq. 17 fixes ``K`` only up to an added constant. This is the ``K``
        of the pseudo-inverse, whose rows sum to zero: that of the signal less its own mean.
        """
        smoother = self._smoother
        if self._frame.count > (limit := _COVARIANCE_LIMIT[len(self.shape)]):
            raise WarmerError(
                f"covariance() takes up to {limit:,} samples in {len(self.shape)} dimensions, and "
                f"these data have {self._frame.count:,}. Crop them, or use weights()."
            )
        pieces, sizes = smoother.pieces, np.bincount(smoother.pieces)

        def centred(vector: Floats) -> Floats:
            return vector - (np.bincount(pieces, vector) / sizes)[pieces]

        # (I − A)⁺ is close to I + L⁺, and L is sparse. Grounding each piece makes it regular.
        ground = np.zeros(len(pieces))
        ground[np.unique(pieces, return_index=True)[1]] = smoother.laplacian.diagonal().max() or 1
        grounded = sparse.csc_array(smoother.laplacian + sparse.diags_array(ground))
        factors = linalg.splu(grounded, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)

        def guess(vector: Floats) -> Floats:
            return centred(vector + factors.solve(centred(vector)))

        def residual(vector: Floats) -> Floats:
            fields = vector.reshape(1, *smoother.shape)
            return guess(vector - smoother.apply(fields, transposed=True).ravel())

        system = linalg.LinearOperator((len(pieces),) * 2, matvec=residual, dtype=np.float64)
        target = guess(self._row(self._number(index)))
        row, _ = linalg.gmres(system, target, rtol=1e-10, restart=30, maxiter=8)
        if np.linalg.norm(residual(row) - target) > 1e-3 * np.linalg.norm(target):
            raise WarmerError(
                "So little flows across some edges that this covariance is beyond float64. "
                "Use a higher contrast, a lower sharpness, or weights()."
            )
        return self._laid_out(self.noise**2 * row)

    def green(self, index: Index, *, step: int = 0, axis: int = -1) -> NDArray[np.float64]:
        """One row of a single step's kernel along one spatial axis, ``(−A_l)⁺`` (Eq. 15).

        It is the Green's function of that step's operator: Brownian motion along the line through
        ``index``, less its mean, with resistance in place of time. Off that line it is zero.
        """
        smoother = self._smoother
        try:
            links, spacing = smoother.links[step][axis][0], smoother.grid.spacing[axis]
        except IndexError:
            raise WarmerError(
                f"There is no step {step} along axis {axis}: there are {len(smoother.taus)} steps "
                f"and {len(self.shape)} axes, counted from 0."
            ) from None
        place: list[int | slice] = [
            int(i) for i in np.unravel_index(self._number(index), links.shape)
        ]
        at, place[axis] = int(np.unravel_index(self._number(index), links.shape)[axis]), slice(None)
        cuts = np.flatnonzero(links[tuple(place)] == 0)
        start, stop = cuts[cuts < at].max(initial=-1) + 1, cuts[cuts >= at].min() + 1
        place[axis] = slice(start, stop)
        # A unit source at the index, drained evenly: the current through each link is known.
        current = (np.arange(start, stop - 1) >= at) - np.arange(1, stop - start) / (stop - start)
        potential = np.cumsum(np.r_[0, -current * spacing**2 / links[tuple(place)][:-1]])
        row = np.zeros(links.shape)
        row[tuple(place)] = potential - potential.mean()
        return self._laid_out(row)

    def variance(self) -> NDArray[np.float64]:
        """The posterior variance of each sample, ``θ₀·diag A`` (Eq. 8).

        It is exact for signals and small grids, and otherwise estimated. It takes the edges as
        known; the error bars of :func:`warmer.denoise` also allow for doubt about them.
        """
        method = chain if len(self.shape) == 1 else probing
        return self._laid_out(self.noise**2 * method.diagonal(self._smoother))

    def std(self) -> NDArray[np.float64]:
        """The root of :meth:`variance`."""
        return np.sqrt(self.variance())

    def log_determinant(self) -> Estimate:
        """``ln pdet(I − A)``, the part of the evidence that rewards a simple model."""
        return self._determinant[0]

    def log_evidence(self) -> Estimate:
        """The log-probability of the data (Eq. 11), with a flat prior on their mean level.

        It is a float. For signals it is exact; for images and volumes it is a seeded estimate,
        whose standard error is its attribute ``error``.
        """
        return evidence.log_evidence(self._data, self._mean, self.noise**2, *self._determinant)

    @cached_property
    def _determinant(self) -> tuple[Estimate, int]:
        return evidence.log_determinant(self._smoother)

    def _number(self, index: Index) -> int:
        """The flat number of a sample among the smoother's."""
        numbers = self._laid_out(np.arange(math.prod(self._smoother.shape), dtype=np.float64))
        try:
            number = numbers.flat[index] if np.ndim(index) == 0 else numbers[tuple(np.ravel(index))]
            if np.isnan(float(number)):
                raise WarmerError(f"The sample at {index} is missing.")
        except IndexError, TypeError:
            raise WarmerError(f"{index} is not one sample of data shaped {self.shape}.") from None
        return int(number)

    def _row(self, number: int) -> Floats:
        impulse = np.zeros((1, *self._smoother.shape))
        impulse.flat[number] = 1
        return self._smoother.apply(impulse, transposed=True).ravel()

    def _laid_out(self, values: Floats, missing: float = math.nan) -> NDArray[np.float64]:
        """One value for each of the smoother's samples, in their places in the data."""
        result = np.full(self.shape, missing)
        self._frame.put(values.reshape(self._smoother.shape), result[None])
        return result
