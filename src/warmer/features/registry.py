"""What a feature is, and which ones there are."""

from collections.abc import Iterable
from importlib import import_module
from os import PathLike
from typing import Protocol, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.errors import WarmerError, check_choice
from warmer.features.picture import Picture, load_pixels


class Feature(Protocol):
    """A module of this package that describes pictures."""

    def descriptor(self, picture: Picture) -> NDArray[np.number]:
        """The descriptor as its standard or its authors define it, ``(length,)``."""

    def vector(self, picture: Picture) -> NDArray[np.floating]:
        """The form that searches use, in which Euclidean distance is meaningful, ``(d,)``."""


# Each feature's module, and the version of its vectors. Raise the version when they change, and
# collections compute them again.
VERSIONS = {
    "scalable_color": 1,
    "color_layout": 1,
    "color_structure": 1,
    "edge_histogram": 1,
    "homogeneous_texture": 1,
    "grey_histogram": 1,
    "glcm": 1,
    "lbp": 1,
    "edge_cooccurrence": 1,
}
# How much a feature counts before there are marks, where that is not 1. These three histograms say
# much the same, and of a grey picture only how bright it is, so they share one vote.
PRIORS = dict.fromkeys(["scalable_color", "color_structure", "grey_histogram"], 1 / 3)
GROUPS = {"classic": tuple(VERSIONS)}


def feature(name: str) -> Feature:
    """Import a feature. None is loaded before it is needed, as each brings its compiler."""
    check_choice("feature", name, VERSIONS)
    return cast(Feature, import_module(f"warmer.features.{name}"))


def expand(names: str | Iterable[str]) -> list[str]:
    """The features that a list of features and groups stands for, each once."""
    features: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        check_choice("feature", name, [*GROUPS, *VERSIONS])
        features += GROUPS.get(name, [name])
    if not features:
        raise WarmerError("The list of features is empty. Name one, or leave it out for 'classic'.")
    return list(dict.fromkeys(features))


def describe(image: str | PathLike[str] | ArrayLike, name: str) -> NDArray[np.number]:
    """One raw descriptor of an image file or array, taken at the image's full size.

    >>> describe(np.zeros((80, 80), np.uint8), "edge_histogram").shape
    (80,)
    """
    return feature(name).descriptor(Picture.of(load_pixels(image, longest=None)))
