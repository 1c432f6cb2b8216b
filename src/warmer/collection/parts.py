"""What is known of an object besides its vectors: where it lies, and what it says."""

import json
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Details:
    """Each is ``None`` where it makes no sense for the object's kind."""

    box: tuple[int, int, int, int] | None = None
    """``(left, top, right, bottom)`` in the pixels of the picture that it is a region of."""
    size: tuple[int, int] | None = None
    """``(width, height)`` of a picture at full size."""
    span: tuple[float, float] | None = None
    """Its start and end, in seconds from the start of the video."""
    title: str | None = None
    """A line to show: a message's subject, a page's title, an attachment's name."""
    text: str | None = None
    """What an object of the kind ``text`` says."""
    links: tuple[str, ...] | None = None
    """The ids of the files that a page links to."""
    key: str | None = None
    """Whatever its reader needs to find it again."""
    faults: tuple[tuple[str, str], ...] | None = None
    """Of an item, the parts that could not be read: what follows the ``#``, and the reason."""

    def to_json(self) -> str:
        """ASCII text, which is empty if nothing is known."""
        known = {name: value for name, value in vars(self).items() if value is not None}
        return json.dumps(known, separators=(",", ":")) if known else ""

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of :meth:`to_json`."""
        known = json.loads(text or "{}")
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in known.items()})  # type: ignore[arg-type]


class Part(str):
    """A part's id, which also tells what the part is and where it lies.

    It serves wherever an id does.

    >>> part = Part("ride.mp4#shot2", "shot", Details(span=(1.2, 3.04)))
    >>> part == "ride.mp4#shot2", part.kind, part.span
    (True, 'shot', (1.2, 3.04))
    """

    kind: str
    box: tuple[int, int, int, int] | None
    """A region's ``(left, top, right, bottom)``, in the pixels of its picture."""
    span: tuple[float, float] | None
    """Its start and end in a video, in seconds."""
    heading: str | None
    """A message's subject, or an attachment's name."""
    text: str | None
    """What a part of the kind ``text`` says."""

    def __new__(cls, id: str, kind: str = "", details: Details = Details()) -> Self:
        part = super().__new__(cls, id)
        part.kind, part.box, part.span = kind, details.box, details.span
        part.heading, part.text = details.title, details.text
        return part

    @property
    def id(self) -> str:
        """The id as plain text."""
        return str(self)

    @property
    def place(self) -> str:
        """Its time range, its box and its heading, as far as it has them, to show to people.

        >>> Part("a.mp4#shot9", "shot", Details(span=(59.96, 3725))).place
        '1:00.0–1:02:05.0'
        """
        span = self.span and "–".join(map(_clock, self.span))
        box = self.box and ",".join(map(str, self.box))
        return " ".join(filter(None, [span, box, self.heading]))

    def to_dict(self) -> dict[str, object]:
        """Its id, its kind and its place, for JSON."""
        return {
            "id": self.id,
            "kind": self.kind,
            "box": self.box,
            "span": self.span,
            "heading": self.heading,
        }


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{whole}:{tenths / 10:04.1f}"
