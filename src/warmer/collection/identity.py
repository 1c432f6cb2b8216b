"""Deciding which known object each found item is, so that its marks follow it."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from warmer.collection.catalogue import Record
from warmer.collection.tree import Tree


class Found(NamedTuple):
    """An item as a run finds it, before it has a number."""

    id: str
    kind: str
    digest: bytes | None = None
    stamp: str | None = None
    mask: str | None = None
    mask_digest: bytes | None = None
    mask_stamp: str | None = None
    context: bytes | None = None


def content(item: Found | Record) -> bytes:
    """What an item's vectors depend on: its file, its mask and its context."""
    return (item.digest or b"") + (item.mask_digest or b"") + (item.context or b"")


@dataclass(frozen=True)
class Changes:
    """How many items a run found in each condition."""

    added: int
    changed: int
    renamed: int
    removed: int
    unchanged: int
    unknown: tuple[str, ...] = ()
    """The names in the table of keywords that are no item's."""


def identify(
    found: list[Found], known: list[Record], fresh: Iterator[int], *, awaited: Container[str] = ()
) -> list[Record]:
    """Give each item the number of the object it continues, or a ``fresh`` one.

    Content counts before name: when files are renumbered or swap names, marks stay with the
    pictures. Only an item whose content matches nothing is taken for an edit of its namesake,
    and only if that was there at the last run, or ``awaited`` because it could not be read. A name
    that is used again later, as cameras do, must not take a removed picture's marks.
    """
    numbers: dict[str, int] = {}
    unclaimed = sorted(known, key=attrgetter("present"))  # Those present are taken first.
    for names in (("id", "digest"), ("digest",), ("id",)):
        key = attrgetter(*names)
        if names == ("id",):
            unclaimed = [record for record in unclaimed if record.present or record.id in awaited]
        candidates: dict[object, list[int]] = defaultdict(list)
        for record in unclaimed:
            if key(record) is not None:
                candidates[key(record)].append(record.number)
        for item in found:
            if item.id not in numbers and (matches := candidates.get(key(item))):
                numbers[item.id] = matches.pop()
        claimed = set(numbers.values())
        unclaimed = [record for record in unclaimed if record.number not in claimed]
    return [Record(numbers.get(f.id) or next(fresh), f.id, f.kind, None, *f[2:]) for f in found]


def identify_parts(
    tree: Tree, items: list[Record], known: dict[tuple[int, str], int], fresh: Iterator[int]
) -> tuple[list[int], list[Record]]:
    """The number of every object in the tree, and the records of the parts that are new or moved.

    A part goes by its parent and its :func:`_signature`. A message's name is a digest, so it is
    followed from one mailbox to another.
    """
    numbers, new = [item.number for item in items], []
    messages = [row for row in tree.of_kind("message").tolist() if row >= tree.items]
    boxed = {(numbers[tree.parents[row]], tree.name(row)) for row in messages}
    arrived = {name for _, name in boxed - known.keys()}
    departed = {key[1]: known[key] for key in known if key[1] in arrived and key not in boxed}
    for row, parent in enumerate(tree.parents[tree.items :].tolist(), tree.items):
        name = _signature(tree, row)
        if (number := known.get((numbers[parent], name))) is None:
            number = departed.pop(name, None) or next(fresh)
            new.append(Record(number, name, tree.kind(row), numbers[parent]))
        numbers.append(number)
    return numbers, new


def _signature(tree: Tree, row: int) -> str:
    """Shots and regions are named by counting, so after an edit a name may mean another one."""
    if tree.kind(row) not in ("shot", "region"):
        return tree.name(row)
    details = tree.details(row)
    return f"{tree.name(row)} {details.box or (details.span and round(details.span[0]))}"


def compare(records: list[Record], known: list[Record]) -> tuple[Changes, list[Record]]:
    """What differs between the records of this run and the known ones, and the rows to write."""
    before = {record.number: record for record in known if record.present}
    added = changed = renamed = 0
    rows = []
    for record in records:
        old = before.pop(record.number, None)
        if old is None:
            added += 1
        elif content(old) != content(record):
            changed += 1
        elif old.id != record.id:
            renamed += 1
        if old != record:
            rows.append(record)
    rows += [record._replace(present=False) for record in before.values()]
    unchanged = len(records) - added - changed - renamed
    return Changes(added, changed, renamed, len(before), unchanged), rows
