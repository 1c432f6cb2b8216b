"""A saved page is its text and its pictures, and knows the pages that it links to."""

import os
from collections.abc import Iterator
from pathlib import Path

from warmer.collection.ids import to_id
from warmer.collection.parts import Details
from warmer.collection.readers import KINDS, Piece, Setting, documents
from warmer.errors import WarmerError
from warmer.features.picture import Pixels
from warmer.media.documents import markup
from warmer.media.documents.addresses import inline_data, is_inline, is_within, local_path
from warmer.media.pictures import decode_picture, read_picture

VERSION = 1


def companions(file: Path, setting: Setting) -> list[Path]:
    """The files of its pictures."""
    sources = (source for source, _ in _Page(file, setting).pictures().values())
    return [source for source in sources if isinstance(source, Path)]


def read(file: Path, setting: Setting) -> Iterator[Piece]:
    """The page, ``text``, and each picture under its path from the page or a digest of its data."""
    page = _Page(file, setting)
    title, text = page.markup.title, page.markup.text
    yield Piece((), "page", Details(title=title or None, links=page.links()))
    yield from documents.text_piece((), text if text.startswith(title) else f"{title}\n{text}")
    for name, (source, caption) in page.pictures().items():
        try:
            data = source if isinstance(source, Path) else inline_data(source)
        except WarmerError as error:
            yield Piece((name,), "image", fault=str(error))
        else:
            yield from documents.picture_piece((name,), data, caption, name)


def picture(file: Path, details: Details, setting: Setting, longest: int) -> Pixels:
    """One of its pictures."""
    source, _ = _Page(file, setting).pictures().get(details.key or "", (None, None))
    if source is None:
        raise WarmerError(f"Cannot read {file}: {documents.changed()}.")
    if isinstance(source, Path):
        return read_picture(source, longest=longest)
    return decode_picture(inline_data(source), longest=longest)


class _Page:
    """A page's markup, with its addresses followed as far as the source folder reaches."""

    def __init__(self, file: Path, setting: Setting) -> None:
        with documents.opened(file, setting) as stream:
            self.markup = markup.parse(documents.whole(stream))
        self._file, self._root = file, setting.source
        # A saved page's base is often still the site's, while its pictures lie beside it.
        base = local_path(self.markup.base + "x", file.parent, self._root)
        self._folder = base.parent if base else file.parent

    def pictures(self) -> dict[str, tuple[Path | str, str]]:
        """By name, each picture's file or ``data:`` address, and its caption."""
        found: dict[str, tuple[Path | str, str]] = {}
        for shown in self.markup.pictures:
            paths = (local_path(address, self._folder, self._root) for address in shown.addresses)
            files = (path for path in paths if path and path.suffix.lower() != ".svg")
            if file := next((path for path in files if is_within(path, self._root)), None):
                name = to_id(Path(os.path.relpath(file, self._file.parent)).as_posix())
                found.setdefault("./text" if name == "text" else name, (file, shown.caption))
            elif address := next(filter(is_inline, shown.addresses), None):
                name = f"inline-{documents.digest(address.encode())}"
                found.setdefault(name, (address, shown.caption))
        return found

    def links(self) -> tuple[str, ...]:
        """The ids that other pages have, or would have once they are saved."""
        ids = []
        for address in dict.fromkeys(self.markup.links):
            if path := local_path(address, self._folder, self._root):
                if os.path.isdir(path):  # noqa: PTH112
                    path /= "index.html"
                if path != self._file and KINDS.get(path.suffix.lower()) == "page":
                    ids.append(to_id(path.relative_to(self._root).as_posix()))
        return tuple(dict.fromkeys(ids))
