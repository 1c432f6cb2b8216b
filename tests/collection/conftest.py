import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from warmer.collection import catalogue, dissecting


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


@pytest.fixture
def in_format():
    """Copy a collection of images as an earlier format held it, with what that had room for."""

    def copy(folder, version, target):
        shutil.copytree(folder / "derived", Path(target, "derived"))
        with closing(sqlite3.connect(Path(target, catalogue.FILE))) as old:
            old.executescript(";".join(catalogue._MIGRATIONS[:version]))
            old.execute("ATTACH ? AS new", [str(folder / catalogue.FILE)])
            tables = "SELECT name FROM main.sqlite_master WHERE type = 'table'"
            for (table,) in old.execute(tables).fetchall():
                columns = ", ".join(row[1] for row in old.execute(f"PRAGMA table_info({table})"))
                old.execute(f"DELETE FROM main.{table}")
                old.execute(f"INSERT INTO main.{table} SELECT {columns} FROM new.{table}")
            if version == 1:
                old.execute("UPDATE main.state SET recipe = json_remove(recipe, '$.speech')")
            old.commit()
            old.execute(f"PRAGMA user_version = {version}")
        [file] = Path(target).glob("derived/*/manifest.json")
        file.with_name("checksums.json").unlink()
        if version == 1:
            manifest = json.loads(file.read_text())
            for recipe in manifest["features"]:
                del recipe["kind"], recipe["sparse"]
            file.write_text(json.dumps({key: manifest[key] for key in ("features", "ids")}))

    return copy
