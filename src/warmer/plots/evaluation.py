"""Recall by round, for each method of an evaluation."""

import numpy as np
from matplotlib.figure import Figure

from warmer.search.evaluation import Evaluation
from warmer.search.rankers import RANKERS

# Okabe and Ito's colours, which stay apart in every kind of colour vision.
_COLOURS = ("#0072B2", "#009E73", "#56B4E9", "#777777", "#E69F00", "#D55E00", "#CC79A7")


def draw(result: Evaluation) -> Figure:
    """One line for each method, in a band of one standard error. Baselines are dashed."""
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.add_subplot()
    axes.set_prop_cycle(color=_COLOURS)
    for method, recall in result.recall.items():
        mean, error = np.append(0, recall), np.append(0, result.standard_error[method])
        rounds, style = np.arange(len(mean)), "o-" if method in RANKERS else "s--"
        [line] = axes.plot(rounds, mean, style, ms=4, label=f"{method}  {mean[-1]:.2f}")
        axes.fill_between(rounds, mean - error, mean + error, fc=line.get_color(), alpha=0.15)
    axes.set(xlabel=f"Round ({result.page} items each)", ylabel="Recall", ylim=(0, None))
    axes.set_title(f"{len(result.classes)} searches for {len(set(result.classes))} rare classes")
    axes.locator_params("x", integer=True)
    axes.margins(x=0.01)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    return figure
