"""Change points with no penalty to choose.

A series is modelled as flat or sloping pieces in noise that may be correlated. ``cleaning`` takes
out what is neither, ``search`` finds pieces and noise together, and ``weighing`` asks of each
boundary whether it is abrupt and where it lies. Inside this package values are shaped
``(columns, n)`` and sorted by position, and *bounds* are the pieces' first samples followed by n.
"""

import numpy as np
from numpy.typing import NDArray

type Reals = NDArray[np.float64]
type Indices = NDArray[np.intp]
