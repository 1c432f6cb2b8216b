"""The pixel size and description of a TIFF, in each of the dialects that microscopes write."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from warmer.media.image import Image

if TYPE_CHECKING:
    import tifffile

_MICRONS = {
    "Å": 1e-4,
    "nm": 1e-3,
    **dict.fromkeys(["µm", "μm", "um", "micron", "microns", r"\u00B5m"], 1.0),
    "mm": 1e3,
    "cm": 1e4,
    "m": 1e6,
    **dict.fromkeys(["in", "inch"], 25400.0),
}
_TAG_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
_TEXT_TAGS = ("Artist", "Copyright", "DocumentName", "Make", "Model")
# Pixel size and place as GeoTIFF and electron microscopes (FEI) record them.
_SCALE_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 42113, 34680, 34682)


@dataclass
class Details:
    """The fields of an ``Image`` that a TIFF's tags and description fill."""

    spacing: dict[str, float]
    microns: float | None
    tiff: dict[str, Any]

    def swap_x_and_y(self) -> None:
        """Follow a quarter turn of the picture."""
        self.spacing = {"XYZ"["YXZ".index(axis)]: size for axis, size in self.spacing.items()}
        if "resolution" in self.tiff:
            self.tiff["resolution"] = self.tiff["resolution"][::-1]


def read(file: tifffile.TiffFile) -> Details:
    """Find the spacing, and the arguments that make ``tifffile.imwrite`` record it all again."""
    page = file.series[0].keyframe
    tiff: dict[str, Any] = {"compression": None if page.compression == 1 else "zlib"}
    kept = (page.tags.get(name) for name in (*_TEXT_TAGS, *_SCALE_TAGS))
    tiff["extratags"] = [tag.astuple() for tag in kept if tag is not None]
    sizes: dict[str, float] = {}
    unit = _TAG_UNITS.get(page.resolutionunit, "")
    if "XResolution" in page.tags and min(page.resolution) > 0:
        tiff |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        sizes = {"X": 1 / page.resolution[0], "Y": 1 / page.resolution[1]}

    if file.ome_metadata:
        metadata = _ome_description(file.ome_metadata)
        tiff |= {"ome": True, "metadata": metadata}
        stated = {
            axis: size * _MICRONS.get(metadata.get(f"PhysicalSize{axis}Unit", "µm"), 1.0)
            for axis in "ZYX"
            if (size := float(metadata.get(f"PhysicalSize{axis}", 0))) > 0
        }
        if stated:
            sizes, unit = stated, "um"
    elif imagej := file.imagej_metadata:
        tiff |= {"imagej": True, "metadata": dict(imagej), "compression": None}
        unit = imagej.get("unit", unit)
        if sizes and (depth := abs(imagej.get("spacing", 1.0 if "unit" in imagej else 0))):
            microns = _MICRONS.get(unit, 1.0)
            sizes["Z"] = depth * _MICRONS.get(imagej.get("zunit", unit), microns) / microns
    elif page.description and not page.is_shaped:
        tiff["description"] = page.description.encode()

    if not unit and set(sizes.values()) == {1}:  # What writers record when they know no size.
        sizes = {}
    return Details(sizes, _MICRONS.get(unit), tiff)


def describe(image: Image) -> dict[str, Any]:
    """Arguments that record the spacing of a volume from another format, as OME-TIFF."""
    plain = image.values.dtype.itemsize <= 4 or image.values.dtype.kind == "f"
    if not ("Z" in image.spacing and "Z" in image.axes and image.microns and plain):
        return {}
    sizes = {f"PhysicalSize{axis}": size * image.microns for axis, size in image.spacing.items()}
    return {"ome": True, "metadata": sizes}


def _ome_description(xml: str) -> dict[str, Any]:
    """The attributes of the first image and its channels, as tifffile's OME writer takes them."""
    image = ElementTree.fromstring(xml).findall("{*}Image")[0]
    pixels = image.findall("{*}Pixels")[0]
    metadata: dict[str, Any] = {
        name: value
        for name, value in (image.attrib | pixels.attrib).items()
        if name.startswith(("Name", "PhysicalSize", "TimeIncrement"))
    }
    channels = [channel.attrib for channel in pixels.findall("{*}Channel")]
    if channels:
        shared = set.intersection(*map(set, channels)) - {"ID", "SamplesPerPixel"}
        metadata["Channel"] = {name: [c[name] for c in channels] for name in sorted(shared)}
    planes = [plane.attrib for plane in pixels.findall("{*}Plane")]
    if len(planes) == math.prod(int(pixels.attrib[f"Size{axis}"]) for axis in "ZCT"):
        order = pixels.attrib["DimensionOrder"][:1:-1]
        planes.sort(key=lambda plane: [int(plane[f"The{axis}"]) for axis in order])
        shared = set.intersection(*map(set, planes)) - {"TheZ", "TheC", "TheT"}
        if shared:
            metadata["Plane"] = {name: [plane[name] for plane in planes] for name in sorted(shared)}
    return metadata
