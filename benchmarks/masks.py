"""Precision of the first ten hits on magnetic-tile: whole, with its masks, and with found ones."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, print_table

import warmer

# The comparison of Rautkorpi and Iivarinen, each pair alone and with the other descriptors.
OLD, NEW = ["edge_histogram", "shape"], ["edge_cooccurrence", "contour_cooccurrence"]
MPEG7 = ["scalable_color", "color_layout", "color_structure", "homogeneous_texture"]


def precision(collection, groups):
    """Each image is the example once. Other exposures of its own defect are left out."""
    shares = []
    for id, group in groups.items():
        others = [other for other in groups if groups[other] != group]
        hits = warmer.Search(collection, like=id, within=others).next(10)
        shares.append(np.mean([Path(hit.id).parent == Path(id).parent for hit in hits]))
    return f"{np.mean(shares):.3f}"


data = arguments(__doc__).parse_args().data / "magnetic-tile"
with (data / "groups.csv").open() as table:
    groups = {row["file"]: row["group"] for row in csv.DictReader(table)}
given = data / "masks"
cases = {
    "whole images": ("none", None),
    '`masks="auto"`': ("auto", None),
    "the set's masks": (given, None),
    "masks; Edge Histogram and shape": (given, OLD),
    "masks; the two co-occurrence matrices": (given, NEW),
    "masks; Edge Histogram, shape and the other four of MPEG-7": (given, OLD + MPEG7),
    "masks; the two matrices and the other four of MPEG-7": (given, NEW + MPEG7),
}
with tempfile.TemporaryDirectory() as scratch:
    rows = [
        [name, precision(warmer.index(data / "images", into=scratch, masks=m, features=f), groups)]
        for name, (m, f) in cases.items()
    ]
print_table(["Described by", "Precision"], rows)
