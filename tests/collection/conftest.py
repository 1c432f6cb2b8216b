import numpy as np
import pytest
from PIL import Image

from warmer.collection import dissecting


@pytest.fixture
def draw():
    """Write a picture that its seed decides."""

    def write(path, seed):
        path.parent.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(seed)
        Image.fromarray(random.integers(30 + seed % 200, size=(24, 24, 3), dtype="u1")).save(path)

    return write


@pytest.fixture
def source(tmp_path, monkeypatch, draw):
    """A folder of twelve pictures, ``photos/a/0.png`` to ``photos/b/11.png``."""
    monkeypatch.chdir(tmp_path)
    for number in range(12):
        draw(tmp_path / "photos" / "ab"[number // 6] / f"{number}.png", number)
    return tmp_path / "photos"


@pytest.fixture
def decoded(in_process, monkeypatch):
    """The names of the files that indexing has decoded."""
    names, load = [], dissecting.load_masked

    def recording(path, mask):
        names.append(path.name)
        return load(path, mask)

    monkeypatch.setattr(dissecting, "load_masked", recording)
    return names
