"""Examples that are not simply items of the collection."""

from dataclasses import dataclass, field
from io import BytesIO
from numbers import Integral
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer.collection.collection import Collection
from warmer.collection.spaces import DerivedSpace, Space
from warmer.collection.tree import Tree
from warmer.errors import WarmerError
from warmer.features.masks import AUTO, load_mask, load_masked
from warmer.features.picture import WORKING_SIDE, ImageSource, Mask, Picture, Pixels, load_pixels
from warmer.features.registry import REGIONS, VERSIONS, vectors

type Image = str | PathLike[str] | NDArray[np.generic]
"""An item's id, or an outside picture as a ``Path`` or an array."""

_OF_CUT_OUT = 0.2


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
    is_cut_out: bool = False
    """Whether a box or a mask has picked it from a larger picture."""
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
        if "image" not in collection.kinds:
            raise WarmerError(
                f"{collection.path} holds no pictures to compare an example with. "
                "Search it by words, or give the id of one of its items."
            )
        if isinstance(image, str):
            mask = collection.mask(image) if mask is None else mask
            image = collection.picture(image, longest=None)
        if mask is None and collection.masks:
            mask = AUTO
        if example.box is None:
            return cls(*load_masked(image, mask), example.mask is not None)
        pixels = load_pixels(image, longest=None)
        window = _window(example.box, pixels)
        if mask is not None and not (isinstance(mask, str) and mask == AUTO):
            mask = load_mask(mask, pixels)[window]
        return cls(*load_masked(pixels[window], mask), True)

    def to_bytes(self) -> bytes:
        """All of it, as a compressed NumPy archive."""
        arrays = [array for array in (self.pixels, self.mask) if array is not None]
        np.savez_compressed(stream := BytesIO(), *arrays, is_cut_out=self.is_cut_out)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of :meth:`to_bytes`."""
        arrays = dict(np.load(BytesIO(data)))
        return cls(arrays["arr_0"], arrays.get("arr_1"), bool(arrays.get("is_cut_out")))

    def equals(self, other: Self) -> bool:
        """Whether both are the same picture with the same mask."""
        masks = np.asarray(self.mask), np.asarray(other.mask)
        return np.array_equal(self.pixels, other.pixels) and np.array_equal(*masks)

    def vectors(self, space: Space) -> NDArray[np.float32]:
        """Its vectors in a feature, ``(k, d)``: one, one for each of its regions, or none."""
        if space not in self._vectors:
            self._vectors[space] = self._describe(space)
        return self._vectors[space]

    def closeness(self, space: Space, tree: Tree) -> float:
        """How much it says in a space. Given regions, a cut-out says little of whole pictures."""
        inside = (
            self.is_cut_out and "region" in tree.present_kinds and space.recipe.kind != "region"
        )
        return _OF_CUT_OUT if inside else 1

    def _describe(self, space: Space) -> NDArray[np.float32]:
        name, none = space.recipe.name, np.empty((0, 0), np.float32)
        if isinstance(space, DerivedSpace):
            sources = list(map(self.vectors, space.sources))
            return space.derive(*sources) if all(map(len, sources)) else none
        if space.recipe.kind not in ("image", "region") or space.recipe.sparse:
            return none
        if VERSIONS.get(name) != space.recipe.version:
            raise WarmerError(
                f"Another version of warmer computed {name!r}. Index the folder again."
            )
        if name == REGIONS and not self.is_cut_out:
            from warmer.features.regions import find

            return np.asarray(find(load_pixels(self.pixels))[2], np.float32)
        picture = Picture.of(self.pixels, self.mask, longest=WORKING_SIDE)
        return vectors(name, [picture], space.recipe.model)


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
