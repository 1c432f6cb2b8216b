"""SigLIP (Zhai et al. 2023): pictures and words in one space."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from warmer.features import networks
from warmer.features.picture import Picture


def embed(pictures: Sequence[Picture], model: str) -> NDArray[np.float32]:
    """``(n, d)``."""
    network = networks.load(model, "SiglipVisionModel")
    pixels = networks.squares(pictures, network.config.image_size, [0.5], [0.5])
    return networks.run(network, pixel_values=pixels)


def embed_text(text: str, model: str) -> NDArray[np.float32]:
    """``(d,)``. Its dot product with a picture's vector grows with how well the words fit."""
    network, tokenizer = (
        networks.load(model, part) for part in ("SiglipTextModel", "AutoTokenizer")
    )
    # The network reads its answer off the last position, so it needs the padding it was trained on.
    length = network.config.max_position_embeddings
    tokens = tokenizer([text], padding="max_length", truncation=True, max_length=length)
    return np.asarray(networks.run(network, input_ids=np.array(tokens["input_ids"]))[0])
