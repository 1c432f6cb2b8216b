"""A space in which each term is a name that some objects have: a keyword, or a saved search."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from warmer.collection.generation import Generation
from warmer.collection.spaces import SparseSpace
from warmer.collection.tree import Rows


class Incidence(SparseSpace):
    """Its members are the objects that have any name."""

    names: list[str]
    """Of the terms, in alphabetical order."""

    @classmethod
    def of_entries(
        cls,
        name: str,
        entries: Sequence[tuple[int, str, float]],
        generation: Generation,
        *,
        prior: float,
        by_rarity: bool = False,
    ) -> Self | None:
        """From objects' numbers, names and weights, or ``None`` if all those objects are gone."""
        rows = generation.rows_of(number for number, _, _ in entries)
        kept = [entry for entry, row in zip(entries, rows.tolist(), strict=True) if row >= 0]
        if not kept:
            return None
        _, terms, weights = zip(*kept, strict=True)
        columns = {term: column for column, term in enumerate(sorted(set(terms)))}
        members, places = np.unique(rows[rows >= 0], return_inverse=True)
        cells = places, np.array([columns[term] for term in terms], np.intp)
        counts = csr_array((np.array(weights, np.float32), cells))
        space = cls.of(name, members, counts, prior=prior, by_rarity=by_rarity)
        space.names = list(columns)
        return space

    @cached_property
    def holders(self) -> dict[str, Rows]:
        """The objects that have each name."""
        columns = self.terms.tocsc()
        groups = np.split(self.members[columns.indices], columns.indptr[1:-1])
        return dict(zip(self.names, groups, strict=True))

    def names_by_row(self) -> dict[int, list[str]]:
        """The names that each member has."""
        groups = np.split(np.array(self.names, object)[self.terms.indices], self.terms.indptr[1:-1])
        return dict(zip(self.members.tolist(), map(sorted, groups), strict=True))
