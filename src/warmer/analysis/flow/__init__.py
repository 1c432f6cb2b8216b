"""Optical flow: the deformation that carries one image onto another.

Inside this package a frame is ``(channels, H, W)`` and a flow is ``(2, H, W)``, as (dx, dy). Both
are C-contiguous float32, and the frames are scaled to span about 255 grey levels.
"""

import numpy as np
from numpy.typing import NDArray

type Planes = NDArray[np.float32]
