from collections import Counter

import numpy as np
import pytest

from warmer.features.text import counts


def plain(text):
    totals = Counter()
    for word in (f" {word} " for word in text.split()):
        grams = [word[i : i + n] for n in (3, 4, 5) for i in range(len(word) - n + 1)]
        for gram in grams:
            totals[gram] += 1 / len(grams)
    return {gram: total**0.5 for gram, total in totals.items()}


def test_products_are_those_of_plainly_counted_ngrams():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abж7 "), size)) for size in (0, 1, 5, 30, 60, 200)]
    grams = list(map(plain, texts))
    expected = [[sum(w * b.get(gram, 0) for gram, w in a.items()) for b in grams] for a in grams]
    matrix = counts(texts)
    np.testing.assert_allclose((matrix @ matrix.T).toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("ox", "an OX, and a cart"),
        ("x", "plan X."),
        ("strasse", "die Straße"),
        ("lodz", "Łódź"),
        ("istanbul", "İSTANBUL"),
        ("ελλαδα", "Ελλάδα"),
        ("fish", "ﬁ\u00adsh"),
        ("猫", "我的猫在东京"),
        ("东京", "我的猫在东京用手机"),
        ("iphone", "用iPhone手机"),
        ("แมว", "ฉันรักแมวมาก"),
        ("किताब", "यह किताब है"),
        ("بيت", "بَيْت"),
    ],
)
def test_a_text_holds_every_ngram_of_its_words(word, text):
    sought, held = (set(counts([each]).indices) for each in (word, text))
    assert sought
    assert sought <= held
    assert not sought <= set(counts(["something else, 别的"]).indices)


def test_what_is_not_words_gives_an_empty_row():
    assert counts(["", " ?! ", "\udc80\0"]).nnz == 0
    assert counts([]).shape[0] == 0
