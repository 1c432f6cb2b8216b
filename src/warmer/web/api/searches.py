"""Searching. Every change is written down before it is answered."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from warmer.search import saved
from warmer.search.feedback import Mark
from warmer.web.api import Body, TheSessions
from warmer.web.drafts import Query, Step, Summary, new_key
from warmer.web.edition import Item
from warmer.web.session import Session

router = APIRouter(prefix="/searches", tags=["searches"])

_OWNER = "warmer-visitor"
_MOST_ON_A_PAGE = 200
Count = Annotated[int, Field(ge=1, le=_MOST_ON_A_PAGE)]
Name = Annotated[str, Field(max_length=200)]
type Format = Literal["csv", "xlsx", "json", "pdf"]


class Asking(Body):
    """As ``Search`` takes them. A keyword or a concept after a minus sign is unwanted."""

    text: Annotated[str | None, Field(max_length=1000)] = None
    kind: str | None = None
    keywords: list[Name] = Field(default_factory=list)
    concepts: list[Name] = Field(default_factory=list)

    def to_query(self) -> Query:
        return Query((self.text or "").strip() or None, self.kind, self.keywords, self.concepts)


class Asked(Body):
    query: Asking = Asking()
    count: Count = 20


class Start(Asked):
    """Objects to find more like, a query, both or neither; or else the name of a saved search."""

    like: list[int] = Field(default_factory=list)
    resume: str | None = None


class Marking(Body):
    marks: dict[int, Mark | None] = Field(default_factory=dict)
    """By item number. ``null`` clears a mark."""


class Turn(Marking):
    count: Count = 20
    thumbnails: bool = False
    """Send those that are at hand along, which spares a browser a request for each."""


class Saving(Body):
    name: Name
    replace: bool = False


@dataclass(frozen=True)
class Page:
    number: int
    items: list[Item]
    thumbnails: dict[int, str]
    """JPEG in Base64, by the number of the item, or of its match where that is a whole picture."""

    @classmethod
    def of(cls, session: Session, *, thumbnails: bool = False) -> Page:
        edition, page = session.edition, session.tally.page
        rows = edition.collection.generation.rows_of
        pairs = zip(rows(page).tolist(), rows(n or 0 for n in page.values()).tolist(), strict=True)
        near = session.tally.query.text
        items = [edition.item(row, match=part, near=near) for row, part in pairs if row >= 0]
        shown = (i.match if i.match and i.match.version and not i.match.box else i for i in items)
        jpegs = {i.number: edition.thumbnails.at_hand(i.id) for i in shown if thumbnails}
        texts = {number: b64encode(jpeg).decode() for number, jpeg in jpegs.items() if jpeg}
        return cls(session.tally.pages, items, texts)


@dataclass(frozen=True)
class State:
    key: str
    name: str | None
    saved: bool
    query: Query
    text_is_unmatched: bool
    can_undo: bool
    page: Page
    marks: list[tuple[Item, Mark]]
    examples: dict[int, Mark]

    @classmethod
    def of(cls, session: Session) -> State:
        draft, tally = session.draft, session.tally
        marks = {number: mark for number, mark in tally.seen.items() if mark}
        return cls(
            draft.key,
            draft.name,
            draft.saved,
            tally.query,
            tally.query.text is not None and session.search.text_is_unmatched,
            session.can_undo,
            Page.of(session),
            [(item, marks[item.number]) for item in session.edition.numbered(marks)],
            {number: mark for number, mark in tally.examples.items() if mark},
        )


@dataclass(frozen=True)
class Outlook:
    weights: dict[str, float]
    expected: float
    """How many relevant items are expected among those that have not been shown."""
    probability: float
    """The chance that there is any."""


@dataclass(frozen=True)
class Searches:
    drafts: list[Summary]
    saved: dict[str, int]
    """How many objects each has found."""


async def _owner(request: Request, response: Response) -> str:
    """A browser is told apart only so that it can be shown its own drafts."""
    owner = request.cookies.get(_OWNER) or new_key()
    response.set_cookie(_OWNER, owner, max_age=400 * 86400, httponly=True, samesite="lax")
    return owner


Owner = Annotated[str, Depends(_owner)]


@router.get("")
def searches(sessions: TheSessions, owner: Owner) -> Searches:
    """This browser's drafts, and everyone's saved searches."""
    return Searches(sessions.drafts.of(owner), saved.found_by(sessions.library.path))


@router.post("")
def start(sessions: TheSessions, owner: Owner, body: Start) -> State:
    """Start a search, and show its first page."""
    if body.resume is not None:
        return State.of(sessions.resume(owner, body.count, body.resume))
    edition = sessions.library.latest()
    names = [edition.id(number).rpartition("/")[2] for number in body.like]
    step = Step([(number, "relevant") for number in body.like], query=body.query.to_query())
    return State.of(sessions.start(owner, body.count, step, example=next(iter(names), None)))


@router.delete("", status_code=204)
def delete(sessions: TheSessions, name: str) -> None:
    """Delete a saved search. What the collection learned from it is forgotten."""
    sessions.delete_saved(name)


@router.get("/{key}")
def state(sessions: TheSessions, key: str) -> State:
    """The search as it stands."""
    with sessions.using(key) as session:
        return State.of(session)


@router.delete("/{key}", status_code=204)
def discard(sessions: TheSessions, key: str) -> None:
    """Delete the draft. What was saved from it stays."""
    sessions.discard(key)


@router.post("/{key}/marks", status_code=204)
def mark(sessions: TheSessions, key: str, body: Marking) -> None:
    """Mark any items of the collection. Sending the same marks again changes nothing."""
    with sessions.using(key) as session:
        session.take(list(body.marks.items()))


@router.post("/{key}/next")
def turn(sessions: TheSessions, key: str, body: Turn) -> Page:
    """One round: take marks, and show the next page."""
    with sessions.using(key) as session:
        session.take(list(body.marks.items()), show=body.count)
        return Page.of(session, thumbnails=body.thumbnails)


@router.post("/{key}/query")
def ask(sessions: TheSessions, key: str, body: Asked) -> State:
    """Change the query, and fill the page anew. The marks stay."""
    with sessions.using(key) as session:
        session.do(Step(query=body.query.to_query(), instead=True), show=body.count)
        return State.of(session)


@router.post("/{key}/undo")
def undo(sessions: TheSessions, key: str) -> State:
    """Take back the last request that changed the search."""
    with sessions.using(key) as session:
        session.undo()
        return State.of(session)


@router.get("/{key}/outlook")
def outlook(sessions: TheSessions, key: str) -> Outlook:
    """How much each feature counts, and what is likely to be left."""
    with sessions.using(key) as session:
        search = session.search
        left = search.remaining()
        return Outlook(search.weights, left.expected, left.probability)


@router.post("/{key}/save")
def save(sessions: TheSessions, key: str, body: Saving) -> State:
    """Save the search in the collection. Another search's name needs ``replace``."""
    with sessions.using(key) as session:
        session.save(body.name, overwrite=body.replace)
        return State.of(session)


@router.get("/{key}/export", response_class=Response)
def export(sessions: TheSessions, key: str, format: Format = "csv") -> Response:
    """What ``Search.export`` writes."""
    with sessions.using(key) as session:
        return exported(session.search.export, format)


def exported(write: Callable[[Path], None], format: Format) -> Response:
    """A download of what ``write`` puts in a file."""
    with TemporaryDirectory() as folder:
        write(file := Path(folder, f"export.{format}"))
        headers = {"Content-Disposition": "attachment"}
        return Response(file.read_bytes(), headers=headers, media_type=guess_type(file)[0])
