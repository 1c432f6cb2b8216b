"""Examples that are not simply items of the collection."""

from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.collection.generation import Space
from warmer.errors import WarmerError
from warmer.features.masks import AUTO, load_mask, load_masked
from warmer.features.picture import WORKING_SIDE, ImageSource, Mask, Picture, Pixels, load_pixels
from warmer.features.registry import VERSIONS, vectors

Image = str | PathLike[str] | NDArray[np.generic]
"""An item's id, or an outside picture as a ``Path`` or an array."""


@dataclass(frozen=True, eq=False)
class Example:
    """A part of a picture, to search by.

    ``image`` is an id, a ``Path`` or an array. ``mask`` is a file or an array of the image's size,
    or ``"auto"``. ``box`` is ``(left, top, right, bottom)`` in pixels, and crops both.
    """

    image: Image
    mask: ImageSource | None = field(default=None, kw_only=True)
    box: tuple[int, int, int, int] | None = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Outsider:
    """An example from outside the collection. Its pixels are kept, so it outlives its file."""

    pixels: Pixels
    mask: Mask | None = None
    _vectors: dict[Space, NDArray[np.float32]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, example: Example, collection: Collection) -> Self:
        """Read an example. Among masked items, one that brings no mask has its defect found."""
        image, mask = example.image, example.mask
        if not isinstance(image, str | PathLike | np.ndarray):
            raise WarmerError(f"{image!r} is no example. Give an id as text, a Path or an array.")
        if collection.source is None:
            raise WarmerError(
                f"{collection.path} was made from vectors, so warmer cannot describe an "
                "outside example for it. Give the id of one of its items."
            )
        if isinstance(image, str):
            mask = collection.mask(image) if mask is None else mask
            image = collection.file(image)
        if mask is None and collection.masks:
            mask = AUTO
        if example.box is None:
            return cls(*load_masked(image, mask))
        pixels = load_pixels(image, longest=None)
        window = _window(example.box, pixels)
        if mask is not None and not (isinstance(mask, str) and mask == AUTO):
            mask = load_mask(mask, pixels)[window]
        return cls(*load_masked(pixels[window], mask))

    def equals(self, other: Self) -> bool:
        """Whether both are the same picture with the same mask."""
        masks = np.asarray(self.mask), np.asarray(other.mask)
        return np.array_equal(self.pixels, other.pixels) and np.array_equal(*masks)

    def vector(self, space: Space) -> NDArray[np.float32]:
        """Its vector in a feature, ``(d,)``."""
        if space not in self._vectors:
            name = space.recipe.name
            if VERSIONS.get(name) != space.recipe.version:
                raise WarmerError(
                    f"Another version of warmer computed {name!r}. Index the folder again."
                )
            picture = Picture.of(self.pixels, self.mask, longest=WORKING_SIDE)
            self._vectors[space] = vectors(name, [picture], space.recipe.model)[0]
        return self._vectors[space]

    def point(self, space: Space) -> NDArray[np.float32]:
        """Where it lies in a feature's space, ``(k,)``."""
        return np.ravel(space.projection(self.vector(space)[None]))


def _window(box: tuple[int, int, int, int], pixels: Pixels) -> tuple[slice, slice]:
    height, width = pixels.shape[:2]
    if np.shape(box) == (4,) and all(isinstance(edge, Integral) for edge in box):
        left, top, right, bottom = box
        if 0 <= left < right <= width and 0 <= top < bottom <= height:
            return slice(top, bottom), slice(left, right)
    raise WarmerError(
        f"The box {box!r} does not lie in its image of {width} × {height} pixels. "
        "Give whole numbers for (left, top, right, bottom)."
    )
