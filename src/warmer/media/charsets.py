"""Bytes as text, whatever their encoding, and whether or not they name it truly."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

from charset_normalizer import from_bytes

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Programs name a standard, and then write the wider set that their system has.
_WIDER = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_ALIASES = {"windows-874": "cp874", "windows-31j": "cp932", "iso-8859-8-i": "iso8859-8"}
# Python has these codecs, but they say nothing of how text is stored.
_UNINFORMATIVE = {"ascii", "idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}
_CUSTOMARY = (
    *(f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 874, 932, 949, 950)),
    *("koi8_r", "gb18030", "euc_jp", "utf_16_le", "utf_16_be"),
)
_SURROGATES = re.compile("[\ud800-\udfff]")
# Western words have their few accents among plain letters, and use none of these signs as letters.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\x80-\xff]{5}|[a-z][\xb3\xb9\xbf\x9a\x9e\x9f][a-z]|\0")


def decode(data: bytes, declared: str | None = None) -> str:
    """Text from any bytes. It never fails, and what it gives can be stored.

    A byte-order mark counts most, then being UTF-8 (which no other text is by chance), then the
    ``declared`` encoding, then a guess.

    >>> decode("Привет".encode("koi8-r"), "KOI8-R"), decode("café".encode(), "latin-1")
    ('Привет', 'café')
    """
    if declared is None and data.isascii() and b"\x1b" not in data:
        return data.decode()
    for mark, name in _MARKS.items():
        if data.startswith(mark):
            return data.decode(name, "replace")
    codec = _codec(declared) or ("iso2022_jp_ext" if b"\x1b$B" in data else None)
    # Some encodings keep to ASCII's bytes and mean other things by them.
    if not (data.isascii() and codec):
        with suppress(UnicodeError):
            return data.decode()
    text = data.decode(codec, "replace") if codec else None
    if text is None or 2 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore")):
        text = data.decode(_guess(data), "replace")
    return _SURROGATES.sub("\ufffd", text)


@lru_cache
def _codec(label: str | None) -> str | None:
    label = (label or "").strip().lower().removeprefix("x-")
    with suppress(LookupError, ValueError):
        name = codecs.lookup(_ALIASES.get(label, label)).name
        if name not in _UNINFORMATIVE:
            b" ".decode(name, "replace")  # It refuses codecs that do not give text.
            return _WIDER.get(name, name)
    return None


def _guess(data: bytes) -> str:
    if _NOT_WESTERN.search(data) and (best := from_bytes(data, cp_isolation=[*_CUSTOMARY]).best()):
        return best.encoding
    return "cp1252"
