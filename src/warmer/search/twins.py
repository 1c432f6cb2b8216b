"""A page's picture is also a file of its own, and may be on other pages. A search shows it once."""

import posixpath
from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from warmer.collection.generation import Generation
from warmer.collection.tree import Rows

_known: WeakKeyDictionary[Generation, dict[int, list[int]]] = WeakKeyDictionary()


def withdraw(generation: Generation, rows: Rows, left: NDArray[np.bool_]) -> bool:
    """Take the twins of ``rows`` out of ``left``, and tell whether some were among ``rows``."""
    if generation not in _known:
        _known[generation] = _groups(generation)
    groups, firsts, repeats = _known[generation], set(), False
    for row in rows.tolist():
        if (group := groups.get(row)) is None:
            continue
        if group[0] in firsts:
            repeats = True
        else:
            firsts.add(group[0])
            left[[other for other in group if other != row]] = False
    return repeats


def _groups(generation: Generation) -> dict[int, list[int]]:
    tree, by_file = generation.tree, defaultdict(list)
    if tree.is_flat:
        return {}
    rows = tree.children(tree.of_kind("page"))[0]
    for row in rows[np.isin(rows, tree.of_kind("image"))].tolist():
        page, _, name = generation.id(row).partition("#")
        by_file[posixpath.normpath(posixpath.join(posixpath.dirname(page), name))].append(row)
    for id, group in by_file.items():
        if (item := generation.row(id)) is not None:
            group.append(item)
    return {row: group for group in by_file.values() if len(group) > 1 for row in group}
