"""Teaching the collection keywords, concepts and attributes. It takes effect at once, for everyone.

Names go in the query or the body, as they may hold any character.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Self

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field

from warmer.collection.collection import Collection
from warmer.collection.tagging import tag
from warmer.errors import WarmerError
from warmer.search.attributes import Attribute, learn_attribute
from warmer.search.concepts.concept import Concept, learn_concept
from warmer.search.concepts.model import THRESHOLD
from warmer.search.examples import Example, Outsider
from warmer.search.feedback import Mark
from warmer.search.labels import folder_labels, keyword_labels, table_labels
from warmer.web.api import Body, TheLibrary, TheSessions, TheUpload
from warmer.web.api.items import Listing, Many
from warmer.web.api.searches import Format, Name, exported
from warmer.web.edition import Edition, Item
from warmer.web.refusals import Refusal

router = APIRouter(tags=["teaching"])

Chance = Annotated[float, Field(ge=0, le=1)]


class Tagging(Body):
    items: list[int]
    add: Name | list[Name] = Field(default_factory=list)
    """A list, or one text with commas or semicolons between them."""
    remove: Name | list[Name] = Field(default_factory=list)


class Lesson(Body):
    """If the name is taken, ``add`` teaches that one more, and ``replace`` starts it afresh."""

    name: Name
    add: bool = False
    replace: bool = False

    def check(self, what: str, taken: list[str]) -> None:
        if self.name in taken and not (self.add or self.replace):
            raise Refusal(HTTPStatus.CONFLICT, f"The {what} “{self.name}” exists already.")


class ConceptLesson(Lesson):
    search: str
    """The key of the search whose marks are the examples."""


class ConceptTagging(Body):
    name: Name
    keyword: Name
    threshold: Chance = THRESHOLD


class AttributeLesson(Lesson):
    keywords: list[Name] | None = None
    """The keywords that are the labels. Without them, the folders are."""


@dataclass(frozen=True)
class Ranking:
    """A concept, and the objects that most likely belong to it."""

    name: str
    kind: str
    quality: float
    features: dict[str, float]
    examples: int
    counter_examples: int
    total: int
    reaching: list[int]
    """How many objects have a chance of at least 0%, 1%, ... 100%."""
    items: list[Item]
    chances: list[float]

    @classmethod
    def of(cls, edition: Edition, concept: Concept, count: int) -> Self:
        ranked = concept.rank()
        chances = np.fromiter(ranked.values(), float)
        return cls(
            concept.name,
            concept.kind,
            concept.quality,
            concept.features,
            len(concept.examples) + concept.outside_examples,
            len(concept.counter_examples),
            len(ranked),
            np.searchsorted(-chances, -np.arange(101) / 100, "right").tolist(),
            edition.items(map(edition.collection.row, islice(ranked, count))),
            chances[:count].tolist(),
        )


@dataclass(frozen=True)
class Labelling:
    """An attribute."""

    name: str
    classes: list[str]
    labelled: int
    accuracy: float
    unknown: list[str]
    """The names in a table that are no item's."""

    @classmethod
    def of(cls, edition: Edition, name: str, unknown: list[str]) -> Self:
        taught = Attribute.load(edition.collection, name)
        classes = edition.lessons.classes(name)[0]
        return cls(name, classes, len(taught.labels), taught.accuracy, unknown)


@router.post("/keywords", status_code=204)
def change_keywords(library: TheLibrary, body: Tagging) -> None:
    """Give objects keywords, or take some away."""
    edition = library.latest()
    tag(edition.collection, map(edition.id, body.items), add=body.add, remove=body.remove)


@router.get("/focus")
def focus(library: TheLibrary, keyword: str, count: Many = 60) -> Listing:
    """The pictures that have a keyword, first those in which its place is clearest."""
    edition = library.latest()
    ids = edition.lessons.focus(keyword).ids
    return Listing(len(ids), edition.items(map(edition.collection.row, ids[:count])))


@router.post("/concepts", status_code=204)
def teach_concept(sessions: TheSessions, body: ConceptLesson) -> None:
    """Learn a concept from what a search has marked relevant and not relevant."""

    def marked(wanted: Mark) -> list[str | Example]:
        outside = (_example(each) for each, mark in tally.outsiders.items() if mark == wanted)
        return [*session.having(wanted, tally.seen), *outside]

    with sessions.using(body.search) as session:
        collection, tally = session.edition.collection, session.tally
        right, wrong = marked("relevant"), marked("irrelevant")
    body.check("concept", Concept.names(collection))
    learn_concept(
        collection, body.name, right, counter_examples=wrong, add=body.add, replace=body.replace
    )


@router.get("/concepts")
def concept(library: TheLibrary, name: str, count: Many = 60) -> Ranking:
    """A concept, and the collection ranked by it."""
    edition = library.latest()
    return Ranking.of(edition, Concept.load(edition.collection, name), count)


@router.delete("/concepts", status_code=204)
def delete_concept(library: TheLibrary, name: str) -> None:
    """Forget a concept. The searches that use it go on without it."""
    Concept.delete(library.latest().collection, name)


@router.post("/concepts/tag")
def tag_by_concept(library: TheLibrary, body: ConceptTagging) -> int:
    """Give a keyword to the objects whose chance reaches the threshold, and count them."""
    collection = library.latest().collection
    ids = list(Concept.load(collection, body.name).tag(threshold=body.threshold))
    tag(collection, ids, add=body.keyword)
    return len(ids)


@router.get("/concepts/export", response_class=Response)
def export_concept(
    library: TheLibrary,
    name: str,
    threshold: Annotated[Chance, Query()] = THRESHOLD,
    format: Format = "csv",
) -> Response:
    """What ``Concept.export`` writes."""
    taught = Concept.load(library.latest().collection, name)
    return exported(partial(taught.export, threshold=threshold), format)


@router.post("/attributes")
def teach_attribute(library: TheLibrary, body: AttributeLesson) -> Labelling:
    """Learn an attribute whose labels are some keywords, or else the items' folders."""
    collection = library.latest().collection
    if body.keywords is not None:
        labels = keyword_labels(collection, body.keywords)
    elif not (labels := folder_labels(collection)):
        raise WarmerError("No item lies in a folder of its own. Take keywords or a table.")
    _learn(collection, body, labels)
    return Labelling.of(library.latest(), body.name, [])


@router.post("/attributes/upload")
def teach_attribute_by_table(
    library: TheLibrary,
    upload: TheUpload,
    attribute: Annotated[Name, Query()],
    column: str | None = None,
    add: bool = False,
    replace: bool = False,
) -> Labelling:
    """Learn an attribute from the table of files and labels that is the body."""
    collection = library.latest().collection
    with upload.folder, upload.named_in_errors():
        try:
            labels, unknown = table_labels(collection, upload.path, column=column or None)
        except WarmerError as error:  # Here the column has a field, and no option.
            raise WarmerError(str(error).replace(" with --column", "")) from error
    _learn(collection, Lesson(name=attribute, add=add, replace=replace), labels)
    return Labelling.of(library.latest(), attribute, unknown)


@router.get("/attributes")
def attribute(library: TheLibrary, name: str) -> Labelling:
    """An attribute's classes, and how well it tells them apart."""
    return Labelling.of(library.latest(), name, [])


@router.delete("/attributes", status_code=204)
def delete_attribute(library: TheLibrary, name: str) -> None:
    """Forget an attribute, with its labels and its map."""
    Attribute.delete(library.latest().collection, name)


def _learn(collection: Collection, lesson: Lesson, labels: Mapping[str, str]) -> None:
    lesson.check("attribute", Attribute.names(collection))
    learn_attribute(collection, lesson.name, labels, add=lesson.add, replace=lesson.replace)


def _example(picture: Outsider) -> Example:
    height, width = picture.pixels.shape[:2]
    box = (0, 0, width, height) if picture.is_cut_out else None
    return Example(picture.pixels, mask=picture.mask, box=box)
