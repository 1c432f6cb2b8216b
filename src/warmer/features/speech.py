"""The words in a sound track, by Whisper (Radford et al. 2022), and none where nobody speaks."""

import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import progress
from warmer.features import networks
from warmer.features.audio import RATE
from warmer.media.video.sound import Sound
from warmer.media.video.subtitles import Cue

type Samples = NDArray[np.float32]

_PASSAGE = 30 * RATE
_STEP = RATE // 50
# Left to itself, Whisper hears "Thank you." in music. Its own doubt tells when not to listen.
_NO_SPEECH = 0.5
_REPETITIVE, _TOKENS_A_SECOND = 2.4, 12
_LOOP = re.compile(r"(.{1,80}?)\1{3}")
_ASIDE = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪")
_UNSPACED = 0xE00  # From Thai on, most scripts put no spaces between words.
# The network spreads over the cores by itself.
_running = threading.Lock()


def load(model: str) -> list[Any]:
    """The network, and what prepares its input and reads its output."""
    loaders = ("WhisperForConditionalGeneration", "WhisperFeatureExtractor", "AutoTokenizer")
    return [networks.load(model, loader) for loader in loaders]


def words(sounds: Iterable[Sound], model: str) -> Iterator[Cue]:
    """Words and parts of words, with their own spaces and times, from sound at 16 kHz."""
    for start, samples in _passages(sounds):
        if _may_be_speech(samples):
            # It may take any time, and a task of no length is not taken for a hang.
            with _running, progress.task("Listening"):
                heard = _transcribe(samples, model)
            yield from (Cue(start + cue.start, start + cue.end, cue.text) for cue in heard)


def _passages(sounds: Iterable[Sound]) -> Iterator[tuple[float, Samples]]:
    """Stretches as long as the network takes, which end where it is quietest."""
    start, held = 0.0, np.empty(0, np.float32)
    for sound in sounds:
        if abs(start + len(held) / RATE - sound.start) > 0.5:
            yield start, held
            start, held = sound.start, held[:0]
        held = np.concatenate([held, sound.samples])
        while len(held) > _PASSAGE:
            least = 2 * _PASSAGE // 3
            loudness = np.convolve(_levels(held[least:_PASSAGE]), np.ones(10), "valid")
            end = least + (int(loudness.argmin()) + 5) * _STEP
            yield start, held[:end]
            start, held = start + end / RATE, held[end:]
    yield start, held


def _levels(samples: Samples) -> NDArray[np.floating]:
    """The loudness of each 20 ms, in decibels below full scale."""
    steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    return np.asarray(10 * np.log10(steps.var(1) + 1e-10))


def _may_be_speech(samples: Samples) -> bool:
    """Syllables make loudness rise and fall. Silence, hum and hiss need not trouble the network."""
    levels = _levels(samples)
    return bool(len(levels) > 10 and levels.max() > -60 and np.ptp(levels[2:-2]) > 6)


def _transcribe(samples: Samples, model: str) -> list[Cue]:
    import torch

    network, extractor, tokenizer = load(model)
    settings = network.generation_config
    inputs = extractor(
        samples / np.abs(samples).max(),
        sampling_rate=RATE,
        return_tensors="pt",
        return_attention_mask=True,
    ).to(network.device)
    with torch.inference_mode(), networks.contained():
        heard = network.model.encoder(inputs.input_features)
        start = torch.tensor([[settings.decoder_start_token_id]], device=network.device)
        chances = network(encoder_outputs=heard, decoder_input_ids=start).logits[0, 0].softmax(0)
        if chances[settings.no_timestamps_token_id - 1] > _NO_SPEECH:  # That token's place.
            return []
        choice = {}
        if settings.is_multilingual:
            language = max(settings.lang_to_id, key=lambda name: chances[settings.lang_to_id[name]])
            choice = {"language": language, "task": "transcribe"}
        result = network.generate(
            encoder_outputs=heard,
            attention_mask=inputs.attention_mask,
            return_token_timestamps=True,
            max_new_tokens=min(10 + _TOKENS_A_SECOND * len(samples) // RATE, 400),
            **choice,
        )
        tokens, times = result["sequences"][0].tolist(), result["token_timestamps"][0].tolist()
        return _believed(list(_timed(tokens, times, tokenizer, samples)))


def _timed(
    tokens: list[int], times: list[float], tokenizer: Any, samples: Samples
) -> Iterator[Cue]:
    """Each token at the centre of its sound, as ``times`` are ends, and take in any pause."""
    power, held, time = 10 ** (_levels(samples) / 10), [], 0.0
    loud = np.flatnonzero(power >= power.max() / 3000)
    for token, start, end in zip(tokens, [0, *times], times, strict=False):
        # The first token has no end of its own.
        end = next(
            (later for later in times if later >= end and later > start), len(samples) / RATE
        )
        held.append(token)
        text = tokenizer.decode(held, skip_special_tokens=True)
        if text.endswith("\ufffd") and len(held) < 4:  # A token may end within a character.
            continue
        held = []
        # The rest of a word, and what ends a sentence, stay with its start.
        if text[:1] == " " or (text[:1].isalpha() and ord(text[0]) >= _UNSPACED):
            first = min(int(start * RATE / _STEP), len(power) - 1)
            weights = power[first : max(int(end * RATE / _STEP), first + 1)]
            weights = weights * 0.95 ** np.arange(len(weights))[::-1]  # Music may lead up to it.
            centre = first + np.average(np.arange(len(weights)), weights=weights)
            centre = loud[np.abs(loud - centre).argmin()]
            time = max(time, float(centre) * _STEP / RATE)
        if text:
            yield Cue(time, time, text)


def _believed(cues: list[Cue]) -> list[Cue]:
    """Whisper repeats itself when it is lost, and names other sounds in brackets."""
    text = "".join(cue.text for cue in cues)
    if len(data := text.encode()) > _REPETITIVE * len(zlib.compress(data)):
        loop = _LOOP.search(text)
        text = text[: loop.start() if loop else 0]
    text = _ASIDE.sub(lambda aside: "\0" * len(aside[0]), text)
    ends = np.cumsum([len(cue.text) for cue in cues], dtype=int)
    kept = (
        replace(cue, text=text[end - len(cue.text) : end].replace("\0", ""))
        for cue, end in zip(cues, ends, strict=True)
    )
    return list(kept) if re.search(r"\w", text) else []
