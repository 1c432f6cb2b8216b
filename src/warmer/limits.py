"""The stated limits on input, each well above what users bring. ``docs/limits.md`` explains them.

They exist so that a small file cannot declare its way to all of a machine's memory.
"""

import json
import re
from itertools import accumulate
from typing import Any

from warmer.errors import WarmerError

PIXELS = 2**31
"""Of one picture or slice that is read whole."""
SEGMENTED_PIXELS = 2**28
"""Of an image or a volume that is divided into segments."""
SAMPLES = 2**33
"""Pixels × slices × channels of an image that is read whole."""
BLOCKWISE_SAMPLES = 2**42
"""The same of one that is denoised in blocks, which would take a core most of a year."""
PLANES = 10_000_000
"""Slices × channels × times that an OME-TIFF declares."""

TABLE_BYTES = 2**32
"""Of a table file, and of a workbook's unpacked contents."""
ROWS = 100_000_000
COLUMNS = 100_000
CELLS = 500_000_000
"""Rows × columns of text, with every row counted as long as the longest."""
SHEET_CELLS = 100_000_000
"""The same in a workbook. calamine, which reads them, has this limit too."""

CLASSES = 1000
"""Different labels of one attribute."""

NESTING = 64
"""Levels of JSON."""

UPLOAD_BYTES = 2**31
UPLOAD_PIXELS = 250_000_000
"""Over all slices and channels of an upload. The colours of one pixel count once."""
DOCUMENT_BYTES = 256 * 2**20
"""Of one page, message or subtitle file. A mailbox may be of any size."""
TEXT_CHARACTERS = 1_000_000
"""How much of the text of one page or message is indexed."""
MAIL_DEPTH = 50
"""Parts within parts of a message, counting forwarded messages."""
PAGE_DEPTH = 10_000
"""Elements within elements of HTML."""
FRAME_PIXELS = 2**26
"""Of one frame of a video: twice those of 8K."""


def check(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a ``count`` past its ``limit``, in words that follow "Cannot read FILE:"."""
    if count > limit:
        raise WarmerError(f"it holds {count:,} {what}, past the limit of {limit:,}. {remedy}")


def parse_json(data: bytes) -> Any:
    """As ``json.loads``, whose recursion deep nesting would end with a ``RecursionError``."""
    text = data.decode(json.detect_encoding(data))
    marks = re.findall(r'"(?:[^"\\]+|\\.)*+"?|([][{}])', text)
    depths = accumulate(1 if mark in "[{" else -1 for mark in marks if mark)
    if any(depth > NESTING for depth in depths):
        raise ValueError(f"the nesting is past the limit of {NESTING} levels")
    return json.loads(text)
