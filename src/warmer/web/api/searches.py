"""Searching. Every change is written down before it is answered."""

from base64 import b64encode
from dataclasses import dataclass
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from warmer.search.examples import Example, Outsider
from warmer.search.feedback import Mark
from warmer.search.search import Search
from warmer.web import pictures
from warmer.web.api import TheSessions, TheUpload
from warmer.web.drafts import Summary, new_key
from warmer.web.library import Item
from warmer.web.session import Session

router = APIRouter(prefix="/searches", tags=["searches"])

_OWNER = "warmer-visitor"
_MOST_ON_A_PAGE = 200
Count = Annotated[int, Field(ge=1, le=_MOST_ON_A_PAGE)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Start(_Body):
    """Items to find more like, words, both or neither; or else the name of a saved search."""

    like: list[int] = []
    text: Annotated[str | None, Field(max_length=1000)] = None
    resume: str | None = None
    count: Count = 20


class Marking(_Body):
    marks: dict[int, Mark | None] = {}
    """By item number. ``null`` clears a mark."""


class Turn(Marking):
    count: Count = 20
    thumbnails: bool = False
    """Send those that are at hand along, which spares a browser a request for each."""


class ExampleMark(_Body):
    mark: Mark | None


class Saving(_Body):
    name: Annotated[str, Field(max_length=200)]
    replace: bool = False


@dataclass(frozen=True)
class Page:
    number: int
    items: list[Item]
    thumbnails: dict[int, str]
    """JPEG in Base64, by item number."""

    @classmethod
    def of(cls, session: Session, *, thumbnails: bool = False) -> "Page":
        items = session.edition.numbered(session.tally.page)
        jpegs = {i.number: session.edition.thumbnails.at_hand(i.id) for i in items if thumbnails}
        texts = {number: b64encode(jpeg).decode() for number, jpeg in jpegs.items() if jpeg}
        return cls(session.tally.pages, items, texts)


@dataclass(frozen=True)
class State:
    key: str
    name: str | None
    saved: bool
    text: str | None
    can_undo: bool
    page: Page
    marks: list[tuple[Item, Mark]]
    examples: dict[int, Mark]

    @classmethod
    def of(cls, session: Session) -> "State":
        draft, tally = session.draft, session.tally
        marks = {number: mark for number, mark in tally.seen.items() if mark}
        return cls(
            draft.key,
            draft.name,
            draft.saved,
            draft.origin.text,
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
    saved: list[str]


async def _owner(request: Request, response: Response) -> str:
    """A browser is told apart only so that it can be shown its own drafts."""
    owner = request.cookies.get(_OWNER) or new_key()
    response.set_cookie(_OWNER, owner, max_age=400 * 86400, httponly=True, samesite="lax")
    return owner


Owner = Annotated[str, Depends(_owner)]


@router.get("")
def searches(sessions: TheSessions, owner: Owner) -> Searches:
    """This browser's drafts, and everyone's saved searches."""
    return Searches(sessions.drafts.of(owner), Search.names(sessions.library.latest().collection))


@router.post("")
def start(sessions: TheSessions, owner: Owner, body: Start) -> State:
    """Start a search, and show its first page."""
    if body.resume is not None:
        return State.of(sessions.resume(owner, body.count, body.resume))
    text = (body.text or "").strip() or None
    return State.of(sessions.start(owner, body.count, like=body.like, text=text))


@router.post("/upload")
def start_from_picture(
    sessions: TheSessions, owner: Owner, upload: TheUpload, count: Annotated[Count, Query()] = 20
) -> State:
    """Start from the image file that is the body."""
    return State.of(sessions.start(owner, count, picture=(upload.name, _example(sessions, upload))))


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


@router.post("/{key}/examples/upload")
def add_example(sessions: TheSessions, key: str, upload: TheUpload) -> State:
    """Add the image file that is the body, as a relevant example."""
    picture = _example(sessions, upload)
    with sessions.using(key) as session:
        session.add_example(picture)
        return State.of(session)


@router.get("/{key}/examples/{number}", response_class=Response)
def example(sessions: TheSessions, key: str, number: int) -> Response:
    """An outside example, as a PNG."""
    with sessions.using(key) as session:
        return pictures.png(session.picture(number).pixels)


@router.post("/{key}/examples/{number}")
def mark_example(sessions: TheSessions, key: str, number: int, body: ExampleMark) -> State:
    """Change an outside example's mark, or take the example away with ``null``."""
    with sessions.using(key) as session:
        session.mark_example(number, body.mark)
        return State.of(session)


@router.post("/{key}/save")
def save(sessions: TheSessions, key: str, body: Saving) -> State:
    """Save the search in the collection. Another search's name needs ``replace``."""
    with sessions.using(key) as session:
        session.save(body.name, overwrite=body.replace)
        return State.of(session)


@router.get("/{key}/export", response_class=Response)
def export(
    sessions: TheSessions, key: str, format: Literal["csv", "xlsx", "json", "pdf"] = "csv"
) -> Response:
    """What ``Search.export`` writes."""
    with sessions.using(key) as session, TemporaryDirectory() as folder:
        session.search.export(file := Path(folder, f"search.{format}"))
        headers = {"Content-Disposition": "attachment"}
        return Response(file.read_bytes(), headers=headers, media_type=guess_type(file)[0])


def _example(sessions: TheSessions, upload: TheUpload) -> Outsider:
    upload.check_pixels()
    with upload.folder, upload.named_in_errors():
        return Outsider.of(Example(upload.path), sessions.library.latest().collection)
