"""Concepts in the catalogue. Only their examples are kept; all else follows from those."""

import sqlite3
from dataclasses import dataclass, field

from warmer.search.examples import Outsider


@dataclass(frozen=True)
class Lesson:
    """What a user said of a concept: for each example, whether it belongs."""

    objects: dict[int, bool] = field(default_factory=dict)
    """By number, so that they survive indexing."""
    outsiders: dict[Outsider, bool] = field(default_factory=dict)

    def __or__(self, newer: Lesson) -> Lesson:
        outsiders = dict(self.outsiders)
        for outsider, belongs in newer.outsiders.items():
            outsiders[next(filter(outsider.equals, outsiders), outsider)] = belongs
        return Lesson(self.objects | newer.objects, outsiders)

    def covers(self, other: Lesson) -> bool:
        """Whether this says all that the other does."""
        return self | other == self


def numbers(database: sqlite3.Connection) -> dict[str, int]:
    """The concepts in alphabetical order. One gets a new number whenever it changes."""
    return dict(database.execute("SELECT name, number FROM concepts ORDER BY name"))


def read(database: sqlite3.Connection, number: int, *, outsiders: bool = True) -> Lesson:
    query = "SELECT object, pixels, belongs FROM concept_examples WHERE concept = ? ORDER BY rowid"
    lesson = Lesson()
    for object, pixels, belongs in database.execute(query, (number,)):
        if pixels is None:
            lesson.objects[object] = bool(belongs)
        elif outsiders:
            lesson.outsiders[Outsider.from_bytes(pixels)] = bool(belongs)
    return lesson


def write(database: sqlite3.Connection, name: str, lesson: Lesson) -> None:
    delete(database, name)
    number = database.execute("INSERT INTO concepts (name) VALUES (?)", (name,)).lastrowid
    insert = "INSERT INTO concept_examples VALUES (?, ?, ?, ?)"
    database.executemany(insert, ((number, n, None, b) for n, b in lesson.objects.items()))
    pictures = ((number, None, o.to_bytes(), b) for o, b in lesson.outsiders.items())
    database.executemany(insert, pictures)


def delete(database: sqlite3.Connection, name: str) -> None:
    database.execute("DELETE FROM concepts WHERE name = ?", (name,))
