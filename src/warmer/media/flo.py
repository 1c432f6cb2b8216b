"""Files of optical flow: Middlebury's ``.flo``, NPY and TIFF. A flow is ``(H, W, 2)``, (dx, dy)."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warmer.errors import WarmerError
from warmer.media.formats import write_image
from warmer.media.image import Image
from warmer.media.input import first_bytes, unreadable
from warmer.media.output import whole_file

_SUFFIXES = (".flo", ".npy", ".tif", ".tiff")
_HEADER = struct.Struct("<4sII")
_TAG = b"PIEH"
_UNKNOWN = 1e9
"""A ``.flo`` file marks unknown motion with a larger number than this."""


def check_flow_format(path: Path) -> None:
    """Refuse, before any work is done, a file name that a flow cannot be saved under."""
    if path.suffix.lower() not in _SUFFIXES:
        raise WarmerError(
            f"Cannot write a flow to {path}. End its name with one of: {', '.join(_SUFFIXES)}."
        )


def write_flow(path: Path, flow: NDArray[np.floating]) -> None:
    """Write float32 in the format that the extension names. TIFF gets dx and dy as two channels."""
    check_flow_format(path)
    vectors = np.asarray(flow, np.float32)
    match path.suffix.lower():
        case ".npy":
            write_image(path, Image(vectors, "YXC"))
        case ".flo":
            height, width, _ = vectors.shape
            with whole_file(path) as draft, draft.open("wb") as file:
                file.write(_HEADER.pack(_TAG, width, height))
                file.write(np.nan_to_num(vectors, nan=10 * _UNKNOWN).astype("<f4").tobytes())
        case _:
            write_image(path, Image(np.moveaxis(vectors, 2, 0), "CYX"))


def read_flo(path: Path | str) -> NDArray[np.float32]:
    """Read a ``.flo`` file, with NaN where the motion is unknown."""
    path = Path(path)
    try:
        start = first_bytes(path, _HEADER.size)
        if not start.startswith(_TAG):
            raise WarmerError("it is not a Middlebury .flo file")
        _, width, height = _HEADER.unpack(start)
        vectors = np.fromfile(path, "<f4", offset=_HEADER.size).reshape(height, width, 2)
    except (OSError, ValueError, struct.error, WarmerError) as error:
        raise unreadable(path, error) from error
    vectors[(np.abs(vectors) > _UNKNOWN).any(axis=2)] = np.nan
    return vectors
