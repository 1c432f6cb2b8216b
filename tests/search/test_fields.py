import numpy as np
import pytest

import warmer
from warmer.search.fields import MapView


@pytest.mark.parametrize(("ranker", "heed"), [("som", False), ("som-distance", True)])
def test_the_field_is_what_the_map_ranker_sums(classes, tmp_path, ranker, heed):
    ids, vectors = classes.vectors("signal")
    single = warmer.index_vectors({"signal": vectors}, into=tmp_path, ids=ids)
    search = warmer.Search(single, like=["0/1", "0/2"], unlike=["3/1"], ranker=ranker)
    hits = search.next(300)
    rows, views = (
        [single.row(hit.id) for hit in hits],
        [MapView.of(single, "signal", d) for d in (0, 1)],
    )
    relevances = [view.relevance(search, heed_borders=heed) for view in views]
    fields = np.column_stack(
        [r.field.flat[view.level.units[rows]] for r, view in zip(relevances, views, strict=True)]
    )
    scores = [hit.score for hit in hits]
    scales = np.linalg.lstsq(fields, scores)[0]
    assert (scales > 0).all()
    assert fields @ scales == pytest.approx(scores)
    assert all(np.abs(r.field).max() == 1 and r.impulses.min() == -1 for r in relevances)


def test_no_marks_make_no_field(classes):
    assert not MapView.of(classes, "din", 0).relevance(warmer.Search(classes)).field.any()


def test_a_units_first_item_is_its_label_and_borders_follow_the_gaps(classes):
    view = MapView.of(classes, "signal", 1)
    for unit in np.flatnonzero(view.counts()):
        assert view.rows(unit)[0] == view.level.labels.flat[unit]
    borders, gaps = (
        np.concatenate(each, axis=None) for each in (view.borders(), view.level.gaps())
    )
    assert (np.diff(borders[np.argsort(gaps)]) >= 0).all()
    assert (borders.min(), borders.max()) == (0, 1)
