"""Giving objects keywords, by hand or from a table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.naming import Finder, ItemTable, spelling
from warmer.errors import WarmerError

type Keywords = str | Iterable[str]
"""A list, or one text with semicolons or commas between the keywords."""
type KeywordSource = str | PathLike[str] | Mapping[str, Keywords]

_HEADINGS = ("keywords", "keyword", "tags", "tag", "subject", "labels", "label")
_BETWEEN = re.compile(r"[;|\r\n\t]")
_EMPTY_CELLS = {
    "-",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "NaN",
    "nan",
    "NULL",
    "null",
}  # But "Na" is sodium.


@dataclass(frozen=True)
class Listing:
    """The keywords of some items, and the names beside them that are no item's."""

    keywords: dict[str, list[str]]
    unknown: list[str]


def tag(
    collection: Collection, ids: Keywords, *, add: Keywords = (), remove: Keywords = ()
) -> None:
    """Give items or parts keywords, or take some away. It takes effect at once."""
    rows = list(map(collection.row, [ids] if isinstance(ids, str) else ids))
    numbers, added, removed = (
        collection.generation.numbers[rows].tolist(),
        split(add),
        split(remove),
    )
    with catalogue.teaching(collection.path) as database:
        database.executemany(
            "DELETE FROM keywords WHERE object = ? AND keyword = ?",
            ((number, keyword) for number in numbers for keyword in removed),
        )
        database.executemany(
            "INSERT INTO keywords VALUES (?, ?, FALSE) ON CONFLICT (object, keyword) "
            "DO UPDATE SET listed = FALSE",
            ((number, keyword) for number in numbers for keyword in added),
        )


def split(keywords: Keywords) -> list[str]:
    """Each keyword once, in its one spelling. In a text, commas separate only if nothing else does.

    >>> split("Hat, red  trousers,hat"), split("Oslo, Norway; Na")
    (['hat', 'red trousers'], ['oslo, norway', 'na'])
    """
    if isinstance(keywords, str):
        keywords = _BETWEEN.split(keywords) if _BETWEEN.search(keywords) else keywords.split(",")
    found = list(keywords) if isinstance(keywords, Iterable) else [keywords]
    for text in found:
        if not isinstance(text, str) or text.encode(errors="replace").decode() != text:
            raise WarmerError(f"{text!r} is no keyword. Give keywords as text.")
    return [keyword for keyword in dict.fromkeys(map(spelling, found)) if keyword]


def read(source: KeywordSource, ids: Sequence[str]) -> Listing:
    """Read a table of files and keywords, or a mapping. A file may have several rows."""
    if isinstance(source, Mapping):
        finder = Finder(ids)
        rows = [(str(name), finder.find(str(name)), words) for name, words in source.items()]
    elif isinstance(source, str | PathLike):
        table = ItemTable.read(Path(source), ids, "keywords")
        columns = _columns(table)
        pairs = zip(table.rows, table.ids, strict=True)
        rows = [
            (row[table.column], id, _in_cells([row[at] for at in columns])) for row, id in pairs
        ]
    else:
        raise WarmerError("Give keywords as a table's path, or as a dict from file to keywords.")
    keywords: dict[str, list[str]] = {}
    for _, id, words in rows:
        if id is not None:
            keywords.setdefault(id, []).extend(split(words))
    if rows and not keywords:
        raise WarmerError(f"The keywords name no item. Its ids look like {ids[0]!r}.")
    return Listing(keywords, [name for name, id, _ in rows if id is None])


def store(collection: Collection, listing: Listing) -> None:
    """Replace what earlier tables said of the listed items. Keywords given by hand stay."""
    numbers = collection.generation.numbers
    listed = {
        int(numbers[collection.row(id)]): words
        for id, words in listing.keywords.items()
        if id in collection
    }
    with catalogue.teaching(collection.path) as database:
        database.executemany("DELETE FROM keywords WHERE object = ? AND listed", zip(listed))
        database.executemany(
            "INSERT OR IGNORE INTO keywords VALUES (?, ?, TRUE)",
            ((number, keyword) for number, words in listed.items() for keyword in words),
        )


def _in_cells(cells: list[str]) -> list[str]:
    return [word for cell in cells if cell.strip() not in _EMPTY_CELLS for word in split(cell)]


def _columns(table: ItemTable) -> list[int]:
    """The column of keywords, and those without a heading that unquoted keywords spill into."""
    others = table.others
    if not others:
        raise WarmerError(f"{table.path} lists files, but no keywords. Add a column of them.")
    first = table.headed(_HEADINGS)
    if first is None:
        named = [at for at in others if table.above and table.above[-1][at]]
        if len(named) > 1:
            raise WarmerError(
                f"{table.path} has several columns beside the files ({table.headings}). "
                "Head the one to use 'keywords'."
            )
        return others
    later = [at for at in others if at > first]
    if not any(table.above[-1][at] for at in later):
        return [first, *later]
    if any(not table.above[-1][at] for at in later):
        raise WarmerError(
            f"{table.path} has rows with more cells than headings, so its keywords cannot be told "
            "from the later columns. Put quotes around each row's keywords."
        )
    return [first]
