"""Rare-class recall with classic and dinov2 together, against each feature alone."""

import tempfile
from pathlib import Path

from common import arguments, print_table

import warmer
from warmer.search.labels import folder_labels


def recall(collection, searches):
    result = warmer.evaluate(collection, folder_labels(collection), methods="gp", searches=searches)
    return result.recall["gp"][-1]


def measure(folder, into, searches):
    collection = warmer.index(folder, into=into, features=["classic", "dinov2"])
    fused, alone = recall(collection, searches), {}
    spaces = collection.generation.spaces
    for name in list(spaces):
        collection.generation.spaces = {name: spaces[name]}
        alone[name] = recall(collection, searches)
    # Given as bare vectors, the features lose their names, and with those their priors.
    vectors = {str(number): space.vectors for number, space in enumerate(spaces.values())}
    with tempfile.TemporaryDirectory() as scratch:
        nameless = recall(warmer.index_vectors(vectors, into=scratch, ids=collection.ids), searches)
    figures = fused, alone.pop("dinov2"), max(alone.values()), nameless
    return [f"`{folder.name}`", *(f"{figure:.3f}" for figure in figures)]


parser = arguments(__doc__)
parser.add_argument("--searches", type=int, default=120)
parser.add_argument("--keep", type=Path, help="folder in which collections are kept between runs")
given = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    home = given.keep or Path(scratch)
    rows = [measure(given.data / n, home / f"{n}-deep", given.searches) for n in ("neu", "caltech")]
header = [
    "Set",
    "`classic` + `dinov2`",
    "`dinov2`",
    "Best classic feature",
    "All ten as bare vectors",
]
print_table(header, rows)
