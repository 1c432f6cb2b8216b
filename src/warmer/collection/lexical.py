"""The features that are made from what objects say and link to, rather than from their pixels."""

import numpy as np
from scipy.sparse import csr_array

from warmer.collection.spaces import SparseSpace
from warmer.collection.tree import Tree
from warmer.features.registry import PRIORS


def spaces(tree: Tree, ids: list[str]) -> list[SparseSpace]:
    """The spaces ``text`` and ``links``, where there is anything to put in them."""
    return [space for space in (_text(tree), _links(tree, ids)) if space]


def _text(tree: Tree) -> SparseSpace | None:
    if not len(members := tree.of_kind("text")):
        return None
    from warmer.features.text import counts

    grams = counts([tree.details(row).text or "" for row in members])
    return SparseSpace.of("text", members, grams, prior=PRIORS["text"], kind="text", by_rarity=True)


def _links(tree: Tree, ids: list[str]) -> SparseSpace | None:
    """A page's terms are itself and what it links to, so a link and a shared target both count."""
    members = tree.of_kind("page")
    columns = {ids[row]: position for position, row in enumerate(members)}
    pairs = {
        (position, columns[id])
        for position, row in enumerate(members)
        for id in (ids[row], *(tree.details(row).links or ()))
        if id in columns
    }
    if len(pairs) == len(members):
        return None
    pages, targets = np.transpose(sorted(pairs))
    links = csr_array((np.ones(len(pairs), np.float32), (pages, targets)))
    return SparseSpace.of(
        "links", members, links, prior=PRIORS["links"], kind="page", by_rarity=True
    )
