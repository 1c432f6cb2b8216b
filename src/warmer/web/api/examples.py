"""Examples that are not simply objects of the collection: uploads, and boxes drawn on pictures."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field

from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.search.examples import Example, Outsider
from warmer.search.feedback import Mark
from warmer.web import pictures
from warmer.web.api import Body, TheSessions, TheUpload
from warmer.web.api.searches import Asking, Count, Owner, State
from warmer.web.drafts import Step
from warmer.web.edition import Edition

router = APIRouter(prefix="/searches", tags=["searches"])

Share = Annotated[float, Field(ge=0, le=1)]


class ExampleMark(Body):
    mark: Mark | None


class Box(Body):
    box: tuple[Share, Share, Share, Share]
    """Left, top, right and bottom, in shares of the picture's width and height."""
    count: Count = 20

    def on(self, pixels: Pixels) -> tuple[int, int, int, int]:
        """In whole pixels, of which it holds at least one."""
        corners, size = np.reshape(self.box, (2, 2)), pixels.shape[1::-1]
        if (corners[0] >= corners[1]).any():
            raise WarmerError("The box is empty. Give its left, top, right and bottom.")
        left, top = np.floor(corners[0] * size).astype(int).tolist()
        right, bottom = np.ceil(corners[1] * size).astype(int).tolist()
        return left, top, right, bottom


class ItemBox(Box):
    item: int

    def cut(self, edition: Edition) -> Outsider:
        id = edition.id(self.item)
        box = self.on(edition.collection.picture(id, longest=None))
        return Outsider.of(Example(id, box=box), edition.collection)


class BoxStart(ItemBox):
    query: Asking = Asking()


@router.post("/upload")
def start_from_picture(
    sessions: TheSessions,
    owner: Owner,
    upload: TheUpload,
    count: Annotated[Count, Query()] = 20,
    kind: str | None = None,
) -> State:
    """Start from the image file that is the body."""
    step = Step([], _read(sessions, upload), [(0, "relevant")], Asking(kind=kind).to_query())
    return State.of(sessions.start(owner, count, step, example=upload.name))


@router.post("/box")
def start_from_box(sessions: TheSessions, owner: Owner, body: BoxStart) -> State:
    """Start from a box on a picture of the collection, which is then not offered itself."""
    edition = sessions.library.latest()
    step = Step([(body.item, None)], body.cut(edition), [(0, "relevant")], body.query.to_query())
    name = f"a box on {edition.id(body.item).rpartition('/')[2]}"
    return State.of(sessions.start(owner, body.count, step, example=name))


@router.post("/{key}/examples/upload")
def add_picture(sessions: TheSessions, key: str, upload: TheUpload) -> State:
    """Add the image file that is the body, as a relevant example."""
    picture = _read(sessions, upload)
    with sessions.using(key) as session:
        session.do(Step(picture=picture, examples=[(len(session.tally.pictures), "relevant")]))
        return State.of(session)


@router.post("/{key}/examples/box")
def add_box(sessions: TheSessions, key: str, body: ItemBox) -> State:
    """Add a box on a picture of the collection as a relevant example, and fill the page anew."""
    with sessions.using(key) as session:
        tally, picture = session.tally, body.cut(session.edition)
        source = body.item, tally.seen.get(body.item)
        step = Step([source], picture, [(len(tally.pictures), "relevant")], instead=True)
        session.do(step, show=body.count)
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
        session.picture(number)
        session.do(Step(examples=[(number, body.mark)]))
        return State.of(session)


@router.post("/{key}/examples/{number}/box")
def crop_example(sessions: TheSessions, key: str, number: int, body: Box) -> State:
    """Put a box on an outside example in that example's place, and fill the page anew."""
    with sessions.using(key) as session:
        whole, tally = session.picture(number), session.tally
        part = Example(whole.pixels, mask=whole.mask, box=body.on(whole.pixels))
        marks = [(number, None), (len(tally.pictures), tally.examples[number] or "relevant")]
        picture = Outsider.of(part, session.edition.collection)
        session.do(Step(picture=picture, examples=marks, instead=True), show=body.count)
        return State.of(session)


def _read(sessions: TheSessions, upload: TheUpload) -> Outsider:
    upload.check_pixels()
    with upload.folder, upload.named_in_errors():
        return Outsider.of(Example(upload.path), sessions.library.latest().collection)
