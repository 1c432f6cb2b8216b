"""Long tables are read by compiled loops, which must agree with the plain reading."""

import os
from decimal import Decimal

import numpy as np
import pytest

from warmer import WarmerError
from warmer.media import tables
from warmer.media.tables import packed
from warmer.media.tables.dates import to_dates
from warmer.media.tables.numbers import PLAIN_NUMBER, to_numbers
from warmer.media.tables.series import Selection, select

LOG = "~V\nVERS. 2.0 :\nWRAP. {} :\n~W\nNULL. -999.25 :\n~C\nDEPT.M :\nA.X :\nB.X :\n~A\n"


@pytest.fixture(autouse=True)
def every_table_is_long(monkeypatch):
    monkeypatch.setattr(packed, "SHORTEST", 0)


def pack(cells):
    found, counts = packed.split("".join(f"{cell};\n" for cell in cells).encode(), ";")
    return found.columns(counts)[0]


def test_numbers_are_those_of_float_to_the_last_bit():
    random = np.random.default_rng(0)
    values = (random.normal(size=6000) * 10.0 ** random.integers(-300, 300, 6000)).tolist()
    values += random.normal(size=6000).tolist()
    cells = [form % value for value in values for form in ("%r", "%.18e", "%.5E", " %+.7g ")]
    # Halfway between two floats, and just beside it.
    halves = [(Decimal(v) + Decimal(np.nextafter(v, 1))) / 2 for v in values[::4]]
    cells += [f"{half:.18e}" for half in halves] + [str(2**53 + n) for n in range(9)]
    cells += ["-0", "5.", ".5", "1e-320", "1" * 30, "0." + "0" * 30 + "1", "1e00003"]
    expected = np.array(list(map(float, cells)))
    assert np.isnan(pack(cells).numbers(".")).mean() < 0.12
    assert to_numbers(pack(cells), ".").tobytes() == expected.tobytes()


def test_nothing_else_passes_for_a_number():
    random = np.random.default_rng(0)
    cells = ["".join(random.choice([*"0019.,eE+- xé"], n)) for n in random.integers(0, 6, 5000)]
    assert list(pack(cells)) == cells
    for cell, value in zip(cells, pack(cells).numbers("."), strict=True):
        if not PLAIN_NUMBER.fullmatch(cell.strip()):
            assert np.isnan(value), cell
        elif 1e-200 < abs(float(cell)) < 1e200 and "e" not in cell.lower():
            assert value == float(cell), cell


@pytest.mark.parametrize(
    "zones", [("+01:00", "+02:00"), ("-03:30", "-02:30"), ("Z", "Z"), ("", "")]
)
def test_time_stamps_are_those_of_the_plain_reading(zones):
    cells = [f"2024-03-31T0{hour}:15:00.25{zone}" for hour, zone in enumerate(zones)]
    np.testing.assert_array_equal(to_dates(pack(cells)), to_dates(cells), strict=True)


def random_table(random):
    """Text in one of the usual forms, and its two columns of measurements."""
    delimiter, mark = random.choice([",.", ";,", "\t.", "|.", " ."])
    values = random.normal(0, 50, (700, 2)).round(random.integers(1, 16))
    values[random.integers(1, 700, 9), 1] = np.nan
    blank = "nan" if delimiter == " " else random.choice(["", "n/a"])
    times = np.datetime64("2024-02-28") + np.arange(700) * np.timedelta64(90_500, "ms")
    places = times.astype(str) if random.random() < 0.5 and delimiter != " " else range(700)
    zones = random.choice([" ", "Z", "+01:00 +02:00", "-03:30"]).split() or [""]
    if not isinstance(places, range):
        places = [f"{place}{zones[row * len(zones) // 700]}" for row, place in enumerate(places)]
    quote = '"' * (random.random() < 0.3)
    rows = [["time", "a", "b µ"[: 1 if delimiter == " " else 3]]]
    for place, own in zip(places, values.tolist(), strict=True):
        numbers = (blank if np.isnan(v) else repr(v).replace(".", mark) for v in own)
        rows.append([str(place), *numbers])
    lines = [delimiter.join(quote + cell + quote for cell in row) for row in rows]
    if random.random() < 0.5:
        lines = ["Export of run seven", "", *lines[:600], "", *lines[600:]]
    return random.choice(["\n", "\r\n"]).join([*lines, ""]), values


@pytest.mark.parametrize("seed", range(20))
def test_a_long_table_reads_and_is_rewritten_as_a_short_one(tmp_path, monkeypatch, seed):
    text, values = random_table(np.random.default_rng(seed))
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    results = []
    for shortest in 0, np.inf:
        monkeypatch.setattr(packed, "SHORTEST", shortest)
        table = tables.read_table(path)
        series = select(table, Selection())
        np.testing.assert_array_equal(series.values, values)
        tables.rewrite_table(tmp_path / "new.csv", table, {2: values[::-1, 1]})
        results.append((series.x.tolist(), (tmp_path / "new.csv").read_bytes()))
    assert results[0] == results[1]


@pytest.mark.parametrize("form", ["csv", "NO", "YES", "xlsx"])
def test_a_table_reads_under_any_name_and_a_cut_changes_no_earlier_row(tmp_path, form):
    random = np.random.default_rng(0)
    values = np.c_[np.arange(60), random.normal(0, 50, (60, 2)).round(3)]
    path = tmp_path / f"t.{form}"
    if form in ("csv", "xlsx"):
        tables.write_table(path, ["depth", "a", "b"], values.T.astype(str).tolist())
    else:
        between = "\n" if form == "YES" else "  "
        path.write_text(LOG.format(form) + "".join(f"{x}{between}{a} {b}\n" for x, a, b in values))
    for name in "a b#é.XLS", "t.txt", os.fsdecode(b"\xff.csv"), "t.xlsx", "t":
        path = path.rename(tmp_path / name)
        copy = path.with_name("copy" + tables.written_suffix(path))
        tables.rewrite_table(copy, tables.read_table(path), {1: values[:, 2]})
        series = select(tables.read_table(copy), Selection())
        np.testing.assert_array_equal(np.c_[series.x, series.values], values[:, [0, 2, 2]])
    data, refusals = path.read_bytes(), []
    for length in [0, *random.integers(1, len(data), 20)]:
        path.write_bytes(data[:length])
        try:
            read = select(tables.read_table(path), Selection(["a", "b"], "none")).values[:-1]
        except WarmerError as error:
            refusals.append(str(error))
        else:
            np.testing.assert_array_equal(read, values[: len(read), 1:])
    assert all(str(path) in refusal for refusal in refusals)
    assert len(refusals) == 21 if form == "xlsx" else len(refusals) < 21
