import numpy as np
import pytest

import warmer
from warmer.search.labels import table_labels

IDS = ["a/1.png", "a/café 2.png", "b/1.png", "b/no %233.png"]
EXPECTED = dict(zip(IDS, ["dent", "dent", "crack, fine", "crack, fine"], strict=True))
CLEAN = """file,label
a/1.png,dent
a/café 2.png,dent
b/1.png,"crack, fine"
b/no #3.png,"crack, fine"
"""
SEMICOLONS = CLEAN.replace("g,", "g;").replace("file,", "file;").replace('"', "")


@pytest.fixture
def read(tmp_path):
    collection = warmer.index_vectors({"x": np.eye(4)}, into=tmp_path / "c", ids=IDS)

    def labels(content, **options):
        table = tmp_path / "labels.csv"
        table.write_bytes(content if isinstance(content, bytes) else content.encode())
        return table_labels(collection, table, **options)

    return labels


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.removeprefix("file,label\n"),
        "Inspection of line 4\n\n" + CLEAN.replace("dent\n", "dent\n,\n"),
        CLEAN.replace("g,", "g , ").replace("dent", "Dent", 1),
        CLEAN.replace("a/", "C:\\scans\\a\\").replace("b/", "./b/"),
        CLEAN.replace("a/café", "cafe\u0301"),
        "".join(f"{n};{line};ann\n" for n, line in enumerate(SEMICOLONS.splitlines())),
        CLEAN + CLEAN,
    ],
)
def test_tables_as_people_save_them(read, content):
    assert read(content) == (EXPECTED, [])


def test_missing_labels_and_unknown_or_ambiguous_files_are_left_out(read):
    table = "a/1.png,dent\nb/1.png,N/A\n1.png,dent\ngone.png,dent\n"
    assert read(table) == ({"a/1.png": "dent"}, ["1.png", "gone.png"])


def test_class_numbers_are_the_same_with_or_without_a_point(read):
    assert read("a/1.png,3\nb/1.png,3.0\n,6\n") == ({"a/1.png": "3", "b/1.png": "3"}, [])


def test_a_column_can_be_named(read):
    table = "Shift,File,Fault\nnight,a/1.png,dent\nday,b/1.png,crack\n"
    with pytest.raises(warmer.WarmerError, match=r"--column \('Shift', 'Fault'\)"):
        read(table)
    assert read(table, column="fault")[0] == {"a/1.png": "dent", "b/1.png": "crack"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "names no item"),
        ("a/1.png\nb/1.png\n", "only the column of items"),
        (CLEAN + "a/1.png,spot\n", "both 'dent' and 'spot'"),
        (b"PK\x03\x04" + np.random.default_rng(0).bytes(999), "damaged"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(warmer.WarmerError, match=message):
        read(content)
