"""What a ranker is, and which ones there are."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Protocol, cast

import numpy as np
from numpy.typing import NDArray

from warmer.collection.spaces import Space
from warmer.search.feedback import Feedback
from warmer.search.shortlist import Guide


class Ranker(Protocol):
    """What was learned from one set of marks."""

    def __init__(self, spaces: Sequence[Space], feedback: Feedback) -> None: ...

    @property
    def weights(self) -> NDArray[np.float64]:
        """How much each space counts, on any scale that starts at 0."""

    def scores(self, rows: NDArray[np.int64]) -> NDArray[np.floating]:
        """A score for each of these objects. Higher is better."""

    def estimates(self, rows: NDArray[np.int64]) -> NDArray[np.floating]:
        """Nearly their scores, at little cost even if each has many regions."""

    def merits(self, parts: NDArray[np.int64]) -> NDArray[np.floating]:
        """How much each of these parts speaks for its parent."""

    def guides(self, positions: Sequence[int]) -> list[Guide]:
        """Rough scores of the cells of these spaces, which lead to the members worth scoring."""

    def survey(self, position: int) -> NDArray[np.floating]:
        """Rough scores of all members of a space that has no cells."""


# Each is imported when first used, so that a search waits only for its own.
RANKERS = {
    "gp": "warmer.search.gp:GaussianProcess",
    "som": "warmer.search.som:MapVotes",
    "som-distance": "warmer.search.som:DiffusedVotes",
}


def fit(name: str, spaces: Sequence[Space], feedback: Feedback) -> Ranker:
    """Let the ranker of this name learn from the marks."""
    return cast(type[Ranker], resolve_name(RANKERS[name]))(spaces, feedback)
