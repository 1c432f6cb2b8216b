"""Whatever a folder goes through, its collection agrees with a plain model and a fresh index."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

import warmer
from warmer.collection import catalogue

QUICK = ["grey_histogram"]
NAMES = [f"{folder}{name}.png" for folder in ("", "a/", "a/b/") for name in ("x", "y #", "é", "z%")]


class Model:
    """Which picture lies under each name. A picture is a list: its seed, and then its marks."""

    def __init__(self, source, draw, random):
        self.source, self.draw, self.random = source, draw, random
        self.files, self.away, self.seeds = {}, [], iter(range(1000))
        self.vacated, self.edited, self.moved = set(), set(), set()

    def act(self, action):
        """Between two runs, a picture is not both edited and moved: nothing could follow that."""
        held, free = sorted(self.files), [name for name in NAMES if name not in self.files]
        old, other = (str(name) for name in self.random.choice(held, 2, replace=False))
        new = str(self.random.choice(free)) if free else None
        movable = old not in self.edited
        if action == "add" and new and new not in self.vacated:
            self.put(new, [next(self.seeds)])
        elif action == "edit" and old not in self.moved:
            self.files[old][0] = next(self.seeds)
            self.put(old, self.files[old])
            self.edited.add(old)
        elif action == "rename" and new and movable:
            self.put(new, self.take(old))
            self.moved.add(new)
        elif action == "swap" and movable and other not in self.edited:
            first, second = self.take(old), self.take(other)
            self.put(old, second)
            self.put(other, first)
            self.moved |= {old, other}
        elif action == "delete" and len(held) > 3 and movable:
            self.away.append(self.take(old))
        elif action == "return" and new and self.away:
            self.put(new, self.away.pop())
            self.moved.add(new)

    def put(self, name, picture):
        self.files[name] = picture
        self.draw(self.source / name, picture[0])

    def take(self, name):
        (self.source / name).unlink()
        self.vacated.add(name)
        return self.files.pop(name)


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("seed", range(3))
def test_a_random_history(tmp_path, draw, seed):
    random, source, into = np.random.default_rng(seed), tmp_path / "photos", tmp_path / "c"
    model = Model(source, draw, random)
    for name in NAMES[::2]:
        model.put(name, [next(model.seeds)])
    for step in range(10):
        for action in random.choice(["add", "edit", "rename", "swap", "delete", "return"], 5):
            model.act(action)
        collection = warmer.index(source, into=into, features=QUICK)
        model.vacated, model.edited, model.moved = set(), set(), set()
        pictures = {collection.id_of(source / name): p for name, p in model.files.items()}
        assert sorted(pictures) == sorted(collection.ids)
        chosen = str(random.choice(collection.ids))
        warmer.tag(collection, chosen, add=f"mark {step}")
        warmer.Search(collection, like=chosen).save(f"mark {step}")
        pictures[chosen].append(f"mark {step}")
        assert collection.keywords == {id: p[1:] for id, p in pictures.items() if p[1:]}
    for name in warmer.Search.names(collection):
        marked = [id for id, picture in pictures.items() if name in picture]
        assert list(warmer.Search.load(collection, name).marks) == marked
    fresh = warmer.index(source, into=tmp_path / "fresh", features=QUICK)
    assert (collection.ids, collection.skipped) == (fresh.ids, {})
    np.testing.assert_array_equal(collection.vectors(*QUICK)[1], fresh.vectors(*QUICK)[1])


@pytest.mark.parametrize("version", range(1, len(catalogue._MIGRATIONS)))
def test_each_earlier_format_opens_whole(source, in_format, decoded, draw, version):
    new = warmer.index(source, features=QUICK)
    draw(Path("outside.png"), 20)
    search = warmer.Search(new, like=["a/0.png", Path("outside.png")], within=new.ids[:9])
    search.mark(irrelevant=[hit.id for hit in search.next(2)])
    search.save("kept")
    in_format(new.path, version, "old.warmer")
    decoded.clear()
    for old in warmer.Collection("old.warmer"), warmer.index(source, into="old.warmer"):
        resumed, expected = (warmer.Search.load(collection, "kept") for collection in (old, new))
        assert (resumed.marks, resumed.next(9)) == (expected.marks, expected.next(9))
    assert (decoded, old.generation.name) == ([], new.generation.name)
    assert Path("old.warmer/derived", old.generation.name, "checksums.json").exists()


def test_the_first_format_is_as_it_was_written():
    schema = " ".join(catalogue._MIGRATIONS[0].split())
    assert hashlib.sha256(schema.encode()).hexdigest()[:12] == "2ee608fd252c"
