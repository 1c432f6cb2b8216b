"""Running pretrained networks from the ``deep`` extra, on a GPU if there is one."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from logging import ERROR
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmer import progress
from warmer.errors import WarmerError, import_extra
from warmer.features.picture import Picture

_WEIGHTLESS = ("AutoTokenizer", "WhisperFeatureExtractor")
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
# While it builds a network, transformers changes torch's settings for the whole process.
_LOADING = threading.Lock()


def load(model: str, loader: str) -> Any:
    """What the class ``loader`` of transformers makes of a name on Hugging Face, or of a folder."""
    with _LOADING:
        return _load(model, loader)


@lru_cache(maxsize=8)
def _load(model: str, loader: str) -> Any:
    torch, transformers = (import_extra(name, "deep") for name in ("torch", "transformers"))

    try:
        with contained(), progress.task(f"Loading {model}"):
            # Left to itself, transformers would offer to run code that a model brings.
            fetch = partial(
                getattr(transformers, loader).from_pretrained, model, trust_remote_code=False
            )
            if loader in _WEIGHTLESS:
                return _with_vocabulary(fetch())
            # Weights in any other form are pickles, which can run code.
            fetch = partial(
                fetch, use_safetensors=True, dtype=torch.float32, output_loading_info=True
            )
            try:  # Newer weights would not match the vectors that a collection already holds.
                network, report = fetch(local_files_only=True)
            except OSError:
                network, report = fetch()
        if report["missing_keys"]:  # They would be filled with random numbers.
            raise ValueError(f"it does not hold the weights of a {loader}")
    except Exception as error:  # The hub, the network and the files each have their own kinds.
        raise WarmerError(
            f"Cannot load the model {model}: {str(error).partition(chr(10))[0].rstrip('.')}. Check "
            "the connection, or give a folder that holds the model with --model."
        ) from error
    return network.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()


def _with_vocabulary(part: Any) -> Any:
    """Where a tokenizer's files are missing, transformers makes one that knows no words."""
    if hasattr(part, "all_special_ids") and len(part) <= len(part.all_special_ids) + 1:
        raise ValueError("it does not hold a tokenizer")
    return part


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
def contained() -> Iterator[None]:
    """Keep transformers from two habits.

    Loading one tower of a two-tower model would list every weight of the other, in any log. For a
    model without safetensors it would ask the hub to open a pull request, and load that.
    """
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    unset = _NO_CONVERSION not in os.environ
    os.environ.setdefault(_NO_CONVERSION, "1")
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        if unset:
            del os.environ[_NO_CONVERSION]
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
