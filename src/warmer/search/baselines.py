"""What other search tools do with marks, on the same vectors, for comparison."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from warmer.collection.collection import Collection
from warmer.search.sharing import share

type Floats = NDArray[np.float32]
type Baseline = Callable[[Floats, Floats, NDArray[np.bool_]], Floats]
"""Scores ``(n, d)`` items, given ``(m, d)`` marked ones, the start item first, and their marks."""


def joined_vectors(
    collection: Collection, rows: NDArray[np.int64], features: Iterable[str] | None = None
) -> Floats:
    """These items' vectors, each feature centred and scaled to unit mean square norm."""
    parts, tree, spaces = [np.zeros((len(rows), 1))], collection.generation.tree, collection.spaces
    for space in map(spaces.__getitem__, features or spaces):
        marks, places, weights = share(tree, space.members, rows)
        if len(marks):  # An item with several parts in a space gets their mean.
            centred = space.vectors[places] - space.vectors[places].mean(0, dtype=np.float64)
            parts.append(
                csr_array((weights, (marks, range(len(marks)))), (len(rows), len(marks))) @ centred
            )
            parts[-1] /= np.sqrt(parts[-1].var(0).sum()) or 1
    return np.hstack(parts[1:] or parts, dtype=np.float32)


def nearest(items: Floats, marked: Floats, relevant: NDArray[np.bool_]) -> Floats:
    """The nearest neighbours of the start item. Marks change nothing."""
    return np.asarray(2 * items @ marked[0] - np.einsum("ij,ij->i", items, items))


def average(items: Floats, marked: Floats, relevant: NDArray[np.bool_]) -> Floats:
    """The cosine with twice the mean of the relevant items less the mean of the others."""
    query = 2 * marked[relevant].mean(0) - (0 if relevant.all() else marked[~relevant].mean(0))
    return np.asarray(items @ query / np.sqrt(np.einsum("ij,ij->i", items, items) + 1e-12))


def linear_svm(items: Floats, marked: Floats, relevant: NDArray[np.bool_]) -> Floats:
    """A class-balanced linear SVM. Until it has both classes, the vector average stands in."""
    if relevant.all():
        return average(items, marked, relevant)
    svm = LinearSVC(class_weight="balanced", max_iter=10_000, random_state=0).fit(marked, relevant)
    return np.asarray(items @ svm.coef_[0].astype(np.float32))


BASELINES: dict[str, Baseline] = {
    "nearest-neighbour": nearest,
    "vector-average": average,
    "linear-svm": linear_svm,
}
