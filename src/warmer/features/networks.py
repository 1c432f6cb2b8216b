"""Running pretrained networks from the ``deep`` extra, on a GPU if there is one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from logging import ERROR
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer import progress
from warmer.errors import WarmerError, import_extra
from warmer.features.picture import Picture


@lru_cache(maxsize=4)
def load(model: str, loader: str) -> Any:
    """What the class ``loader`` of transformers makes of a name on Hugging Face, or of a folder."""
    torch, transformers = (import_extra(name, "deep") for name in ("torch", "transformers"))

    try:
        with _quiet(), progress.task(f"Loading {model}"):
            if loader == "AutoTokenizer":
                return transformers.AutoTokenizer.from_pretrained(model)
            # Weights in any other form are pickles, which can run code.
            network, report = getattr(transformers, loader).from_pretrained(
                model, use_safetensors=True, dtype=torch.float32, output_loading_info=True
            )
        if report["missing_keys"]:  # They would be filled with random numbers.
            raise ValueError(f"it does not hold the weights of a {loader}")
    except Exception as error:  # The hub, the network and the files each have their own kinds.
        raise WarmerError(
            f"Cannot load the model {model}: {str(error).partition(chr(10))[0].rstrip('.')}. Check "
            "the connection, or give a folder that holds the model with --model."
        ) from error
    return network.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()


def run(network: Any, **inputs: NDArray[np.number]) -> NDArray[np.float32]:
    """A network's pooled outputs for one batch, each scaled to length 1."""
    import torch

    tensors = {name: torch.from_numpy(array).to(network.device) for name, array in inputs.items()}
    with torch.inference_mode():
        pooled = network(**tensors).pooler_output
    return np.asarray(torch.nn.functional.normalize(pooled).cpu().numpy())


def squares(
    pictures: Sequence[Picture], side: int, mean: Sequence[float], spread: Sequence[float]
) -> NDArray[np.float32]:
    """``(n, 3, side, side)`` standardised pixels. No crop is taken: a defect may lie anywhere."""
    resized = [np.asarray(Image.fromarray(p.rgb).resize((side, side))) for p in pictures]
    return np.asarray((np.stack(resized) / 255 - mean) / spread, np.float32).transpose(0, 3, 1, 2)


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading one tower of a two-tower model would list every weight of the other, in any log."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
