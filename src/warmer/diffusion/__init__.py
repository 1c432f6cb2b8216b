"""Nonlinear diffusion on arrays, with no input or output.

Inside this package data come as *fields*: C-contiguous floats shaped ``(batch, channels, *grid)``.
Members of the batch are filtered apart and channels together, over a grid of one to three axes.
The *links* along a grid axis are shaped ``(batch, *grid)``: entry ``i`` is the conductance between
samples ``i`` and ``i + 1``, and the last one is zero, which is the reflecting boundary of Eq. 4.

Equation numbers are those of Girdziušas and Laaksonen, "Gaussian processes of nonlinear diffusion
filtering" (IJCNN 2005).
"""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]

GRAIN = 2**16
"""The number of samples that repays waking a thread."""
