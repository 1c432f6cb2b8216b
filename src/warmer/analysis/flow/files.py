"""Finds the flow between two image files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.flow.estimate import check_model, flow
from warmer.analysis.flow.result import Flow
from warmer.errors import WarmerError
from warmer.media.flo import check_flow_format, write_flow
from warmer.media.formats import check_writable, read_image, write_image
from warmer.media.image import Image


def flow_files(
    first: Path,
    second: Path,
    *,
    output: Path | None = None,
    warped: Path | None = None,
    model: str = "edges",
    lame_ratio: float | None = None,
) -> Flow:
    """Find the :func:`flow` and write it to ``output``.

    The second image, moved onto the first, goes to ``warped`` in its own bit depth.
    """
    check_model(model, lame_ratio)
    if output:
        check_flow_format(output)
    images = read_image(first), read_image(second)
    if warped:
        check_writable(warped, images[1])
    frames = list(map(_frame, (first, second), images, strict=True))
    if images[0].inverted != images[1].inverted:
        frames[0] = -frames[0].astype(np.float64)
    try:
        found = flow(*frames, model=model, lame_ratio=lame_ratio)
    except WarmerError as error:
        raise WarmerError(f"Cannot find the flow from {first} to {second}. {error}") from error
    if output:
        write_flow(output, found)
    if warped:
        write_image(warped, _refilled(images[1], found.warp(frames[1])))
    return found


def _frame(path: Path, image: Image) -> NDArray[Any]:
    """An image's measurements as ``(H, W, channels)``, masked at its gaps."""
    sizes = dict(zip(image.axes, image.values.shape, strict=True))
    pictures = image.values.size // (sizes.get("S") or sizes.get("C", 1))
    if not {"Y", "X"} <= sizes.keys() or pictures != sizes["Y"] * sizes["X"]:
        raise WarmerError(
            f"{path} holds data of shape {image.values.shape} with axes {image.axes}, and not one "
            "picture. Save each frame to a file of its own."
        )
    values = _rows_first(image, np.ma.masked_array(image.measured().values, image.gaps()))
    return values.reshape(sizes["Y"], sizes["X"], -1)


def _rows_first(image: Image, values: NDArray[Any]) -> NDArray[Any]:
    return np.moveaxis(values, (image.axes.index("Y"), image.axes.index("X")), (0, 1))


def _refilled(image: Image, frame: NDArray[np.floating]) -> Image:
    """``image`` with a frame's values. Gaps become its no-data value, or else NaN or zero."""
    values = np.empty(image.values.shape, frame.dtype)
    view = _rows_first(image, values)
    view[:] = frame.reshape(view.shape)
    gaps, floats = np.isnan(values), image.values.dtype.kind == "f"
    result = image.with_values(np.nan_to_num(values))
    result.values[gaps] = image.nodata if image.nodata is not None else np.nan if floats else 0
    if image.alpha is None:
        return result
    lost = gaps.any(axis=-1) if "S" in image.axes else gaps
    return replace(result, alpha=image.alpha.max() * ~lost)
