"""Rare-class recall of the rankers and the baselines, after five rounds of ten."""

import tempfile
from pathlib import Path

from common import arguments, print_table

import warmer
from warmer.search.baselines import BASELINES

FOLDERS = {"neu": "neu", "caltech": "caltech", "magnetic-tile": "magnetic-tile/images"}


def final_recalls(collection, **options):
    result = warmer.evaluate(collection, **options)
    errors = result.standard_error
    return {
        name: f"{mean[-1]:.3f} ± {errors[name][-1]:.3f}" for name, mean in result.recall.items()
    }


def measure(folder, scratch, **options):
    """The last rows give the baselines the reduced points too, to show what those alone bring."""
    collection = warmer.index(folder, into=scratch / "images")
    points = {name: space.points for name, space in collection.generation.spaces.items()}
    reduced = warmer.index_vectors(points, into=scratch / "points", ids=collection.ids)
    helped = final_recalls(reduced, methods=BASELINES, **options)
    return {f"`{name}`": cell for name, cell in final_recalls(collection, **options).items()} | {
        f"`{name}` on warmer's points": cell for name, cell in helped.items()
    }


parser = arguments(__doc__)
parser.add_argument("--searches", type=int, default=240)
parser.add_argument("--seed", type=int, default=1)
given = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    columns = [
        measure(given.data / folder, Path(scratch, name), searches=given.searches, seed=given.seed)
        for name, folder in FOLDERS.items()
    ]
rows = [[method, *(column[method] for column in columns)] for method in columns[0]]
print_table(["Method", *(f"`{name}`" for name in FOLDERS)], rows)
