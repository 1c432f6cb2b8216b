"""Well logs in the Log ASCII Standard, versions 1.2 and 2.0, wrapped or not."""

import logging
import re
from collections.abc import Mapping, Sequence
from functools import partial
from io import StringIO
from numbers import Real
from pathlib import Path

import numpy as np

from warmer.errors import WarmerError
from warmer.media.tables import packed
from warmer.media.tables.sheet import Cells, Format, Sheet, check_span
from warmer.media.tables.text import Encoding, Text

_DATA = re.compile(r"^[^\S\n]*~A.*\n", re.IGNORECASE | re.MULTILINE)
_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#.*\n)*+~V", re.IGNORECASE)
_REMARK = re.compile(r"[#`\x1a].*")
_GAP = re.compile(rf"((?:\s|{_REMARK.pattern})+)")
_RUN_ON = re.compile(r"-(?<=\d-)(?=\d*\.)")  # Fixed-width writers leave no space before a minus.

# lasio's remarks on headers are not ours to print.
logging.getLogger("lasio").addHandler(logging.NullHandler())


def is_log(start: bytes) -> bool:
    """Whether a file starts as the standard asks."""
    return bool(_START.match(start))


def _read(path: Path) -> Sheet:
    import lasio

    file = Text.read(path)
    text = file.string()
    if (section := _DATA.search(text)) is None:
        raise WarmerError("it has no ~A section of data. Save the log as LAS 2.0")
    header, text = text[: section.end() - 1].split("\n"), text[section.end() : -1]
    log = lasio.read(
        StringIO("\n".join(header)),
        ignore_data=True,
        ignore_header_errors=True,
        mnemonic_case="upper",
    )
    headings = [(curve.mnemonic, curve.unit) for curve in log.curves]
    if not headings:
        raise WarmerError("its ~Curve section names no curves")
    wrapped = "WRAP" in log.version and str(log.version["WRAP"].value).upper() == "YES"
    null = log.well["NULL"].value if "NULL" in log.well else None

    text = _RUN_ON.sub(" -", text)
    bare = _REMARK.sub("", text) if any(mark in text for mark in "#`\x1a") else text
    found = None if '"' in bare else packed.split(f"{bare}\n".encode(), " ")
    cells, counts = found or (bare.split(), np.array([len(n.split()) for n in bare.split("\n")]))
    uneven = np.flatnonzero((counts != 0) & (counts != len(headings)))
    if uneven.size and not wrapped:
        raise WarmerError(
            f"line {len(header) + uneven[0] + 1} has {counts[uneven[0]]} values for "
            f"{len(headings)} curves. Complete or remove it"
        )
    check_span(len(cells) // len(headings), len(headings), filled=len(cells))
    if len(cells) % len(headings):
        raise EOFError(f"its {len(cells)} values do not fill rows of {len(headings)} curves")
    columns = [cells[index :: len(headings)] for index in range(len(headings))]
    rewrite = partial(_rewrite, header, text, len(headings), file.encoding)
    return Sheet(columns, rewrite, ".", float(null) if isinstance(null, Real) else None, headings)


def _rewrite(
    header: Sequence[str],
    text: str,
    curves: int,
    encoding: Encoding,
    path: Path,
    changed: Mapping[int, Cells],
) -> None:
    """Put each new value where the old one ended, so that all else stays as it was."""
    parts = _GAP.split("\n" + text)[1:]  # The gap before each value, and the value.
    for curve, cells in changed.items():
        for at, new in zip(range(2 * curve, len(parts), 2 * curves), cells, strict=False):
            gap = parts[at].rstrip(" ")
            room = len(parts[at]) - len(gap) + len(parts[at + 1])
            parts[at : at + 2] = gap, (new if gap else " " + new).rjust(room)
    encoding.write(path, [*header, "".join(parts)[1:]])


FORMAT = Format((".las",), _read, None)
