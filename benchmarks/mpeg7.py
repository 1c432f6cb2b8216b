"""Agreement of the MPEG-7 descriptors with the output of the reference software's port."""

import json

import numpy as np
from common import arguments, print_table

import warmer

folder = arguments(__doc__).parse_args().data / "mpeg7"
expected = json.loads((folder / "expected.json").read_text())
rows = []
for feature in ("color_layout", "edge_histogram", "color_structure"):
    gaps = np.abs(
        [
            warmer.describe(folder / name, feature) - known[feature]
            for name, known in expected.items()
        ]
    )
    rows.append([f"`{feature}`", gaps.size, f"{np.mean(gaps == 0):.2%}", gaps.max()])
print_table(["Descriptor", "Values", "Equal", "Largest difference"], rows)
