"""The time of a round among 10,000 images with 20 regions each, against the same without."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import print_table, race
from rounds import one_round

import warmer
from warmer.collection.catalogue import State
from warmer.collection.identity import Found, compare, identify
from warmer.collection.tree import Node
from warmer.collection.writer import Supply, writing
from warmer.features.registry import PRIORS

IMAGES, REGIONS, CLUSTERS = 10_000, 20, 200


def build(folder, labels, *, regions):
    """Four features of 64 dimensions, from a mixture of clusters, and what segments add."""
    random = np.random.default_rng(0)

    def feature(name, clusters, **rest):
        vectors = random.normal(size=(10 * CLUSTERS, 64))[clusters]
        vectors += random.normal(size=vectors.shape)
        return Supply(name, [np.float32(vectors)], prior=PRIORS.get(name, 1), **rest)

    supplies = [feature(name, labels, whiten=False) for name in "abcd"]
    if not regions:
        outline = [Node(-1, "", "image", "")]
    else:
        outline = [
            Node(-1, "", "image", ""),
            *(Node(0, f"{n}", "region", "") for n in range(REGIONS)),
        ]
        # Two regions of each image show its class, and the others anything.
        shown = random.integers(CLUSTERS, 10 * CLUSTERS, (IMAGES, REGIONS))
        shown[:, :2] = labels[:, None]
        supplies.append(feature("arrangement", labels, whiten=True))
        supplies.append(feature("regions", shown.ravel(), whiten=True, kind="region"))
    if not folder.exists():
        with writing(folder) as writer:
            found = [Found(str(n), "vector") for n in range(IMAGES)]
            records = identify(found, writer.known, writer.fresh)
            built = writer.build(records, supplies, outlines=[outline] * IMAGES)
            state = State(None, [supply.name for supply in supplies], built, {})
            writer.publish(state, compare(records, writer.known)[1])
    return warmer.Collection(folder)


def rounds(home):
    """For each state of a search, a round without regions and one with."""
    labels = np.random.default_rng(1).integers(CLUSTERS, size=IMAGES)
    both = [build(home / f"{regions}", labels, regions=regions) for regions in (False, True)]
    wanted, others = (list(map(str, np.flatnonzero(flags))) for flags in (labels == 0, labels > 0))
    for marks in 100, 21:
        some = wanted[: marks // 3], others[: marks - marks // 3]
        yield f"{marks} marks on images", [one_round(c, *some) for c in both]
    by_region = one_round(both[1], [f"{id}#0" for id in wanted[:33]], others[:67])
    yield (
        "100 marks, the relevant on regions",
        [one_round(both[0], wanted[:33], others[:67]), by_region],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="folder that keeps the collections between runs")
    with tempfile.TemporaryDirectory() as scratch:
        rows = []
        for name, runners in rounds(parser.parse_args().keep or Path(scratch)):
            plain, full = race(*runners, repeats=21)
            rows.append([name, f"{1000 * plain:.1f}", f"{1000 * full:.1f}", f"{full / plain:.2f}"])
    print_table(["Search", "Without regions, ms", "With, ms", "Ratio"], rows)
