"""Keywords as a feature: objects are alike as far as they share keywords, above all rare ones."""

import sqlite3

from warmer.collection.generation import Generation
from warmer.collection.spaces import Space
from warmer.collection.taught.incidence import Incidence

NAME = "keywords"
_PRIOR = 6


def spaces(database: sqlite3.Connection, generation: Generation) -> list[Space]:
    """The space of the objects that have keywords."""
    entries = database.execute("SELECT object, keyword, 1 FROM keywords").fetchall()
    space = Incidence.of_entries(NAME, entries, generation, prior=_PRIOR, by_rarity=True)
    return [space] if space else []
