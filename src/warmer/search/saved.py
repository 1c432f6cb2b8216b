"""Searches in the catalogue. Writing one takes no lock from an indexer."""

import json
from pathlib import Path

import numpy as np

from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.spaces import Space
from warmer.errors import WarmerError
from warmer.search.examples import Outsider
from warmer.search.feedback import Transcript
from warmer.search.naming import check_name, unknown

_QUERY = ("kind", "features", "keywords", "concepts")


def write(folder: Path, name: str, transcript: Transcript, *, replace: bool) -> None:
    check_name("search", name)
    scope = None if transcript.scope is None else transcript.scope.astype("<i8").tobytes()
    with catalogue.teaching(folder) as database:
        if (
            database.execute("DELETE FROM searches WHERE name = ?", (name,)).rowcount
            and not replace
        ):
            raise WarmerError(
                f"{folder} has a search named {name!r} already. Resume that one, choose another "
                "name, or replace it with --force (in Python, replace=True)."
            )
        insert = "INSERT INTO searches (name, ranker, scope, text, query) VALUES (?, ?, ?, ?, ?)"
        query = json.dumps({part: getattr(transcript, part) for part in _QUERY})
        row = name, transcript.ranker, scope, transcript.text, query
        number = database.execute(insert, row).lastrowid
        seen = [(number, *pair) for pair in transcript.seen.items()]
        database.executemany("INSERT INTO seen VALUES (?, ?, ?)", seen)
        for outsider, mark in transcript.outsiders.items():
            example = number, outsider.to_bytes(), mark
            database.execute("INSERT INTO examples VALUES (?, ?, ?)", example)


def read(folder: Path, name: str) -> Transcript:
    check_name("search", name)
    with catalogue.opened(folder) as database:
        query = "SELECT number, ranker, scope, text, query FROM searches WHERE name = ?"
        for number, ranker, scope, text, rest in database.execute(query, (name,)).fetchall():
            own = "WHERE search = ? ORDER BY rowid"
            seen = database.execute(f"SELECT object, mark FROM seen {own}", (number,))
            examples = database.execute(f"SELECT pixels, mark FROM examples {own}", (number,))
            return Transcript(
                ranker,
                None if scope is None else np.frombuffer(scope, "<i8"),
                dict(seen),
                {Outsider.from_bytes(pixels): mark for pixels, mark in examples},
                text,
                **json.loads(rest),
            )
    raise unknown(folder, "search", name, catalogue.read_search_names(folder))


def delete(folder: Path, name: str) -> None:
    """Remove a search with its marks and examples."""
    read(folder, name)  # It refuses a name that is not there.
    with catalogue.teaching(folder) as database:
        database.execute("DELETE FROM searches WHERE name = ?", (name,))


def found_by(folder: Path) -> dict[str, int]:
    """How many objects each saved search marked relevant."""
    query = """
        SELECT name, count(object) FROM searches
        LEFT JOIN seen ON search = number AND mark = 'relevant' GROUP BY name ORDER BY name
    """
    with catalogue.opened(folder) as database:
        return dict(database.execute(query))


def spaces_for(collection: Collection, name: str | None) -> dict[str, Space]:
    """A collection's spaces for the search of this name, which has nothing to learn from itself."""
    spaces = collection.spaces
    if name is None or "history" not in spaces.keys() - collection.generation.spaces:
        return spaces
    from warmer.collection.taught import history

    del spaces[history.NAME]
    with catalogue.opened(collection.path) as database:
        others = history.spaces(database, collection.generation, without=name)
    return spaces | {space.recipe.name: space for space in others}
