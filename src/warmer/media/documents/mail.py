"""A message's text and pictures, with those of the messages that it forwards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from functools import partial
from pathlib import PurePosixPath
from typing import cast
from urllib.parse import unquote

from warmer import limits
from warmer.errors import WarmerError
from warmer.media.charsets import decode
from warmer.media.documents import markup
from warmer.media.documents.addresses import inline_data, is_inline
from warmer.media.pictures import SUFFIXES

_HEADER = re.compile(rb"(\xef\xbb\xbf)?\s*(From .*\n)?(?=[!-9;-~]+[ \t]*:)")
_ENCODED = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[ ->@-~]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_LONGEST_HEADER = 4096


@dataclass(frozen=True)
class Attachment:
    """What may be a picture."""

    title: str
    data: bytes


@dataclass(frozen=True)
class Mail:
    """A message, read."""

    subject: str
    text: str
    """Its subject, its sender, what it says, and the names of its attachments."""
    pictures: tuple[Attachment, ...]
    """Attached or inline, each once."""
    faults: tuple[str, ...]
    """Why parts of it were left out."""


def parse(data: bytes) -> Mail:
    """Read a message. Damage within it costs only the part that is damaged."""
    message, found = _message(data, 0), _Found()
    text = "\n".join(filter(None, found.whole(message)))
    pictures = (
        Attachment(found.captions.get(name) or title, data)
        for data, (name, title) in found.pictures.items()
    )
    return Mail(message.header("subject"), text, tuple(pictures), tuple(found.faults))


class _Part(Message):
    """The standard library's lenient message. Its strict one is slow, and fails on real mail."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.depth = depth

    def attach(self, payload: Message | str) -> None:
        cast(_Part, payload).depth = self.depth + 1
        super().attach(payload)

    def get_content_maintype(self) -> str:
        """Keeps the parser out of what lies too deep, and of forwarded, maybe encoded, mail."""
        kind = super().get_content_maintype()
        return "application" if kind == "message" or self.depth > limits.MAIL_DEPTH else kind

    def header(self, name: str) -> str:
        """A header as one line of text."""
        values = (value for key, value in self.raw_items() if key.lower() == name)
        if not (raw := next(values, "")[:_LONGEST_HEADER].encode("ascii", "surrogateescape")):
            return ""
        charset = None if raw.isascii() else self.get_content_charset()
        return _words(decode(raw, charset))

    def filename(self) -> str:
        """The name of an attachment, which some senders encode as they would a subject."""
        plain = Message()
        for name in ("content-disposition", "content-type"):
            if "name" in (value := self.header(name)).lower():
                plain[name] = value
        if not plain:
            return ""
        try:
            return decode((plain.get_filename() or "").encode(errors="replace"))
        except ValueError, TypeError:  # The parameter's encoding is garbled.
            return ""


def _message(data: bytes, depth: int) -> _Part:
    if not (start := _HEADER.match(data)):
        raise WarmerError("it is not a mail message, as it does not start with a header")
    try:
        return message_from_bytes(data[start.end() :], partial(_Part, depth))
    except (ValueError, TypeError) as error:
        raise WarmerError("the headers that divide it into parts are garbled") from error


def _words(header: str) -> str:
    def decoded(match: re.Match[str]) -> str:
        try:
            runs = decode_header(match[0])
        except HeaderParseError:
            return match[0]
        return "".join(run if isinstance(run, str) else decode(run, name) for run, name in runs)

    return " ".join(_ENCODED.sub(decoded, header).split())


def _merged(versions: list[str]) -> Iterator[str]:
    """Versions of one text, without the lines that add no word. Either may be a mere stub."""
    said: set[str] = set()
    for version in sorted(versions, key=len, reverse=True):
        lines = version.split("\n")
        yield from (line for line in lines if not (said and said.issuperset(_WORD.findall(line))))
        said.update(_WORD.findall(version))


@dataclass
class _Found:
    """Walks a message for its lines of text, and keeps all else that it comes upon."""

    pictures: dict[bytes, tuple[str, str]] = field(default_factory=dict)
    """The content id and the title of each."""
    captions: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def whole(self, message: _Part) -> list[str]:
        return [message.header("subject"), message.header("from"), *self._part(message)]

    def _part(self, part: _Part) -> list[str]:
        try:
            limits.check(part.depth, limits.MAIL_DEPTH, "levels of parts", "Save the inner ones.")
            if not part.is_multipart():
                return list(self._leaf(part))
        except WarmerError as error:
            self.faults.append(str(error))
            return []
        texts = [self._part(inner) for inner in cast(list[_Part], part.get_payload())]
        if part.get_content_subtype() == "alternative":
            return list(_merged(["\n".join(lines) for lines in texts]))
        return [line for lines in texts for line in lines]

    def _leaf(self, part: _Part) -> Iterator[str]:
        kind, name = part.get_content_type(), part.filename()
        suffix = PurePosixPath(name).suffix.lower()
        data = cast(bytes, part.get_payload(decode=True) or b"")
        content_id = part.header("content-id").strip("<>")
        yield name
        if kind in ("message/rfc822", "message/global") or suffix == ".eml":
            yield from self.whole(_message(data, part.depth + 1))
        elif kind.startswith("image/") or suffix in SUFFIXES or content_id in self.captions:
            self.pictures.setdefault(data, (content_id, name))
        elif kind == "text/html":
            yield self._html(markup.parse(data, part.get_content_charset()))
        elif kind == "text/plain" or kind.startswith("multipart/"):  # Its boundary is missing.
            yield decode(data, part.get_content_charset()).replace("\r\n", "\n").strip()

    def _html(self, page: markup.Markup) -> str:
        for shown in page.pictures:
            for address in shown.addresses[:1]:
                if address[:4].lower() == "cid:":
                    self.captions[unquote(address[4:])] = shown.caption
                elif is_inline(address):
                    try:
                        self.pictures.setdefault(inline_data(address), ("", shown.caption))
                    except WarmerError as error:
                        self.faults.append(str(error))
        return page.text
