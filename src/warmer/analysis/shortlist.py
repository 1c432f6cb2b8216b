"""Which methods ``auto`` should weigh against each other, since trying all would be slow."""

import numpy as np

from warmer.analysis.criteria import Criterion, Evidence, Sure
from warmer.analysis.noise import Noise
from warmer.analysis.trials import Trial
from warmer.diffusion.aos import Diffusion
from warmer.diffusion.coherence import Coherence

_SHORT = 2**13  # The fluid is too slow to try unasked on a longer signal.
# A quick run of one diffusion shows what share of the noise is easy to remove. Sharp edges that are
# many times the noise need one without presmoothing.
_SCOUT, _SHARP_SCOUT = (Diffusion("weickert", 2**-4, blur, isotropic=False) for blur in (0.7, 0.0))
_CALM = 0.075  # With less left than this, an image has little detail, and regression can win.
_STUBBORN = 0.72  # With more, the noise may be the faintest texture of a clean image.
# The data's spread, in deviations of their noise. Past the second, the network has seen few such.
_STRONG, _CLEAR = 3, 15
_DIM = 10  # With fewer photons a sample, the learned method's lead is small.
_RIDGED = 0.7  # The least median coherence of an image that is mostly ridges.


def shortlist(criterion: Criterion, noise: Noise, count: int) -> list[str]:
    """The methods that could win on data of ``count`` samples, judged by quick looks at a sample.

    There are none for an image that is best left alone.
    """
    twins = criterion.twins
    dimensions = len(twins.grid.spacing)
    if isinstance(criterion, Evidence):
        return ["diffusion"]
    if dimensions == 1:
        return ["diffusion", "warp", "fluid-warp"] if count <= _SHORT else ["diffusion", "warp"]
    if not isinstance(criterion, Sure):
        return ["learned", "diffusion", "warp"]
    if noise.spectra:  # Its risk lies mostly at frequencies where we cannot measure it.
        return ["learned"]

    spread = float(twins.fields[: twins.batch, 0].std())
    scouts = [_SCOUT, _SHARP_SCOUT] if spread > _STRONG else [_SCOUT]
    left = min(Trial.of(scout, criterion).score for scout in scouts) / criterion.untouched
    if left > _STUBBORN and spread > _CLEAR:
        return []
    methods = ["learned"]
    if left < _CALM:
        methods += ["diffusion", "warp"]
    elif (
        dimensions == 3
        or noise.photons < _DIM
        or spread > _CLEAR
        or min(twins.fields.shape[2:]) < 16
    ):
        methods += ["diffusion"]
    yy, xy, xx = Coherence(4.0).structure(twins.fields[: twins.batch], twins.grid)
    if np.median(np.hypot(yy - xx, 2 * xy) / (yy + xx + 1e-20)) > _RIDGED:
        methods += ["coherence"]
    return methods
