"""What a feature is, and which ones there are."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import Protocol, cast

import numpy as np
from numpy.typing import NDArray

from warmer.errors import WarmerError, check_choice
from warmer.features.masks import load_mask
from warmer.features.picture import ImageSource, Picture, load_pixels


class Feature(Protocol):
    """A module of this package that describes pictures."""

    def descriptor(self, picture: Picture) -> NDArray[np.number]:
        """The descriptor as its standard or its authors define it, ``(length,)``."""

    def vector(self, picture: Picture) -> NDArray[np.floating]:
        """The form that searches use, in which Euclidean distance is meaningful, ``(d,)``."""


class Network(Protocol):
    """A module of this package that describes pictures with a pretrained model."""

    def embed(self, pictures: Sequence[Picture], model: str) -> NDArray[np.float32]:
        """The vectors of a batch, ``(n, d)``. ``model`` is a name on Hugging Face, or a folder."""


CLASSIC = (
    "scalable_color",
    "color_layout",
    "color_structure",
    "edge_histogram",
    "homogeneous_texture",
    "grey_histogram",
    "glcm",
    "lbp",
    "edge_cooccurrence",
)
OF_MASKS = ("shape", "contour_cooccurrence", "extent")
"""The features that describe a mask. They join a collection when it gets masks."""
FACES = ("face_pixels", "face_hog", "face_lbp")
"""The features for pictures that are cropped to one face."""
MODELS = {"dinov2": "facebook/dinov2-small", "siglip": "google/siglip-base-patch16-224"}
"""The features that are networks, each with its usual model."""
REGIONS = "regions"
"""The feature that gives every picture regions as its parts, and describes those."""
OF_SEGMENTS = ("arrangement", REGIONS)
"""The features that come and go with ``segments``."""
OF_PARTS = {REGIONS: "region", "motion": "shot", "audio": "audio"}
"""The features that are computed as a file is taken apart, each with the kind that it describes."""
GROUPS = {"classic": CLASSIC, "faces": FACES}
# Each feature's module, and the version of its vectors. Raise the version when they change, and
# collections compute them again.
VERSIONS = dict.fromkeys([*CLASSIC, *OF_MASKS, *FACES, *MODELS, *OF_SEGMENTS], 1) | {REGIONS: 2}
# How much a feature counts before there are marks, where that is not 1. The three histograms say
# much the same, and of a grey picture only how bright it is, so they share one vote.
PRIORS = {
    **dict.fromkeys(["scalable_color", "color_structure", "grey_histogram"], 1 / 3),
    **dict.fromkeys(OF_MASKS, 3),
    **dict.fromkeys(MODELS, 50),
    "arrangement": 6,
    REGIONS: 4,
    "text": 8,
    "links": 2,
}


@cache
def feature(name: str) -> Feature:
    """Import a feature. None is loaded before it is needed, as each brings its compiler."""
    return cast(Feature, import_module(f"warmer.features.{name}"))


def vectors(name: str, pictures: Sequence[Picture], model: str | None) -> NDArray[np.float32]:
    """Any feature's ``(n, d)`` vectors. A network needs its ``model``, and the others ``None``."""
    if model is None:
        return np.array(list(map(feature(name).vector, pictures)), np.float32)
    return cast(Network, feature(name)).embed(pictures, model)


def expand(names: str | Iterable[str], present: Sequence[str] = CLASSIC) -> list[str]:
    """The features that a list of features and groups stands for, each once.

    A name after ``+`` comes on top of the ``present`` ones.
    """
    features: list[str] = []
    for given in [names] if isinstance(names, str) else names:
        name = str(given).removeprefix("+")
        check_choice("feature", name, [*GROUPS, *VERSIONS])
        features += [*(present if name != given else ()), *GROUPS.get(name, [name])]
    if not features:
        raise WarmerError("The list of features is empty. Name one, or leave it out for 'classic'.")
    return list(dict.fromkeys(features))


def describe(
    image: ImageSource, name: str, *, mask: ImageSource | None = None
) -> NDArray[np.number]:
    """One raw descriptor of an image file or array, taken at the image's full size.

    With ``mask``, which is a file, an array or ``"auto"``, it is taken inside that.

    >>> describe(np.zeros((80, 80), np.uint8), "edge_histogram").shape
    (80,)
    """
    check_choice("feature", name, VERSIONS)
    if mask is None and name in OF_MASKS:
        raise WarmerError(f"{name!r} describes a mask. Pass one as mask=, or mask='auto'.")
    pixels = load_pixels(image, longest=None)
    picture = Picture.of(pixels, None if mask is None else load_mask(mask, pixels))
    if name in MODELS:
        return np.ravel(vectors(name, [picture], MODELS[name]))
    return feature(name).descriptor(picture)
