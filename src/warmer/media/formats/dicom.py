"""DICOM: one file, or a folder that holds one series. Only pixels and geometry are read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.errors import WarmerError, import_extra
from warmer.media.image import Extent, Format, Image, check_size

_PATIENT_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True)
class _Slice:
    """One frame of one file."""

    dataset: Any
    number: int

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute of the frame, wherever an ordinary or an enhanced file keeps it."""
        own = self.dataset.get("PerFrameFunctionalGroupsSequence", [])[
            self.number : self.number + 1
        ]
        for group in (*own, *self.dataset.get("SharedFunctionalGroupsSequence", [])):
            for element in group.iterall():
                if element.keyword == name:
                    return element.value
        value = self.dataset.get(name)
        return default if value is None else value

    @property
    def pixel_size(self) -> tuple[float, ...] | None:
        """Its height and width in millimetres. A radiograph gives only that of its detector."""
        sizes = tuple(map(float, self.get("PixelSpacing") or self.get("ImagerPixelSpacing", ())))
        return sizes if len(sizes) == 2 and min(sizes) > 0 else None


def _members(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if path.is_file() and _is_dicom(path)]


def _is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM" and path.name != "DICOMDIR"


def _recognises(path: Path, start: bytes) -> bool:
    if path.is_dir():
        # A stray file among other images does not make a folder a series.
        entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith(".")][:16]
        count = sum(entry.is_file() and _is_dicom(entry) for entry in entries)
        return count > len(entries) / 2
    return start[128:132] == b"DICM"


def _datasets(path: Path) -> list[Any]:
    """The headers of the files that hold images. Reports and the like are passed over."""
    pydicom = import_extra("pydicom", "volumes")
    datasets = []
    for file in _members(path) if path.is_dir() else [path]:
        dataset = pydicom.dcmread(file, defer_size=4096)
        kind = dataset.file_meta.get("MediaStorageSOPClassUID")
        if any(f"{form}PixelData" in dataset for form in ("", "Float", "DoubleFloat")):
            if _frames(dataset) > file.stat().st_size:
                raise EOFError(f"{file.name} is too small for {_frames(dataset):,} frames")
            datasets.append(dataset)
        elif not dataset or "Image Storage" in getattr(kind, "name", ""):
            raise EOFError(f"{file.name} ends before its pixels")
    return datasets


def _frames(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def _measure(path: Path) -> Extent:
    datasets = _datasets(path)
    width, height = (
        max((d[side].value for d in datasets), default=0) for side in ("Columns", "Rows")
    )
    return Extent(width, height, sum(map(_frames, datasets)))


def _read(path: Path, preview: int | None) -> Image:
    pydicom, datasets = import_extra("pydicom", "volumes"), _datasets(path)
    series = {d.get("SeriesInstanceUID"): d.get("SeriesDescription") or "unnamed" for d in datasets}
    if not series:
        raise WarmerError("it holds DICOM records, but no image")
    if len(series) > 1:
        names = ", ".join(map(str, series.values()))
        raise WarmerError(
            f"it holds {len(series)} series of images ({names}). Give each its own folder"
        )
    datasets.sort(key=lambda dataset: int(dataset.get("InstanceNumber") or 0))
    one_frame = preview is not None and len(datasets) == 1
    pixels, count = datasets[0].Rows * datasets[0].Columns, sum(map(_frames, datasets))
    check_size(pixels * (1 if one_frame else count), pixels=pixels)
    if one_frame:
        slices = [_Slice(datasets[0], count // 2)]
    else:
        slices = [_Slice(d, n) for d in datasets for n in range(_frames(d))]
    first = slices[0]
    order, affine = _arrange(slices)

    frames = (first.get("Rows"), first.get("Columns"), *[3] * (first.get("SamplesPerPixel") == 3))
    if any((d.Rows, d.Columns) != frames[:2] for d in datasets):
        raise WarmerError("its images differ in size. Give each size its own folder")
    index = first.number if one_frame else None
    samples = np.concatenate([_decoded(d, index).reshape(-1, *frames) for d in datasets])
    if first.get("PhotometricInterpretation") == "PALETTE COLOR":
        samples = pydicom.pixels.apply_color_lut(samples, first.dataset)
    scalings = [
        (float(s.get("RescaleSlope", 1)), float(s.get("RescaleIntercept", 0))) for s in slices
    ]
    scaling = scalings[0]
    if len(set(scalings)) > 1:  # PET gives each slice its own scale, which no other format can.
        slopes, intercepts = np.array(scalings, np.float32).T[..., None, None]
        samples, scaling = samples * slopes + intercepts, (1.0, 0.0)

    samples = samples[order]
    lone = tuple(axis for axis in (0, 1) if samples.shape[axis] == 1)
    axes = "".join(a for i, a in enumerate("TZYXS"[: samples.ndim]) if i not in lone)
    sizes = dict(zip("XYZ", np.linalg.norm(affine[:3, :3], axis=0).tolist(), strict=True))
    image = Image.from_samples(samples.squeeze(lone), axes, has_alpha=False)
    return replace(
        image.with_spacing(sizes, 1e3 if first.pixel_size else None),
        inverted=first.get("PhotometricInterpretation") == "MONOCHROME1",
        nodata=first.get("PixelPaddingValue") if len(set(scalings)) == 1 else None,
        scaling=scaling,
        affine=affine,
    )


def _decoded(dataset: Any, frame: int | None) -> NDArray[Any]:
    """One frame or all. The dataset's own ``pixel_array`` would keep a copy."""
    pixels, syntax = import_extra("pydicom.pixels", "volumes"), dataset.file_meta.TransferSyntaxUID
    if not pixels.get_decoder(syntax).is_available:
        raise WarmerError(
            f"it is stored as {syntax.name}, and pydicom has no decoder for that. "
            "Run: pip install python-gdcm"
        )
    return np.asarray(pixels.pixel_array(dataset, index=frame))


def _arrange(slices: list[_Slice]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The slices' numbers as ``(T, Z)``, and the map from ``(x, y, z)`` to RAS millimetres.

    Their names and numbers say nothing sure about order, so it comes from their positions.
    """
    first = slices[0]
    directions = np.array(
        [s.get("ImageOrientationPatient", [1, 0, 0, 0, 1, 0]) for s in slices], float
    )
    if np.ptp(directions, axis=0).max() > 1e-3:
        raise WarmerError("its images are not parallel. Take the scout images out of the folder")
    along_row, along_column = directions[0].reshape(2, 3)
    normal = np.cross(along_row, along_column)
    places = np.array([s.get("ImagePositionPatient", [0, 0, 0]) for s in slices], float)
    heights = np.sort(places @ normal)
    levels = heights[np.diff(heights, prepend=-np.inf) > 0.01]
    level = np.searchsorted(levels, places @ normal, "right") - 1
    counts = np.bincount(level)
    gaps = np.diff(levels)
    if np.ptp(counts) or (gaps.size and np.ptp(gaps) > 0.1 * np.median(gaps)):
        raise WarmerError("its slices are not evenly spaced. Some may be missing from the folder")
    order = np.argsort(level, kind="stable").reshape(len(levels), -1).T

    between = first.get("SpacingBetweenSlices") or first.get("SliceThickness") or 1
    step = normal * abs(float(between))
    if gaps.size:
        step = (places[order[0, -1]] - places[order[0, 0]]) / gaps.size
    elif first.get("ImagePositionPatient") is None and first.get("SpacingBetweenSlices"):
        order = order.T  # The frames of a reconstruction, as nuclear medicine stores them.
    height, width = first.pixel_size or (1, 1)
    affine = np.eye(4)
    affine[:3] = np.stack([along_row * width, along_column * height, step, places[order[0, 0]]], 1)
    return order, _PATIENT_TO_RAS @ affine


def _lacks(suffix: str, image: Image) -> str:
    return (
        "a result, which could pass for the scanner's own record; NIfTI (.nii) keeps its geometry"
    )


FORMAT = Format((".dcm", ".dicom", ".ima"), _recognises, _read, None, _lacks, measure=_measure)
