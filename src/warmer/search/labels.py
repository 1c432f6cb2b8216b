"""Each item's class, from the folder it lies in or from a table."""

from pathlib import Path

from warmer.collection.collection import Collection
from warmer.collection.naming import BLANKS, ItemTable, spelling
from warmer.collection.tagging import Keywords
from warmer.errors import WarmerError
from warmer.search.keywords import checked

_LABEL_HEADINGS = ("label", "labels", "class", "category")


def folder_labels(collection: Collection) -> dict[str, str]:
    """The folder of each item that lies in one below the source. A mailbox counts as a folder."""
    labels = {id: id.rpartition("/")[0] for id in collection.ids if "/" in id}
    for box in map(collection.generation.id, collection.generation.tree.of_kind("mailbox")):
        labels.pop(box, None)
        labels |= dict.fromkeys(map(str, collection.parts(box)), box)
    return labels


def keyword_labels(collection: Collection, keywords: Keywords) -> dict[str, str]:
    """The keyword of each object that has just one of these.

    A single keyword stands against the objects that have only others, as "not" and the keyword.
    """
    chosen = checked(collection, keywords)
    if not chosen:
        raise WarmerError("No keyword was given. Name those that are the labels.")
    rest = [f"not {chosen[0]}"] if len(chosen) == 1 else []
    held = ((id, set(own).intersection(chosen) or rest) for id, own in collection.keywords.items())
    return {id: min(labels) for id, labels in held if len(labels) == 1}


def table_labels(
    collection: Collection, table: Path, *, column: str | None = None
) -> tuple[dict[str, str], list[str]]:
    """The labels in a table, and the names in it that are no item's.

    The column of labels is the one headed ``column``, or else the only one beside the items, or the
    one with a heading such as "label". Neither the spaces around a label nor its case count.
    """
    read = ItemTable.read(table, collection.generation.ids, "labels")
    classes = _label_column(read, column)
    labels: dict[str, str] = {}
    unknown = []
    for row, id in zip(read.rows, read.ids, strict=True):
        if (label := spelling(row[classes])) in BLANKS:
            continue
        if id is None:
            unknown.append(row[read.column])
        elif labels.setdefault(id, label) != label:
            raise WarmerError(f"{table} labels {id!r} both {labels[id]!r} and {label!r}. Keep one.")
    return labels, unknown


def _label_column(table: ItemTable, column: str | None) -> int:
    others = table.others
    if column is None and len(others) == 1:
        return others[0]
    if (found := table.headed([spelling(column)] if column else _LABEL_HEADINGS)) is not None:
        return found
    if not others:
        raise WarmerError(f"{table.path} has only the column of items. Add one of labels.")
    problem = (
        f"has no single column {column!r}" if column else "has several columns beside the items"
    )
    raise WarmerError(
        f"{table.path} {problem}. Name the labels' heading with --column ({table.headings})."
    )
