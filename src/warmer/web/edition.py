"""The collection at one time, and its objects as the API describes them."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from http import HTTPStatus
from pathlib import Path

import numpy as np

from warmer.collection import catalogue
from warmer.collection.collection import Collection
from warmer.collection.thumbnails import Thumbnails
from warmer.collection.tree import Rows
from warmer.errors import WarmerError
from warmer.search.attributes import Attribute
from warmer.search.focus.keyword import Focus, focus
from warmer.search.pool import Pool
from warmer.search.search import Search
from warmer.web.refusals import Refusal

_TOUR = 48
_EXCERPT, _LEAD_IN = 240, 30
_FOCUSES = 8
# The first focus segments thousands of pictures, which impatient clicks should not do over again.
_focusing = threading.Lock()


@dataclass(frozen=True)
class Item:
    """An item or a part, with what it takes to draw its card."""

    number: int
    """Stays the same when the file is renamed or edited."""
    id: str
    kind: str
    version: str | None
    """Changes with its picture. ``None`` if there is none."""
    keywords: list[str]
    title: str | None
    words: str | None
    """A few lines of what it says."""
    span: tuple[float, float] | None
    """Its start and end in a video, in seconds."""
    box: list[float] | None
    """A region's left, top, right and bottom, in shares of its picture's width and height."""
    match: Item | None
    """On a page, the part that speaks most for it."""


class Lessons:
    """What users had taught at one time, in the forms that requests ask for again and again."""

    def __init__(self, collection: Collection, count: int) -> None:
        self._collection, self.count = collection, count
        self._focus = lru_cache(_FOCUSES)(partial(focus, collection))
        self.classes = cache(self._classes)

    @cached_property
    def keywords(self) -> dict[str, list[str]]:
        return self._collection.keywords

    def focus(self, keyword: str) -> Focus:
        with _focusing:
            learned = self._focus(keyword)
        if not learned.is_found:
            raise WarmerError(
                f"Nothing in the pictures goes with “{learned.keyword}” better than chance, so "
                "there is no place to show. Give the keyword to more pictures."
            )
        return learned

    def _classes(self, attribute: str) -> tuple[list[str], Rows]:
        """An attribute's labels, and for each row the position of its given or likeliest one."""
        taught = Attribute.load(self._collection, attribute)
        position = {label: position for position, label in enumerate(taught.classes)}
        classes = np.full(len(self._collection.generation.tree), -1)
        for id, label in taught.predict().items():
            classes[self._collection.row(id)] = position[label]
        parts = (label if isinstance(label, tuple) else [label] for label in taught.classes)
        return [", ".join(map(str, each)) for each in parts], classes


class Edition:
    """The collection as one run of the indexer left it."""

    def __init__(self, path: Path) -> None:
        self.collection = Collection(path)
        self.thumbnails = Thumbnails(self.collection)
        self.lessons = Lessons(self.collection, catalogue.read_lessons(self.collection.path))
        self.tour = cache(self._tour)
        self._generation = self.collection.generation
        self._tree = self._generation.tree

    def version_of(self, feature: str) -> str:
        """Changes whenever the feature's map may."""
        stored = feature in self._generation.spaces
        return self._generation.name + ("" if stored else f".{self.lessons.count}")

    def items(self, rows: Iterable[int]) -> list[Item]:
        """The objects in these rows. Row -1, of one that is gone, is passed over."""
        return [self.item(row) for row in rows if row >= 0]

    def numbered(self, numbers: Iterable[int]) -> list[Item]:
        """Those of these objects that are in this edition."""
        return self.items(self._generation.rows_of(numbers).tolist())

    def ids(self, numbers: Iterable[int]) -> list[str]:
        """As :meth:`numbered`, but only the ids."""
        rows = self._generation.rows_of(numbers)
        return list(map(self._generation.id, rows[rows >= 0].tolist()))

    def id(self, number: int) -> str:
        """The id of an object that must be in this edition."""
        for id in self.ids([number] if 0 < number < 2**63 else []):
            return id
        raise Refusal(HTTPStatus.NOT_FOUND, f"The collection has no item number {number}.")

    def number(self, id: str) -> int:
        return int(self._generation.numbers[self.collection.row(id)])

    def item(self, row: int, *, match: int = -1, near: str | None = None) -> Item:
        """One object. Its words are taken from where it says one of those in ``near``."""
        tree, id = self._tree, self._generation.id(row)
        details, box = tree.details(row), None
        if details.box and (size := tree.details(tree.parents[row]).size):
            box = np.divide(details.box, size * 2).round(4).tolist()
        return Item(
            int(self._generation.numbers[row]),
            id,
            tree.kind(row),
            self.thumbnails.version(id),
            self.lessons.keywords.get(id, []),
            details.title,
            _excerpt(self.text(row), details.title, near),
            self._span(row) if tree.kind(row) == "video" else details.span,
            box,
            self.item(match, near=near) if match >= 0 else None,
        )

    def text(self, row: int) -> str:
        """All that an object says, itself or in its part of the kind ``text``."""
        tree = self._tree
        if tree.kind(row) in ("image", "region", "video", "mailbox"):
            return ""
        rows = (row, *tree.children(np.array([row]))[0].tolist())
        return next((tree.details(r).text or "" for r in rows if tree.kind(r) == "text"), "")

    def pool(self, kind: str | None) -> Rows:
        """What a search for this kind chooses from."""
        return np.flatnonzero(Pool.of(self._tree, kind).under(None))

    def named(self, text: str, kind: str | None) -> Rows:
        """Those of the pool whose file's name or whose title holds the text, in any case."""
        wanted, pool = text.casefold(), self.pool(kind)
        rows = np.fromiter((row for row, name in self._names if wanted in name), np.int64)
        return pool[self._tree.under(rows)[pool]]

    def _span(self, video: int) -> tuple[float, float] | None:
        shots = self._tree.children(np.array([video]))[0]
        last = self._tree.details(int(shots.max())).span if len(shots) else None
        return last and (0, last[1])

    @cached_property
    def _names(self) -> list[tuple[int, str]]:
        titled = np.concatenate([self._tree.of_kind("page"), self._tree.of_kind("message")])
        titles = ((row, self._tree.details(row).title or "") for row in titled.tolist())
        return [(row, name.casefold()) for row, name in (*enumerate(self._generation.ids), *titles)]

    def _tour(self, kind: str | None) -> list[int]:
        """The rows of some objects that differ widely."""
        search = Search(self.collection, kind=kind, features=self._generation.spaces)
        return [self.collection.row(hit.id) for hit in search.next(_TOUR)]


def _excerpt(text: str, title: str | None, near: str | None) -> str | None:
    """The start of a text, or else the passage that holds the longest of some words.

    >>> _excerpt("and so on " * 30 + "to the Harbour.", None, "a harbour")
    '… and so on and so on to the Harbour.'
    """
    text, start = text.removeprefix(f"{title or ''}\n"), 0
    for word in sorted(re.findall(r"\w+", near or ""), key=len, reverse=True):
        if found := re.search(re.escape(word), text, re.IGNORECASE):
            start = max(found.start() - _LEAD_IN, 0)
            break
    words = text[start : start + 4 * _EXCERPT].split()
    if start:
        words = ["…", *words[len(words) > 1 :]]  # The first may be cut.
    return " ".join(words)[:_EXCERPT] or None
