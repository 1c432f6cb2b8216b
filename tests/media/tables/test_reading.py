from datetime import date

import numpy as np
import openpyxl
import pytest

from warmer import WarmerError
from warmer.media import tables
from warmer.media.tables import packed
from warmer.media.tables.nulls import hidden_nulls
from warmer.media.tables.numbers import to_numbers
from warmer.media.tables.series import Selection, select

CLEAN = "depth,gr\n1.5,1200.25\n2.5,-3.5\n4,7\n"


@pytest.fixture(params=["plain", "packed"])
def read(request, tmp_path, monkeypatch):
    if request.param == "packed":  # As long files are read.
        monkeypatch.setattr(packed, "SHORTEST", 0)

    def read(content, name="t.csv", **selection):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return select(tables.read_table(path), Selection(**selection))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("gr", "gr (°C)").encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", "|"),
        CLEAN.replace("\n", ",\n") + ",,\n",
        CLEAN.replace("-", "−"),
        CLEAN.replace("-3.5", "(3.5)"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace("\n4", "\n\n# pause, 5 minutes\ndepth,gr\n4"),
        CLEAN.replace("gr\n", "gr\nm,API\n"),
        CLEAN.replace("gr\n", "gr\n,-\n"),
        CLEAN.upper(),
        CLEAN.partition("\n")[2],
        CLEAN + "Total,1203.75\n\nLogged by Ann\n",
        "Hole 7, north\n\nExported,2024-01-31\nRate,100\n\n" + CLEAN,
        "Site,Probe\n" + CLEAN,
        "gr,depth\n1200.25,1.5\n-3.5,2.5\n7,4\n",
        "depth;gr\n1,5;1200,25\n2,5;-3,5\n4;7\n",
        "sep=;\nDepth, m;gr\n1,5;1.200,25\n2,5;-3,5\n4;7\n",
        "depth\tgr\n1,5\t1\u00a0200,25\n2,5\t-3,5\n4\t7\n",
        "depth gr\n1,5 1200,25\n2,5 -3,5\n4 7\n",
        "# run 12\n# depth (m) gr\n1.5e0 1.20025e3\n2.5 -3.5\n4 7\n",
        "depth,gr\n1.5 m,1200.25\n2.5 m,-3.5\n4 m,7\n",
        'depth,note,gr\n1.5,"a, b\nc",1200.25\n2.5,,-3.5\n4,12" bit,7\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    series = read(content)
    assert series.x.tolist() == [1.5, 2.5, 4]
    assert series.values.tolist() == [[1200.25], [-3.5], [7]]


@pytest.mark.parametrize(
    "content", ["v\n1,5\n−2,25\n\n3\n", "1.5\n-2.25\n3\n", "v\n-\n1.5\n-2.25\n3"]
)
def test_one_column_has_no_positions(read, content):
    series = read(content)
    assert series.x is None
    assert series.values[:, 0].tolist() == [1.5, -2.25, 3]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24", "2/1/24"),
        ("31.01.2024", "1.2.2024"),
        ("2024/01/31", "2024/02/01"),
        ("31 Jan 2024", "1-FEB-2024"),
        ("January 31, 2024", "February 1, 2024"),
        ("2024-01-31T01:00:00+01:00", "2024-02-01T00:00Z"),
        ("45322", "45323"),
        ("20240131", "20240201"),
    ],
)
def test_dates_in_any_spelling(read, cells):
    series = read(f"Date;v\n{cells[0]};1\n{cells[1]};2\n")
    assert series.x.tolist() == [date(2024, 1, 31), date(2024, 2, 1)]


def test_times_of_day_join_their_date_or_count_on_past_midnight(read):
    joined = read("date,time,v\n2024-01-31,11:59 PM,1\n2024-02-01,12:01 AM,2\n").x
    assert joined.astype(str).tolist() == ["2024-01-31T23:59:00", "2024-02-01T00:01:00"]
    assert read("time,v\n23:59:58.5,1\n00:00:01,2\n").x.tolist() == [86398.5, 86401]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,v\n01/02/2024,1\n01/03/2024,2\n", "row 2: date is '01/02/2024'.*days or months"),
        ("t\tv\n1\t1,234\n2\t5,678\n", "row 2: v is '1,234'.*decimals or thousands"),
        ("t,v\n1,about 2\n2,3\n3,4\n", "row 2: v is 'about 2'.*--missing"),
        ("v\nabout 2\n3\n4\n", "row 2: v is 'about 2'"),
        ("t,v\n1,2\n2,inf\n3,4\n", "row 3: v is 'inf'"),
        ("t,v\n1,2 m\n2,3 km\n3,4 m\n", "row 3: v is '3 km'"),
        ("t,v\n", "no rows of numbers"),
        ("", "is empty"),
        (b"\x00\x01\x02\x03" * 9, "not text"),
    ],
)
def test_doubt_is_named(read, content, message):
    with pytest.raises(WarmerError, match=f"t.csv.*{message}"):
        read(content)


def test_columns_are_chosen_by_name_unit_or_number(read):
    content = "id,Run time [s],A (mV),a2,note\n1,5,10,20,x\n2,3,11,21,y\n3,4,12,22,z\n"
    series = read(content, columns=["4", "a [mv]"], x="RUN TIME")
    assert (series.columns, series.x.tolist()) == ((3, 2), [5, 3, 4])
    assert read(content, x="none").columns == (1, 2, 3)
    with pytest.raises(WarmerError, match=r"no column 'b'. Choose from: id, Run time, A, a2"):
        read(content, columns=["b"])
    with pytest.raises(WarmerError, match=r"several columns 'v'.*2, 3"):
        read("t,v,v\n1,2,3\n2,3,4\n", columns=["v"])


def test_a_coarse_year_and_a_rising_measurement_are_not_positions(read):
    assert read("year,v\n" + "".join(f"{2000 + i // 12},{i % 5}\n" for i in range(36))).x is None
    assert read("gdp,people\n1,5\n3,6\n8,9\n").columns == (0, 1)


def test_a_depth_that_rises_and_falls_by_date_is_a_measurement(read):
    rows = "2024-01-01,5,1,7\n2024-01-02,3,2,8\n2024-01-03,4,3,7\n"
    assert read("date,depth,distance,v\n" + rows).columns == (1, 3)


def test_missing_values_and_positions(read):
    series = read("t,v\n1,\n2,n/a\n3,-1\n4,ERR\n,5\n6,6\n7,7\n", missing=["-1.0", "err"])
    assert np.isnan(series.values[:, 0]).tolist() == [True] * 5 + [False] * 2
    assert series.notes == ("Rows without t are left out: 1.",)


def test_hidden_nulls_are_long_constant_and_far():
    noise = np.random.default_rng(0).normal(100, 5, 300)

    def nulls(*extra, zero=False):
        return hidden_nulls(np.concatenate([noise, *extra]), zero=zero)

    assert nulls([-2324.28] * 20, [5000] * 400) == [-2324.28, 5000]
    assert nulls([-999.25]) == [-999.25]
    assert nulls([-2324.28] * 3) == nulls([120] * 50) == nulls([0] * 50) == []
    assert nulls([0] * 50, zero=True) == [0]
    assert hidden_nulls(np.repeat([1.0, 2, 900], 50), zero=True) == []


@pytest.mark.parametrize("decimal", ".,")
def test_fast_and_careful_reading_of_numbers_agree(decimal):
    random = np.random.default_rng(0)
    values = random.normal(size=300) * 10.0 ** random.integers(-8, 8, 300)
    cells = [repr(value).replace(".", decimal) for value in values.tolist()]
    assert np.array_equal(to_numbers(cells, None), values)
    assert np.array_equal(to_numbers([*cells, ""], None)[:-1], values)


def test_a_workbook_is_read_from_its_first_sheet_of_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet()
    for row in [[], [None, "Title"], [None, "when", "v"]]:
        sheet.append(row)
    for day, value in enumerate([1.5, 2, "#N/A", 4, "5.5"], 1):
        sheet.append([None, date(2024, 1, day), value])
    book.save(tmp_path / "t.xlsx")
    series = select(tables.read_table(tmp_path / "t.xlsx"), Selection())
    assert series.x[-1] == np.datetime64("2024-01-05")
    np.testing.assert_array_equal(series.values[:, 0], [1.5, 2, np.nan, 4, 5.5])


def test_logs_read_as_lasio_reads_them(data):
    import lasio

    paths = sorted((data / "las").glob("*.las"))
    assert paths
    for path in paths:
        series = select(tables.read_table(path), Selection(missing=["none"]))
        np.testing.assert_array_equal(np.c_[series.x, series.values], lasio.read(path).data)
        assert series.is_depth
