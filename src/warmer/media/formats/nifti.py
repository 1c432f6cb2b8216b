"""NIfTI volumes. Their axes are reversed on reading, so that X is last as everywhere else."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import recfunctions

from warmer.errors import WarmerError, import_extra
from warmer.media.image import Extent, Format, Image, check_size, shown_part
from warmer.media.input import first_bytes

_AXES = "XYZTC"
_MICRONS = {"meter": 1e6, "mm": 1e3, "micron": 1.0}
_GZIP = b"\x1f\x8b"
_DENSEST = 1032  # The most bytes that gzip packs into one.


def _version(start: bytes) -> int:
    """1 or 2, or 0 for a file of another kind."""
    if start.startswith(_GZIP):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, 348)
    return 1 if start[344:347] == b"n+1" else 2 if start[4:7] == b"n+2" else 0


@contextmanager
def _open(path: Path) -> Iterator[tuple[Any, str]]:
    """The volume, not yet read, and its axes. ``nibabel.load`` would go by the extension."""
    nibabel, start = import_extra("nibabel", "volumes"), first_bytes(path, 1024)
    kind = nibabel.Nifti2Image if _version(start) == 2 else nibabel.Nifti1Image
    with gzip.open(path) if start.startswith(_GZIP) else path.open("rb") as stream:
        file = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
        if not 2 <= len(file.shape) <= len(_AXES):
            raise WarmerError(f"it has {len(file.shape)} dimensions, and 2 to 5 are understood")
        yield file, _AXES[: len(file.shape)]


def _orientation(file: Any) -> int:
    """As EXIF numbers it, the turn that shows a slice as radiologists and DICOM files do."""
    if not (file.header["sform_code"] or file.header["qform_code"]):
        return 1
    towards = np.abs(file.affine[:3, :2]).argmax(axis=0)
    # Right, front and top are shown on the left or above.
    mirror_x, mirror_y = (file.affine[towards, [0, 1]] > 0).tolist()
    turns = (5, 8, 6, 7) if towards[0] > towards[1] else (1, 2, 4, 3)
    return turns[int(mirror_x + 2 * mirror_y)]


def _measure(path: Path) -> Extent:
    with _open(path) as (file, axes):
        return Extent.of(file.shape, axes, _orientation(file))


def _read(path: Path, preview: int | None) -> Image:
    with _open(path) as (file, axes):
        header, stored, count = file.header, file.dataobj, math.prod(map(int, file.shape))
        pixels = int(file.shape[0]) * int(file.shape[1])
        check_size(pixels if preview else count, pixels=pixels)
        # nibabel fills memory for all that the header declares before it reads any.
        room = path.stat().st_size * (_DENSEST if first_bytes(path, 2) == _GZIP else 1)
        if count * stored.dtype.itemsize > room:
            raise EOFError(f"it is too small for {count:,} samples")
        if preview:
            unscaled = type(stored)(stored.file_like, (stored.shape, stored.dtype, stored.offset))
            samples = unscaled[shown_part(file.shape, axes)]
        else:
            samples = stored.get_unscaled()
            stored.file_like.read(1)  # Only at its end does gzip compare its checksum.
    samples, axes = samples.T, axes[::-1]
    if samples.dtype.names:
        samples, axes = recfunctions.structured_to_unstructured(samples), axes + "S"
    millimetres = _MICRONS.get(header.get_xyzt_units()[0], 1e3) / 1e3
    spacing = {axis: float(d) for axis, d in zip("XYZ", header.get_zooms(), strict=False) if d > 0}
    image = Image.from_samples(samples, axes, has_alpha="S" in axes and samples.shape[-1] == 4)
    return replace(
        image.with_spacing(spacing, 1e3 * millimetres),
        scaling=(float(stored.slope), float(stored.inter)),
        affine=np.diag([millimetres] * 3 + [1]) @ file.affine,
        native={"nifti": header},
    ).upright(_orientation(file) if preview else 1)


def _write(path: Path, image: Image) -> None:
    nibabel = import_extra("nibabel", "volumes")
    samples: Any = image.samples()
    axes = image.axes.replace("S", "")
    if samples.ndim > len(axes):
        colours = np.dtype([(name, "u1") for name in "RGBA"[: samples.shape[-1]]])
        samples = np.ascontiguousarray(samples).view(colours)[..., 0]
    wanted = _AXES[: 1 + max(map(_AXES.index, axes))]
    lacking = "".join(axis for axis in wanted if axis not in axes)
    samples = samples[(None,) * len(lacking)].transpose([(lacking + axes).index(a) for a in wanted])

    if header := image.native.get("nifti"):
        kind = nibabel.Nifti2Image if header["sizeof_hdr"] == 540 else nibabel.Nifti1Image
        file = kind(samples, None, header, dtype=samples.dtype)
    else:
        sizes = [image.spacing.get(axis, 1) * (image.microns or 1e3) / 1e3 for axis in "XYZ"]
        affine = np.diag([*sizes, 1]) if image.affine is None else image.affine
        file = nibabel.Nifti1Image(samples, affine, dtype=samples.dtype)
        file.header.set_xyzt_units("mm" if image.microns else None)
        if image.affine is not None:
            file.set_qform(affine, "scanner")
            file.set_sform(affine, "scanner")
    # With these set, nibabel stores values as they are.
    file.header.set_slope_inter(*image.scaling)
    file.to_filename(path)


def _lacks(suffix: str, image: Image) -> str | None:
    dtype = image.values.dtype
    if not {"X", "Y"} <= set(image.axes) <= set(_AXES + "S"):
        return f"data with axes {image.axes}"
    if "S" in image.axes and (dtype != np.uint8 or image.values.shape[-1] != 3):
        return "colour other than 8-bit RGB"
    if image.alpha is not None and "S" not in image.axes:
        return "transparency"
    return f"{dtype} values" if dtype in (bool, np.float16) else None


FORMAT = Format(
    (".nii", ".nii.gz"),
    lambda path, start: _version(start) > 0,
    _read,
    _write,
    _lacks,
    scales=True,
    measure=_measure,
)
