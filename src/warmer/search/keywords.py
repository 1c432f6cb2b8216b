"""Keywords as a filter and as a query."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.collection.naming import spelling
from warmer.collection.tagging import Keywords, split
from warmer.errors import WarmerError
from warmer.search.leads import hand_on
from warmer.search.sharing import Vector


def checked(collection: Collection, keywords: Keywords) -> list[str]:
    """The keywords of a filter in their one spelling. Each must be in use."""
    chosen, known = split(keywords), list(collection.keyword_rows)
    for keyword in chosen:
        if keyword not in known and keyword.removeprefix("-") not in known:
            alike = ", ".join(map(repr, get_close_matches(keyword, known, 5, cutoff=0)))
            remedy = f"The closest are {alike}." if known else "Add some with index --keywords."
            raise WarmerError(f"Nothing in {collection.path} has the keyword {keyword!r}. {remedy}")
    return chosen


def passing(collection: Collection, keywords: Iterable[str]) -> NDArray[np.bool_]:
    """Whether each object has all the keywords, and none of those after a minus sign.

    An object has the keywords of its parts, and those of what it is a part of.
    """
    tree, holders = collection.generation.tree, collection.keyword_rows
    passes = np.ones(len(tree), bool)
    for keyword in keywords:
        wanted = keyword in holders or not keyword.startswith("-")
        rows = holders.get(keyword if wanted else keyword[1:], np.empty(0, np.int64))
        has = tree.under(rows)
        while len(rows := rows[rows >= tree.items]):
            has[rows := tree.parents[rows]] = True
        passes &= has == wanted
    return passes


def fits(collection: Collection, text: str) -> Vector | None:
    """The share of a text's known words that each object's keywords hold, if it has any."""
    tree, words = collection.generation.tree, set(_words(text))
    shares = np.zeros(len(tree))
    for word in words:
        best = np.zeros(len(tree))
        for keyword, rows in collection.keyword_rows.items():
            if word in (own := _words(keyword)):  # "hat" fits "hat" better than "hat stand".
                best[rows] = np.maximum(best[rows], np.mean([other in words for other in own]))
        shares += best
    members = np.flatnonzero(shares)
    return hand_on(tree, members, shares[members] / shares.max()) if len(members) else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", spelling(text))
