"""Zarr stores: a plain array, or the finest level of an OME-Zarr image."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.axes import default_axes
from warmer.errors import WarmerError, import_extra
from warmer.media.image import Format, Image, check_size
from warmer.media.output import is_store

_MICRONS = {"angstrom": 1e-4, "nanometer": 1e-3, "micrometer": 1.0, "millimeter": 1e3, "meter": 1e6}
_LARGEST_SHARD = 2**27  # Samples. A shard is written in one go, so it must fit in memory.
_KINDS = {"T": "time", "C": "channel", "S": "channel"}
_LETTERS = {"time": "T", "channel": "C", "channels": "C", "band": "C", "rgb": "S"}


def _read(path: Path, preview: int | None) -> Image:
    root, array = open_store(path)
    check_size(array.size)
    return described(root, array, array[...])


def open_store(path: Path) -> tuple[Any, Any]:
    """The store's root, and its array, which may be the root itself."""
    root = import_extra("zarr", "volumes").open(path, mode="r")
    if hasattr(root, "shape"):
        return root, root
    if pyramids := _pyramids(dict(root.attrs)):
        return root, root[pyramids[0]["datasets"][0]["path"]]
    members = ", ".join(sorted(root.keys())[:8])
    raise WarmerError(f"it is a group, not an image. Give the path of a member: {members}")


def described(root: Any, array: Any, samples: NDArray[Any]) -> Image:
    """The samples of a store's array, with what the store says about them."""
    attributes = dict(root.attrs)
    names = getattr(array.metadata, "dimension_names", None) or attributes.get("_ARRAY_DIMENSIONS")
    sizes: list[float] = []
    physical = False
    if array is not root:
        names, sizes, physical = _ome_axes(_pyramids(attributes)[0])
    axes = _axes(names, array.shape)
    spacing = {axis: size for axis, size in zip(axes, sizes, strict=False) if axis in "ZYX"}
    layout = {"chunks": array.chunks, "zarr_format": array.metadata.zarr_format}
    layout |= {"shards": array.shards, "fill_value": array.fill_value}
    if getattr(array.metadata, "dimension_names", None):
        layout["dimension_names"] = array.metadata.dimension_names
    image = Image.from_samples(samples, axes, has_alpha=False)
    native = {"zarr": (attributes, layout, array is not root)}
    # For xarray, Zarr 2's fill value marks gaps. Otherwise it only stands for unwritten chunks.
    nodata = array.fill_value if "_ARRAY_DIMENSIONS" in attributes else attributes.get("_FillValue")
    image = replace(image, nodata=float(nodata) if isinstance(nodata, Real) else None)
    return replace(image.with_spacing(spacing, 1.0 if physical else None), native=native)


def without_offset(image: Image) -> Image:
    """For differences, to which xarray must not add the offset of packed values."""
    if "zarr" not in image.native:
        return image
    attributes, *rest = image.native["zarr"]
    kept = {name: value for name, value in attributes.items() if name != "add_offset"}
    return replace(image, native={"zarr": (kept, *rest)})


def _pyramids(attributes: dict[str, Any]) -> Any:
    return attributes.get("ome", attributes).get("multiscales")


def _ome_axes(pyramid: dict[str, Any]) -> tuple[list[str], list[float], bool]:
    """Each axis's name and the finest level's step along it, and whether that is in micrometres."""
    axes = [a if isinstance(a, dict) else {"name": a} for a in pyramid.get("axes", "tczyx")]
    names = [str(_LETTERS.get(axis.get("type", ""), axis["name"])) for axis in axes]
    parts = pyramid["datasets"][0], pyramid
    moves = (step for part in parts for step in part.get("coordinateTransformations", []))
    if not (scales := [step["scale"] for step in moves if step["type"] == "scale"]):
        return names, [], False
    units = [_MICRONS.get(axis.get("unit", ""), 1.0) for axis in axes]
    physical = any(axis.get("unit") in _MICRONS for axis in axes)
    return names, np.prod([*scales, units], axis=0).tolist(), physical


def _axes(names: Sequence[object] | None, shape: tuple[int, ...]) -> str:
    """Names that are not known, such as ``lat`` or ``row``, are the spatial axes that are left."""
    letters = [_LETTERS.get(str(name).lower(), str(name).upper()) for name in names or ()]
    unknown = [i for i, letter in enumerate(letters) if letter not in [*"TCZYXS"]]
    for i, letter in zip(reversed(unknown), (a for a in "XYZ" if a not in letters), strict=False):
        letters[i] = letter
    if len(letters) == len(shape) and set(letters) <= set("TCZYXS"):
        return "".join(letters)
    return default_axes(shape) or "Q" * len(shape)


def _write(path: Path, image: Image) -> None:
    create(path, image)[...] = image.values


def create(path: Path, image: Image) -> Any:
    """Write an image's description, and return the empty array for its values."""
    zarr = import_extra("zarr", "volumes")
    attributes, layout, grouped = copy.deepcopy(image.native.get("zarr")) or _as_ome(image)
    layout |= {"shape": image.values.shape, "dtype": image.values.dtype}
    if math.prod(layout.get("shards") or ()) > _LARGEST_SHARD:
        layout["shards"] = None
    if not grouped:
        return zarr.create_array(path, attributes=attributes, **layout)
    pyramids = _pyramids(attributes)
    del pyramids[1:], pyramids[0]["datasets"][1:]  # The coarser levels were of the noisy data.
    group = zarr.create_group(path, zarr_format=layout.pop("zarr_format"), attributes=attributes)
    return group.create_array(pyramids[0]["datasets"][0]["path"], **layout)


def _as_ome(image: Image) -> tuple[dict[str, Any], dict[str, Any], bool]:
    """OME-Zarr's description of an image from another format."""
    layout = {"zarr_format": 3, "dimension_names": list(image.axes.lower())}
    unit = {"unit": "micrometer"} if image.microns else {}
    axes = [
        {"name": a.lower(), "type": _KINDS[a]}
        if a in _KINDS
        else {"name": a.lower(), "type": "space", **unit}
        for a in image.axes
    ]
    scale = [
        image.spacing[a] * (image.microns or 1) if a in image.spacing else 1.0 for a in image.axes
    ]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": scale}]}
    ome = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}
    # OME-Zarr has no place for interleaved colour.
    return ({}, layout, False) if "S" in image.axes else ({"ome": ome}, layout, True)


def _lacks(suffix: str, image: Image) -> str | None:
    return None if image.alpha is None else "transparency"


FORMAT = Format((".zarr",), lambda path, start: is_store(path), _read, _write, _lacks)
