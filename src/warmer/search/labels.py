"""Each item's class, from the folder it lies in or from a table."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from warmer.collection.collection import Collection
from warmer.collection.ids import to_path
from warmer.errors import WarmerError
from warmer.media.tables import read_cells

_LABEL_HEADINGS = ("label", "labels", "class", "category")
_NO_LABEL = {"", "-", "na", "n/a", "#n/a", "nan", "null"}


def folder_labels(collection: Collection) -> dict[str, str]:
    """The folder of each item that lies in one below the source."""
    return {id: id.rpartition("/")[0] for id in collection.ids if "/" in id}


def table_labels(
    collection: Collection, table: Path, *, column: str | None = None
) -> tuple[dict[str, str], list[str]]:
    """The labels in a table, and the names in it that are no item's.

    The column of items is the one that names the most of them. The column of labels is the one
    headed ``column``, or else the only other one, or the one with a heading such as "label".
    Neither the spaces around a label nor its case count.
    """
    rows, finder = read_cells(table), _Finder(collection)
    named = [[finder.find(cell) for cell in row] for row in rows]
    counts = Counter(
        position for position, _ in {p for ids in named for p in enumerate(ids) if p[1]}
    )
    if not counts:
        raise WarmerError(
            f"{table} names no item of {collection.path}. It needs a column of ids such as "
            f"{collection.generation.ids[0]!r}, and one of labels."
        )
    items = min(counts, key=lambda position: (-counts[position], position))
    first = next(number for number, ids in enumerate(named) if ids[items])
    classes = _label_column(table, rows[:first], rows[first:], items, column)

    labels: dict[str, str] = {}
    unknown = []
    for row, ids in zip(rows[first:], named[first:], strict=True):
        id, label = ids[items], _label(row[classes])
        if label in _NO_LABEL or not row[items] or row in rows[:first]:
            continue
        if id is None:
            unknown.append(row[items])
        elif labels.setdefault(id, label) != label:
            raise WarmerError(f"{table} labels {id!r} both {labels[id]!r} and {label!r}. Keep one.")
    return labels, unknown


def _label_column(
    table: Path, above: list[list[str]], body: list[list[str]], items: int, column: str | None
) -> int:
    others = [p for p, cells in enumerate(zip(*body, strict=True)) if p != items and any(cells)]
    if column is None and len(others) == 1:
        return others[0]
    for heading in _LABEL_HEADINGS if column is None else [column.strip().casefold()]:
        matches = {p for p in others for row in above if row[p].casefold() == heading}
        if len(matches) == 1:
            return matches.pop()
    if not others:
        raise WarmerError(f"{table} has only the column of items. Add one of labels.")
    headings = ", ".join(repr(above[-1][p]) for p in others) if above else "it has no heading row"
    problem = (
        f"has no single column {column!r}" if column else "has several columns beside the items"
    )
    raise WarmerError(f"{table} {problem}. Name the labels' heading with --column ({headings}).")


class _Finder:
    """Finds an item by its id, by a path that ends in it, or by an ending that no other has."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._paths = {_plain(to_path(id)): id for id in collection.ids}
        self._endings = defaultdict(list)
        for path, id in self._paths.items():
            for ending in _endings(path):
                self._endings[ending].append(id)

    def find(self, cell: str) -> str | None:
        if cell in self._collection:
            return cell
        path = _plain(cell).replace("\\", "/")
        for ending in _endings(path):
            if ending in self._paths:
                return self._paths[ending]
        matches = self._endings.get(path, [])
        return matches[0] if len(matches) == 1 else None


def _endings(path: str) -> Iterator[str]:
    steps = path.split("/")
    return ("/".join(steps[start:]) for start in range(len(steps)))


def _label(cell: str) -> str:
    """One spelling for each label. A spreadsheet may write class 3 as "3.0"."""
    text = unicodedata.normalize("NFKC", _plain(cell)).casefold()
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", text)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
