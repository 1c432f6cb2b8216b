"""How well the texts of a collection, and the pictures beside them, fit some words."""

import re
from difflib import get_close_matches

import numpy as np

from warmer.collection.spaces import Sparse, SparseSpace
from warmer.collection.tree import Tree
from warmer.search.leads import hand_on
from warmer.search.order import highest
from warmer.search.sharing import Vector

# Any long text holds some of a query's n-grams by chance, so a part counts for little.
_POWER = 3
# So many of the texts that fit best are read for their words, and for their pictures' captions.
_READ, _CAPTIONED = 50, 200
_CHARACTERS_READ = 100_000
_RESPELT = 0.8
_WORD = re.compile(r"\w{1,40}")


def hints(tree: Tree, space: SparseSpace, text: str) -> Vector:
    """From 0 to 1, for every object."""
    fits, known = _fits(tree, space, text)
    if better := _respelt(text, known):
        fits = np.maximum(fits, _RESPELT * _fits(tree, space, better)[0])
    handed = hand_on(tree, space.members, fits)

    # Among the pictures of one page or message, those whose own captions fit come first.
    leading = highest(fits, _CAPTIONED)
    rows, owners = tree.children(tree.parents[space.members[leading[fits[leading] > 0]]])
    is_picture = np.isin(rows, tree.of_kind("image"))
    rows, owners = rows[is_picture], owners[is_picture]
    captions = _counts([tree.details(row).title or "" for row in rows.tolist()])
    own, most = _held(captions, space, text)[0], np.zeros(len(leading))
    np.maximum.at(most, owners, own)
    handed[rows] *= 1 - (most[owners] - own) / 2
    return handed


def _fits(tree: Tree, space: SparseSpace, text: str) -> tuple[Vector, set[str]]:
    """Each text's fit, and the words of those that fit best.

    It is mostly the share of the query that a text holds. Then come having the very words, which
    "trace" and "braces" do not for "traces", and how the query stands out in the text.
    """
    shares, cosines = _held(space.terms, space, text)
    # The best text keeps its share, so that even a poor match leads well ahead of the rest.
    best, prominence = shares.max() or 1, cosines / (cosines.max() or 1)
    fits = best * (shares / best) ** _POWER * (0.85 + 0.05 * prominence)
    sought, known = _words(text), set()
    for place in highest(fits, _READ):
        said = _words(tree.details(space.members[place]).text or "")
        fits[place] *= 1 + len(sought & said) / (len(sought) or 1) / 9
        known |= said
    return fits, known


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_CHARACTERS_READ].casefold()))


def _held(terms: Sparse, space: SparseSpace, text: str) -> tuple[Vector, Vector]:
    """Each row's share of the query's n-grams, the rare ones counting most, and its product."""
    query = _counts([text])
    weights = query.data * (1 if space.rarities is None else space.rarities[query.indices])
    weights = weights.astype(np.float64) / (weights.sum() or 1)
    held = terms[:, query.indices]
    return np.asarray(held.astype(bool) @ weights), np.asarray(held @ weights)


def _respelt(text: str, known: set[str]) -> str | None:
    """The query with its words as the best texts spell them, if that is different.

    One wrong letter in the middle of a word spoils most of its n-grams.
    """

    def nearest(word: re.Match[str]) -> str:
        if word[0] in known or len(word[0]) < 4:
            return word[0]
        return next(iter(get_close_matches(word[0], known, 1, cutoff=0.8)), word[0])

    respelt = _WORD.sub(nearest, text.casefold(), count=10)
    return None if respelt == text.casefold() else respelt


def _counts(texts: list[str]) -> Sparse:
    from warmer.features.text import counts  # Only a search of texts should wait for Numba.

    return counts(texts)
