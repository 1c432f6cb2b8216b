"""The figures of searches, evaluations and maps."""

from io import BytesIO

import numpy as np
from matplotlib.text import Text
from PIL import Image

import warmer


def rendered_text(figure):
    figure.savefig(BytesIO(), format="png", dpi=30)
    return [text.get_text() for text in figure.findobj(Text)]


def test_a_search_shows_marks_and_hits_and_survives_a_lost_file(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(4):
        Image.new("RGB", (30, 20), (60 * number, 0, 0)).save(tmp_path / f"in/{number}.png")
    collection = warmer.index(tmp_path / "in", into=tmp_path / "c", features=["color_layout"])
    search = warmer.Search(collection, like=np.zeros((9, 9), "u1"), unlike="3.png")
    search.next(3)
    (tmp_path / "in/1.png").unlink()
    figure = warmer.plot(search)
    expected = {"outside example", "irrelevant", "3.png", "1.png", "no picture", "color_layout"}
    assert expected <= set(rendered_text(figure))
    assert sum(len(axes.images) for axes in figure.axes) == 4


def test_names_are_never_read_as_mathematics(tmp_path):
    collection = warmer.index_vectors({r"$\y$": np.eye(2)}, into=tmp_path, ids=[r"$\x$", "b"])
    search = warmer.Search(collection)
    assert r"$\y$" in rendered_text(warmer.plot(search))
    search.next()
    assert r"$\x$" in rendered_text(warmer.plot(search))


def test_an_evaluation_has_a_line_for_each_method():
    recalls = {"gp": np.array([[0.2, 0.6], [0.4, 1]]), "linear-svm": np.zeros((2, 2))}
    [axes] = warmer.plot(warmer.Evaluation(recalls, ("a", "b"), 10)).axes
    np.testing.assert_allclose([line.get_ydata() for line in axes.lines], [[0, 0.3, 0.8], [0] * 3])


def test_a_map_shows_where_its_items_lie_on_each_level():
    figure = warmer.plot(warmer.TreeSOM(side=8).fit(np.random.default_rng(0).random((90, 3))))
    counts = [axes.images[0].get_array() for axes in figure.axes[:2]]
    assert [(grid.shape, grid.sum()) for grid in counts] == [((2, 2), 90), ((8, 8), 90)]
