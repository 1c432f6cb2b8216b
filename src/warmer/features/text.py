"""Text as hashed character n-grams, which need no language and forgive endings and misspellings."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from warmer.jit import kernel

_BITS = 20
COLUMNS = 2**_BITS
_LONGEST = 5
_SPACE = ord(" ")
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, as in Knuth's hashing.
# Accents, optional vowel points and variants. Other marks, such as Indic vowels, are spelling.
_ACCENTS = ((0x300, 0x36F), (0x591, 0x5C7), (0x64B, 0x670), (0xFE00, 0xFE0F))
# Letters that Unicode does not take apart, though people type them without their strokes.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
# Where no spaces set words apart, a short word is found only by n-grams as short as itself.
_UNSPACED = {
    2: ((0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF)),  # Thai to kana.
    1: ((0x3400, 0x9FFF), (0x20000, 0x3FFFF)),  # Ideographs.
}
_GAP, _IGNORED = 0, -1


def counts(texts: Sequence[str]) -> csr_array:
    """The weights of each text's 3- to 5-grams, ``(n, COLUMNS)``, with case and accents folded.

    A word has a space at each end, so even one letter makes an n-gram. Each word weighs the same
    however long it is, and counts by the square root of how often it comes.

    >>> (counts(["Crème BRÛLÉE"]) != counts(["brulee, creme!"])).nnz
    0
    """
    folded = [_fold(text) + " " for text in texts]
    codes = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32)
    present = np.zeros(codes.max(initial=0) + 1, bool)
    present[codes] = True
    shortest = np.zeros(len(present), np.int8)
    shortest[present] = [_shortest(code) for code in np.flatnonzero(present).tolist()]
    codes = codes.copy()  # Numba would compile anew for an array that is read-only.
    ends = np.cumsum([0, *map(len, folded)])
    weights, columns, starts = _count(codes, ends, shortest)
    if starts[-1] < 2**31:  # SciPy would widen the columns to match, at twice the memory.
        starts = starts.astype(np.int32)
    return csr_array((weights, columns, starts), shape=(len(texts), COLUMNS))


def _fold(text: str) -> str:
    text = unicodedata.normalize("NFKD", text).casefold()
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    return text


def _shortest(code: int) -> int:
    """The length of the shortest n-gram that ends in this character, if it is part of a word."""
    category = unicodedata.category(chr(code))
    if category == "Cf" and code != 0x200B:  # Soft hyphens and joiners, but not the thin gap.
        return _IGNORED
    if category == "Mn" and any(first <= code <= last for first, last in _ACCENTS):
        return _IGNORED
    if category[0] not in "LMN":
        return _GAP
    for length, scripts in _UNSPACED.items():
        if any(first <= code <= last for first, last in scripts):
            return length
    return 3


@kernel
def _count(
    codes: NDArray[np.uint32], ends: NDArray[np.int64], shortest: NDArray[np.int8]
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]:
    """The three arrays of a CSR matrix. Each text ends in a space."""
    longest_text = np.diff(ends).max() if len(ends) > 1 else 0
    word = np.full(longest_text + 2, _SPACE, np.uint32)
    grams = np.empty(_LONGEST * len(word), np.int32)
    totals = np.zeros(COLUMNS, np.float32)
    # Pages of these that are never written take no memory.
    room = np.minimum(np.diff(ends) * 2 * _LONGEST, COLUMNS).sum()
    weights, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    starts = np.zeros(len(ends), np.int64)
    used = 0
    for text in range(len(ends) - 1):
        length, spaced = 1, True
        for code in codes[ends[text] : ends[text + 1]]:
            kind = shortest[code]
            if kind == _IGNORED:
                continue
            if length > 1 and (kind == _GAP or (kind == 3) != spaced):
                word[length] = _SPACE
                count = _hash_grams(word[: length + 1], shortest, spaced, grams)
                share = 1 / (count if spaced else _LONGEST)
                for column in grams[:count]:
                    if totals[column] == 0:
                        columns[used] = column
                        used += 1
                    totals[column] += share
                length = 1
            if kind != _GAP:
                word[length], spaced = code, kind == 3
                length += 1
        columns[starts[text] : used].sort()
        for entry in range(starts[text], used):
            weights[entry] = np.sqrt(totals[columns[entry]])
            totals[columns[entry]] = 0
        starts[text + 1] = used
    return weights[:used], columns[:used], starts


@kernel
def _hash_grams(
    word: NDArray[np.uint32], shortest: NDArray[np.int8], spaced: bool, grams: NDArray[np.int32]
) -> int:
    """Write the columns of a padded word's n-grams, and return how many there are."""
    if not spaced and len(word) - 2 >= shortest[word[1]]:  # Its ends are not those of a word.
        word = word[1:-1]
    count = 0
    for last in range(len(word)):
        least = shortest[word[last]] or 3
        mixed = np.uint64(0)
        for length in range(1, min(_LONGEST, last + 1) + 1):
            mixed = (mixed ^ mixed >> np.uint64(29) ^ np.uint64(word[last + 1 - length])) * _MIXER
            if length >= least:
                grams[count] = mixed >> np.uint64(64 - _BITS)
                count += 1
    return count
