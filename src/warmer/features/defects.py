"""Finding the defect on a surface, for pictures that come without masks.

A defect is where the denoised picture departs from its background by many times the spread of the
surface's own texture. Two backgrounds are tried. A close one follows light, streaks and edges, and
shows faint spots and cracks. A broad one shows what is so large or straight that the close one
would follow it too.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from warmer.features.picture import Mask, Pixels, load_pixels, to_grey

type Field = NDArray[np.float32]

_BLUR = 1.2
_CELL = 6  # The close background is the median of 7 × 7 cells of this many pixels a side.
_LEAST_SPREAD = 0.002  # A quarter of a grey value, for pictures that have no texture at all.
# A piece is what lies this many spreads from the close or the broad background.
_CLOSE_EDGE, _BROAD_EDGE = 2.5, 5
# It is a defect if its squared excess over that adds up to this much.
_LEAST_EVIDENCE = 300
# Uneven light departs from the broad background too, but not by this many spreads.
_BROAD_CONTRAST = 10
# A part's own edge shows along the frame, so this share of the picture's side gives no evidence.
_FRAME = 0.04


@dataclass(frozen=True)
class _Piece:
    mask: Mask
    evidence: float
    contrast: float


def find_defect(pixels: Pixels) -> Mask:
    """The one region that stands out most, ``(H, W)``. A clean surface gives an empty mask."""
    # On a logarithmic scale, a defect's contrast does not depend on the light.
    grey = np.log(to_grey(load_pixels(pixels)).astype(np.float32) + 16)
    grey = ndimage.gaussian_filter(grey, _BLUR)
    close, broad = _strongest(_close(grey), _CLOSE_EDGE), _strongest(_broad(grey), _BROAD_EDGE)
    stark = broad.contrast > _BROAD_CONTRAST and broad.mask.sum() > 2 * close.mask.sum()
    best = broad if stark and broad.evidence > close.evidence else close
    found = best.mask & (best.evidence > _LEAST_EVIDENCE)
    return np.array(Image.fromarray(found).resize((pixels.shape[1], pixels.shape[0])))


def _close(grey: Field) -> Field:
    """Departures from the surroundings, in spreads of the roughest of row, column and vicinity."""
    flat = _without_streaks(grey)
    residual = _without_streaks(flat - _median(flat, _CELL, 7))
    size = np.abs(residual)
    along = np.maximum(np.median(size[::2], 0), np.median(size[:, ::2], 1)[:, None])
    spread = np.maximum(np.maximum(along, _median(size, 2 * _CELL, 5)), np.median(size[::2, ::2]))
    return np.asarray(residual / np.maximum(1.48 * spread, _LEAST_SPREAD), np.float32)


def _broad(grey: Field) -> Field:
    """Departures from a quadratic surface through the two thirds of pixels that it fits best."""
    down, right = (np.vander(np.linspace(-1, 1, side), 3, True) for side in grey.shape)
    quadratic = np.add.outer(range(3), range(3)).ravel() <= 2
    step = max(1, min(grey.shape) // 32)
    design, values = np.kron(down[::step], right[::step]) * quadratic, grey[::step, ::step].ravel()
    errors = np.abs(values - np.median(values))
    for _ in range(8):
        kept = errors <= np.quantile(errors, 2 / 3)
        terms = np.linalg.lstsq(design[kept], values[kept])[0]
        errors = np.abs(values - design @ terms)
    spread = max(1.48 * float(np.median(errors)), _LEAST_SPREAD)
    return np.asarray((grey - down @ terms.reshape(3, 3) @ right.T) / spread, np.float32)


def _strongest(departures: Field, edge: float) -> _Piece:
    """The dark or bright piece with the most evidence. Bright ones count half: many are glints."""
    margins = [min(round(_FRAME * np.sqrt(departures.size)), s // 4) for s in departures.shape]
    inner = tuple(slice(m, side - m) for m, side in zip(margins, departures.shape, strict=True))
    best = _Piece(np.zeros(departures.shape, bool), 0, 0)
    for signed, worth in (-departures, 1), (departures, 0.5):
        pieces, _ = ndimage.label(signed > edge, np.ones((3, 3), bool))
        counted = pieces[inner] > 0
        excess = signed[inner][counted] - edge
        evidence = worth * np.bincount(pieces[inner][counted], excess**2, 1)
        if evidence.max() > best.evidence:
            mask = pieces == evidence.argmax()
            best = _Piece(mask, evidence.max(), float(np.median(signed[mask])))
    return best


def _without_streaks(field: Field) -> Field:
    """Rolling, grinding and line cameras leave streaks along whole rows and columns."""
    level = field - np.median(field[::2], 0)
    return np.asarray(level - np.median(level[:, ::2], 1)[:, None], np.float32)


def _median(field: Field, cell: int, cells: int) -> Field:
    """A wide median filter, made cheap by taking it over the means of cells."""
    coarse = ndimage.median_filter(np.asarray(Image.fromarray(field).reduce(cell)), cells)
    size = field.shape[1], field.shape[0]
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BILINEAR))
