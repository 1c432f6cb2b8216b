from dataclasses import replace

import numpy as np
import pytest

import warmer
from warmer.analysis.legend import Legend


@pytest.mark.parametrize("downwards", [False, True])
def test_layer_means_are_drawn_along_the_right_axis(downwards):
    found = warmer.changepoints(np.repeat([2.0, 7.0], 50), x=np.arange(100.0)[::-1])
    figure = warmer.plot(replace(found, legend=Legend("$x^$", ("$y_$",), downwards)))
    figure.draw_without_rendering()  # Would fail if a name were taken for mathematics.
    track = figure.axes[0]
    (means,) = (line for line in track.lines if line.get_label() == "layer mean")
    along, values = means.get_xydata().T[:: -1 if downwards else 1]
    assert (along.tolist(), values.tolist()) == ([0, 50, 50, 99], [7, 7, 2, 2])
    assert track.yaxis_inverted() == downwards
