"""NIfTI volumes. Their axes are reversed on reading, so that X is last as everywhere else."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import recfunctions

from warmer.errors import WarmerError, import_extra
from warmer.media.image import Format, Image, check_size

_AXES = "XYZTC"
_MICRONS = {"meter": 1e6, "mm": 1e3, "micron": 1.0}


def _recognises(path: Path, start: bytes) -> bool:
    packed = start.startswith(b"\x1f\x8b") and path.name.lower().endswith(".nii.gz")
    return packed or start[344:347] == b"n+1" or start[4:7] == b"n+2"


def _read(path: Path, preview: int | None) -> Image:
    file = import_extra("nibabel", "volumes").load(path, mmap=False)
    header, stored = file.header, file.dataobj
    if not 2 <= len(file.shape) <= len(_AXES):
        raise WarmerError(f"it has {len(file.shape)} dimensions, and 2 to 5 are understood")
    check_size(int(np.prod(file.shape)))
    samples, axes = stored.get_unscaled().T, _AXES[: len(file.shape)][::-1]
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
    )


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
    file.header.set_slope_inter(
        *image.scaling
    )  # With these set, nibabel stores values as they are.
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


FORMAT = Format((".nii", ".nii.gz"), _recognises, _read, _write, _lacks, scales=True)
