"""What HTML says, shows and links to."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from warmer import limits
from warmer.errors import import_extra
from warmer.media.charsets import decode

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNSEEN = ["script", "style", "template", "iframe", "noembed", "noframes", "title"]
_BLOCKS = (
    "address,article,aside,blockquote,br,caption,center,dd,details,div,dl,dt,fieldset,figcaption,"
    "figure,footer,form,h1,h2,h3,h4,h5,h6,header,hr,legend,li,main,nav,ol,option,p,pre,section,"
    "summary,table,td,th,tr,ul,button,label,textarea"
)
# These have no end tag, or end where the next one starts.
_FLAT = re.compile(
    "area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|source|td|th|tr|track|wbr|a"
    "|path|rect|circle|line|use|stop|polygon|polyline|ellipse"
)
_TAG = re.compile(r"<(/?)([a-z][a-z0-9-]*)")
_CHARSET = re.compile(
    rb"""(?:<meta[^<>]*?charset|<\?xml[^<>]*?encoding)\s*=[\s"']*([\w:.-]+)""", re.IGNORECASE
)
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+([\d.]+)[wx])?[^,]*")


@dataclass(frozen=True)
class Shown:
    """A picture on a page."""

    addresses: tuple[str, ...]
    """Its versions, the best first. A saved page often holds only one of them."""
    caption: str


@dataclass(frozen=True)
class Markup:
    """All addresses are as the page has them."""

    title: str
    text: str
    """A line for each block, with the captions of pictures where those stand."""
    pictures: tuple[Shown, ...]
    links: tuple[str, ...]
    base: str


def parse(data: bytes, charset: str | None = None) -> Markup:
    """Read HTML as a browser without scripts does. ``charset`` outranks what the page declares."""
    if charset is None and (found := _CHARSET.search(data, 0, 2**14)):
        charset = found[1].decode()
        # A declaration that can be read as ASCII is not in UTF-16.
        charset = None if charset.lower().startswith("utf-16") else charset
    html = decode(data, charset)
    _check_depth(html)
    tree: LexborHTMLParser = import_extra("selectolax.lexbor", "documents").LexborHTMLParser(html)
    title, base = tree.css_first("title:not(svg *)"), tree.css_first("base[href]")
    heading = title or tree.css_first("h1")
    name = " ".join(heading.text().split()) if heading else ""
    tree.strip_tags(_UNSEEN, recursive=True)
    images = tree.css("img")
    pictures = tuple(map(_shown, images))
    links = tuple(
        node.attrs.sget("href") or node.attrs.sget("src")
        for node in tree.css("a[href],area[href],frame[src]")
    )
    # In HTML a line end is a space, so another character stands for the end of a block.
    for image, shown in zip(images, pictures, strict=True):
        image.insert_after(f" {shown.caption} ")
    for node in tree.css(_BLOCKS):
        node.insert_before("\u2029")
        node.insert_after("\u2029")
    blocks = (tree.body.text() if tree.body else "").split("\u2029")
    text = "\n".join(filter(None, (" ".join(block.split()) for block in blocks)))
    return Markup(name, text, pictures, links, base.attrs.sget("href") if base else "")


def _shown(image: LexborNode) -> Shown:
    picture = image.parent if image.parent and image.parent.tag == "picture" else None
    sources = [node for node in picture.iter() if node.tag == "source"] if picture else []
    # Pages that load their pictures late keep a placeholder in "src".
    addresses = [image.attrs.sget(name) for name in ("data-src", "data-original", "src")]
    for node in (image, *sources):
        candidates = _CANDIDATE.findall(node.attrs.sget("srcset"))
        candidates.sort(key=lambda candidate: (len(candidate[1]), candidate[1]), reverse=True)
        addresses += [address for address, _ in candidates]
    caption = image.attrs.sget("alt") or image.attrs.sget("title")
    return Shown(tuple(filter(None, map(str.strip, addresses))), " ".join(caption.split()))


def _check_depth(html: str) -> None:
    """The standard's parser takes time by the square of the depth, so that is judged before."""
    if html.count("<") <= limits.PAGE_DEPTH:
        return
    unclosed: Counter[str] = Counter()
    depth = deepest = 0
    for closes, name in _TAG.findall(html.lower()):
        if not _FLAT.fullmatch(name) and (unclosed[name] or not closes):
            step = -1 if closes else 1
            unclosed[name] += step
            depth += step
            deepest = max(deepest, depth)
    limits.check(deepest, limits.PAGE_DEPTH, "levels of elements", "Save it again from a browser.")
