"""The state of a search: its marks, its latest page, and the features that count."""

from matplotlib.figure import Figure

from warmer.plots.tiles import COLOURS, COLUMNS, Tile, contact_sheet, picture_of
from warmer.search.search import Search

_MOST_HITS = 100


def draw(result: Search) -> Figure:
    """A contact sheet of the latest marks and hits, above the features' weights."""
    collection, hits = result.collection, result.page[:_MOST_HITS]
    marks = [Tile(p, "outside example", m, COLOURS[m]) for p, m in result.outside_examples]
    newest_first = list(result.marks.items())[::-1]
    latest = [(id, mark) for kind in COLOURS for id, mark in newest_first if mark == kind]
    total = len(marks) + len(latest)
    marks += [Tile(picture_of(collection, id), id, m, COLOURS[m]) for id, m in latest[:COLUMNS]]
    page = [
        Tile(picture_of(collection, hit.id, hit.part), hit.id, f"{hit.probability:.0%}")
        for hit in hits
    ]
    sheets = {
        _heading("Marks", min(total, COLUMNS), total): marks[:COLUMNS],
        _heading("Hits", len(page), len(result.page)) + ", with the chance of being relevant": page,
    }
    return contact_sheet(sheets, f"How much each feature counts ({result.ranker})", result.weights)


def _heading(what: str, shown: int, total: int) -> str:
    return what if shown == total else f"{what} ({shown} of {total})"
