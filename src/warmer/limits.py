"""The stated limits on input, each well above what users bring. ``docs/limits.md`` explains them.

They exist so that a small file cannot declare its way to all of a machine's memory.
"""

from warmer.errors import WarmerError

SAMPLES = 2**32
"""Pixels × slices × channels of an image that is read whole."""
UPLOAD_BYTES = 256 * 2**20
UPLOAD_PIXELS = 64_000_000
"""Over all slices and channels of an upload. The colours of one pixel count once."""


def check(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a ``count`` past its ``limit``, in words that follow "Cannot read FILE:"."""
    if count > limit:
        raise WarmerError(f"it holds {count:,} {what}, past the limit of {limit:,}. {remedy}")
