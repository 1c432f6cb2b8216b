"""Features that users teach. They come from the catalogue, so they take effect with no indexing."""

import sqlite3
from importlib import import_module
from pathlib import Path

from warmer.collection import catalogue
from warmer.collection.generation import Generation
from warmer.collection.spaces import Space

# Each module has a function ``spaces`` like the one below. None is imported while its table
# is empty.
_TABLES = {
    "keywords": "keywords",
    "history": "seen",
    "attributes": "attributes",
}


def spaces(database: sqlite3.Connection, generation: Generation) -> list[Space]:
    """All that the catalogue teaches about this generation's objects."""
    return [
        space
        for module, table in _TABLES.items()
        if database.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone()
        for space in import_module(f"{__name__}.{module}").spaces(database, generation)
    ]


def renew(folder: Path, derived: Path) -> None:
    """Bring the attributes' stored projections up to the new generation in ``derived``."""
    with catalogue.opened(folder, write=True) as database:
        if database.execute("SELECT 1 FROM attributes").fetchone():
            from warmer.collection.taught import attributes

            attributes.renew(database, Generation(derived))
