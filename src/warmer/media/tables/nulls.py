"""Values that stand for "missing" although the file does not say so."""

import numpy as np
from numpy.typing import NDArray

_CUSTOMARY = (-999.25, -999.0, -999.99, -9999.0, -9999.25, -9999.99, -99999.0, -32768.0)
_SHORTEST_RUN = 10
_FAR = 3  # Ranges of the other data that lie between them and a null.


def hidden_nulls(values: NDArray[np.float64], *, zero: bool) -> list[float]:
    """The values that lie far outside the rest, and that fill a long run or are customary nulls.

    0 is considered only with ``zero``: outside a log it more often means "switched off".
    """
    known = values[~np.isnan(values)]
    # Both ends of a run are equal, which spares most columns a closer look.
    span = _SHORTEST_RUN - 1
    starts = np.flatnonzero(known[span:] == known[:-span])
    for step in range(1, span):
        starts = starts[known[starts + step] == known[starts]]
    negative = known[known <= max(_CUSTOMARY)]
    suspects = np.union1d(known[starts], negative[np.isin(negative, _CUSTOMARY)])
    rest = known[~np.isin(known, suspects)] if suspects.size else known[:0]
    # In data that consist of constant runs, such runs are the signal.
    if len(rest) < max(_SHORTEST_RUN, len(known) / 20):
        return []
    low, high = np.quantile(rest, [0.005, 0.995])
    far = np.maximum(low - suspects, suspects - high) > _FAR * (high - low)
    nulls: list[float] = suspects[far & ((suspects != 0) | zero)].tolist()
    return nulls
