"""Segments a file into a file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from warmer.analysis.segments.find import segment
from warmer.analysis.segments.result import Segments, painted
from warmer.errors import WarmerError
from warmer.media.formats import check_writable, read_image, write_image
from warmer.media.image import Image

_PICTURES = ".png", ".jpg", ".jpeg", ".webp", ".bmp"


def holds_labels(target: Path) -> bool:
    """Whether a file of this name gets the labels themselves, and not a picture of them."""
    return target.suffix.lower() not in _PICTURES


def segment_file(
    source: Path, target: Path | None, *, levels: int, axes: str | None = None
) -> Segments:
    """Write the labels with a channel for each level, or a picture of the levels side by side."""
    if target:
        check_writable(target, Image(np.zeros((2, 2), np.uint8), "YX"))
    image = read_image(source)
    values = np.ma.masked_array(image.measured().shown().values, image.gaps())
    try:
        labels = segment(values, levels=levels, axes=axes or image.axes)
    except WarmerError as error:
        raise WarmerError(f"Cannot segment {source}. {error}") from error
    if target and holds_labels(target):
        spatial = "".join(axis for axis in (axes or image.axes).upper() if axis in "ZYX")
        stored = np.asarray(labels, np.uint16 if labels.counts[0] < 2**16 else np.uint32)
        placed = Image(stored, f"C{spatial}", spacing=image.spacing, dpi=image.dpi)
        write_image(target, replace(placed, affine=image.affine))
    elif target:
        picture, shown = labels.shown(4096)
        write_image(target, Image(np.hstack([painted(picture, level) for level in shown]), "YXS"))
    return labels
