"""A Gaussian process's fit to a signal."""

import numpy as np
from matplotlib.figure import Figure

from warmer.gp.regress import Regression


def draw(result: Regression) -> Figure:
    """The observations, the posterior mean and its 90% interval."""
    figure = Figure((11, 4.5), layout="constrained")
    panel, order = figure.subplots(), np.argsort(result.x)
    x, (low, high) = result.x[order], result.interval(0.9)
    panel.plot(x, result.data[order], ".", color="0.6", ms=2.5, label="data", rasterized=True)
    panel.plot(x, result.values[order], label="mean")
    panel.fill_between(x, low[order], high[order], alpha=0.3, label="90% interval", rasterized=True)
    panel.set(title=f"{result.kernel.capitalize()} kernel, noise of {result.noise:.3g}")
    panel.set_xlabel("position")
    panel.legend(loc="upper right")
    return figure
