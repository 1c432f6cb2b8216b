"""A finished diffusion as the linear operator that it turned out to be: ``A`` of Eq. 16."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from warmer.diffusion import Floats
from warmer.diffusion.aos import Diffusion, Grid, step


@dataclass(frozen=True, eq=False)
class Smoother:
    """The product of all steps, each with its links frozen.

    A batch counts as one block-diagonal operator. Vectors are fields, one to a channel.

    Attributes:
        links: For each step, its links along each grid axis.
    """

    grid: Grid
    taus: tuple[float, ...]
    links: tuple[list[Floats], ...]

    @classmethod
    def follow(
        cls, diffusion: Diffusion, fields: Floats, grid: Grid, taus: Iterable[float]
    ) -> Iterator[tuple[Smoother, Floats]]:
        """Diffuse ``fields``, and yield the operator so far and the result after each step."""
        smoother = cls(grid, (), ())
        for tau in taus:
            guide = diffusion.guide(fields, grid)
            links = [diffusion.links(guide, grid, axis) for axis in range(len(grid.spacing))]
            fields = step(fields, links.__getitem__, grid, tau)
            smoother = cls(grid, (*smoother.taus, tau), (*smoother.links, links))
            yield smoother, fields

    @property
    def shape(self) -> tuple[int, ...]:
        """``(batch, *grid)``."""
        return self.links[0][0].shape

    def apply(self, vectors: Floats, *, transposed: bool = False) -> Floats:
        """``A v``, or ``Aᵀ v``: each step is symmetric, so that is the steps in reverse."""
        steps = list(zip(self.links, self.taus, strict=True))
        for links, tau in reversed(steps) if transposed else steps:
            vectors = step(vectors, links.__getitem__, self.grid, tau)
        return vectors

    @cached_property
    def laplacian(self) -> sparse.csr_array:
        """``L = −Σ τ·A_l`` over all steps and axes. ``I − A`` is close to ``L(I + L)⁻¹``."""
        size = int(np.prod(self.shape))
        upper = sparse.csr_array((size, size))
        for axis in range(len(self.grid.spacing)):
            stride = int(np.prod(self.shape[axis + 2 :]))
            if self.shape[axis + 1] > 1:
                steps = zip(self.taus, self.links, strict=True)
                total = np.ravel(sum(tau * links[axis] for tau, links in steps))[:-stride]
                total /= self.grid.spacing[axis] ** 2
                upper = upper + sparse.diags_array(total, offsets=stride, format="csr")
        upper.eliminate_zeros()
        links = upper + upper.T
        return sparse.csr_array(sparse.diags_array(links.sum(axis=1)) - links)

    @cached_property
    def pieces(self) -> NDArray[np.int32]:
        """A number for each sample, flat, that is shared where anything can flow between them."""
        labels: NDArray[np.int32] = connected_components(self.laplacian, directed=False)[1]
        return labels
