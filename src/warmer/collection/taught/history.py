"""Saved searches as a feature: objects are alike as far as the same searches wanted them."""

import sqlite3

from warmer.collection.generation import Generation
from warmer.collection.spaces import Space
from warmer.collection.taught.incidence import Incidence

NAME = "history"
_PRIOR = 6
_WANTED = """
    SELECT object, name, CASE mark WHEN 'relevant' THEN 1 ELSE 0.5 END
    FROM seen JOIN searches ON search = number
    WHERE mark IN ('relevant', 'partial') AND name IS NOT ?
"""


def spaces(
    database: sqlite3.Connection, generation: Generation, *, without: str | None = None
) -> list[Space]:
    """The space of the objects that any saved search wanted, but for the one named ``without``."""
    entries = database.execute(_WANTED, (without,)).fetchall()
    space = Incidence.of_entries(NAME, entries, generation, prior=_PRIOR)
    # Until some search has wanted two objects, no two have anything in common.
    return [space] if space and space.terms.nnz > len(space.names) else []
