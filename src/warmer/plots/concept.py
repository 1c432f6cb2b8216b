"""A concept: its examples, its finds on both sides of the threshold, and its features."""

from matplotlib.figure import Figure

from warmer.plots.tiles import COLOURS, COLUMNS, Tile, contact_sheet, picture_of
from warmer.search.concepts.concept import Concept
from warmer.search.sheet import legible


def draw(result: Concept) -> Figure:
    """The doubtful rows hold the objects that would teach it most as further examples."""
    chances, tagged = result.rank(), result.tag()
    given = {*result.examples, *result.counter_examples}
    found = [id for id in tagged if id not in given]
    others = [id for id in chances if id not in tagged and id not in given]

    def tiles(ids: list[str]) -> list[Tile]:
        return [Tile(picture_of(result.collection, id), id, f"{chances[id]:.0%}") for id in ids]

    pictures = [(picture_of(result.collection, id), id) for id in result.examples[:COLUMNS]]
    pictures += [(pixels, "outside example") for pixels in result.outside_pictures]
    examples = [Tile(*picture, "example", COLOURS["relevant"]) for picture in pictures[:COLUMNS]]
    count = len(result.examples) + len(result.outside_pictures)
    sheets = {
        f"Examples of {legible(result.name)} ({count:,})": examples,
        f"The surest of {len(found):,} more that are tagged": tiles(found[:COLUMNS]),
        "Only just tagged": tiles(found[COLUMNS:][-COLUMNS:]),
        "Only just not tagged": tiles(others[:COLUMNS]),
    }
    return contact_sheet(sheets, "The features, in the order chosen", result.features)
