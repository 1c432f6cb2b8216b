"""Which methods ``auto`` should weigh against each other. Trying them all would be ten times slower."""

import numpy as np

from warmer.analysis.criteria import Criterion, Evidence, Sure
from warmer.analysis.noise import Noise
from warmer.analysis.trials import Trial
from warmer.diffusion.aos import Diffusion
from warmer.diffusion.coherence import Coherence

_SHORT = 2**13  # The fluid is too slow to try unasked on a longer signal.
_SCOUT = Diffusion("weickert", 2**-4, 0.7, isotropic=False)
_CALM = 0.045  # An image that the scout leaves with less of its noise than this has little detail.
# A clean image's faintest texture passes for noise, but hardly any of it can be smoothed away.
_STUBBORN, _CLEAR = 0.72, 15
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
    if (
        noise.spectra
    ):  # The risk of correlated noise lies in the frequencies that we cannot measure.
        return ["learned"]

    left = Trial.of(_SCOUT, criterion).score / criterion.untouched
    if left > _STUBBORN and twins.fields[: twins.batch, 0].std() > _CLEAR:
        return []
    methods = ["learned"]
    if left < _CALM:
        methods += ["diffusion", "warp"]
    elif dimensions == 3 or min(twins.fields.shape[2:]) < 16:
        methods += ["diffusion"]
    yy, xy, xx = Coherence(4.0).structure(twins.fields[: twins.batch], twins.grid)
    if np.median(np.hypot(yy - xx, 2 * xy) / (yy + xx + 1e-20)) > _RIDGED:
        methods += ["coherence"]
    return methods
