"""Generated messages, each a photo with a noisy caption: sharing relevance, and words."""

import mailbox
import re
import tempfile
import time
from collections import Counter
from email.message import EmailMessage
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from common import print_table, run_tables

import warmer
from warmer.features.registry import CLASSIC

PROSE = re.findall("[a-z]+", " ".join(topics.values()).lower())
"""Python's own manual lends the words that say nothing about a photo."""


def misspelt(word, rng):
    at = rng.integers(1, len(word))
    return word[:at] + rng.choice(list("aeinrst")) + word[at + 1 :]


def write(folder, photos, named, rng):
    """A caption is 15 words of prose and the name of a class, which is right with chance ``named``.

    Otherwise it is another's, or is left out, with equal chances. A third of names are misspelt.
    """
    names = sorted({photo.parent.name for photo in photos})
    box = mailbox.mbox(folder / "mail.mbox")
    for number, photo in enumerate(photos):
        words = list(rng.choice(PROSE, 15))
        name = photo.parent.name if rng.random() < named else rng.choice([rng.choice(names), ""])
        words.insert(
            rng.integers(16), misspelt(name, rng) if name and rng.random() < 1 / 3 else name
        )
        message = EmailMessage()
        message["Message-ID"] = f"<{number}@example.org>"
        message.set_content(" ".join(words))
        message.add_attachment(photo.read_bytes(), "image", "jpeg")
        box.add(message)
    box.close()


def sharing(data):
    """Rare-class recall after five rounds of ten."""
    photos, rows = sorted(data.glob("caltech/*/*.jpg")), []
    for named in (0.25, 0.5, 0.8):
        with tempfile.TemporaryDirectory() as folder:
            (source := Path(folder, "mail")).mkdir()
            write(source, photos, named, np.random.default_rng(0))
            collection = warmer.index(source, into=Path(folder, "collection"))
            classes = (photo.parent.name for photo in photos)
            labels = dict(zip(collection.parts("mail.mbox"), classes, strict=True))
            found = [
                warmer.evaluate(
                    collection, labels, methods=["gp", "som"], features=use, searches=80
                )
                for use in (["text"], list(CLASSIC), None)
            ]
        for ranker in "gp", "som":
            cells = (
                f"{f.recall[ranker][-1]:.3f} ± {f.standard_error[ranker][-1]:.3f}" for f in found
            )
            rows.append((named, ranker, *cells))
    print_table(["Captions right", "Ranker", "Text alone", "Pictures alone", "Shared"], rows)


def words(data):
    """How often the first hit holds the word sought, among texts of 20 to 2,000 words."""
    rng = np.random.default_rng(0)
    ends = np.cumsum(np.geomspace(20, 2000, 140).astype(int)[rng.permutation(140)])
    texts = [text for text in np.split(np.array(PROSE), ends) if len(text)]
    holders = Counter(word for text in texts for word in set(text))
    rare = sorted(word for word, count in holders.items() if count <= 2)
    long = [word for word in rare if len(word) > 5]
    trials = {
        "as written": (long, lambda word: word),
        "of 2 to 4 letters": ([word for word in rare if 2 <= len(word) <= 4], lambda word: word),
        "with another ending": (long, lambda word: word[:-1] if word[-1] == "s" else word + "s"),
        "with a wrong letter": (long, lambda word: misspelt(word, rng)),
    }
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "mail")).mkdir()
        for number, text in enumerate(texts):
            (source / f"{number}.eml").write_text(f"To: a@example.org\n\n{' '.join(text)}")
        collection, rows = warmer.index(source, into=Path(folder, "collection")), []
        for name, (pool, change) in trials.items():
            queries = [(word, change(word)) for word in rng.permutation(pool)[:200]]
            queries = [
                (word, query) for word, query in queries if query == word or query not in holders
            ]
            hits = [
                warmer.Search(collection, text=str(query)).next(1)[0].id for _, query in queries
            ]
            pairs = zip(queries, hits, strict=True)
            right = [word in texts[int(Path(hit).stem)] for (word, _), hit in pairs]
            rows.append((name, len(right), f"{np.mean(right):.2f}"))
    print_table(["A rare word", "Queries", "First hit holds it"], rows)


def size(data):
    """A mailbox of 20,000 messages of 200 words."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "mail")).mkdir()
        with (source / "mail.mbox").open("w") as box:
            for number, at in enumerate(rng.integers(0, len(PROSE) - 200, 20_000)):
                body = " ".join(PROSE[at : at + 200])
                box.write(f"From a Mon Jan  1 00:00:00 2024\nSubject: {number}\n\n{body}\n\n")
        times = [time.perf_counter()]
        for message in mailbox.mbox(source / "mail.mbox"):
            message.get_payload(decode=True)
        times.append(time.perf_counter())
        collection = warmer.index(source, into=Path(folder, "collection"))
        times.append(time.perf_counter())
        for word in "generator", "coroutine":
            warmer.Search(collection, text=word).next(20)
            times.append(time.perf_counter())
    steps = ["Python's `mailbox` reads it", "`warmer.index`", "First search by a word", "Second"]
    print_table(["Step", "Seconds"], zip(steps, np.diff(times).round(2), strict=True))


if __name__ == "__main__":
    run_tables(__doc__, [sharing, words, size])
