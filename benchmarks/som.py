"""TreeSOM against fastersom, on 45,000 Fashion-MNIST images reduced to 64 dimensions."""

import argparse
import gzip
from pathlib import Path

import fastersom
import numpy as np
from common import print_table, race

import warmer

SIDE = 64


def fashion(folder):
    """Principal components of the first 45,000 images, scaled to unit mean square norm."""
    raw = gzip.decompress((folder / "train-images-idx3-ubyte.gz").read_bytes())
    images = np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 784)[:45_000].astype(np.float32)
    images -= images.mean(0)
    items = images @ np.linalg.eigh(images.T @ images)[1][:, -64:]
    return items / np.sqrt(items.var(0).sum())


def errors(items, codebook):
    """Quantisation and topographic error, both by a full search of the units."""
    models = np.reshape(codebook, (SIDE**2, -1))
    nearest = np.vstack(
        [
            np.argpartition((models**2).sum(1) - 2 * part @ models.T, 1)[:, :2]
            for part in np.array_split(items, 45)
        ]
    )
    first, second = (np.array(divmod(units, SIDE)) for units in nearest.T)
    quantisation = np.linalg.norm(items - models[nearest[:, 0]], axis=1).mean()
    return f"{quantisation:.3f}", f"{np.mean(np.abs(first - second).max(0) > 1):.3f}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--data",
    type=Path,
    default=Path("/usr/share/datasets/fashion-mnist"),
    help="folder of Fashion-MNIST, by default that of Debian's dataset-fashion-mnist",
)
items = fashion(parser.parse_args().data)
ours = warmer.TreeSOM(side=SIDE)
peer = fastersom.SOM(SIDE, SIDE, n_epochs=10, random_state=0, device="cpu")
our_time, peer_time = race(lambda: ours.fit(items), lambda: peer.fit(items), repeats=3)
print_table(
    ["Map", "Seconds", "Speed", "Quantisation error", "Topographic error"],
    [
        [
            "`TreeSOM`",
            f"{our_time:.3f}",
            f"{peer_time / our_time:.0f} ×",
            *errors(items, ours.codebook),
        ],
        ["fastersom", f"{peer_time:.2f}", "1 ×", *errors(items, peer.weights_)],
    ],
)
