from datetime import datetime

import numpy as np
import openpyxl
import pytest

from warmer import WarmerError
from warmer.media import tables
from warmer.media.tables.numbers import to_text

NEW = {1: np.array([1.25, np.nan, 3.5])}
LOG = """~Version
VERS. 2.0 :
WRAP. {} :
~Well
NULL. -999.25 : A remark that stays
~Curve
DEPT.M :
GR.API :
SP.MV :
~A
"""


def rewritten(folder, content, name="t.csv", output=None):
    (folder / name).write_bytes(content)
    target = folder / (output or f"new-{name}")
    tables.rewrite_table(target, tables.read_table(folder / name), NEW)
    return target


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "form",
    [
        "Café\n\nt,v,id\n3,{0}.{1},007\n\n1, n/a,=A1\n2,{2}.5,1.50\nTotal,9,\n",
        "t;v;é\r\n3,0;{0},{1};x\r\n1,0;;y\r\n2,0;{2},5;z\r\n",
        't,v,é\n3,{0}.{1},"a, ""b"""\n1,,"c\nd"\n2,{2}.5,\n',
        "# 1 é\nt   v\n3 {0}.{1}\n1    nan\n2 {2}.5\n",
    ],
)
def test_only_the_changed_cells_change(tmp_path, form, codec):
    target = rewritten(tmp_path, form.format(7, 75, 8).encode(codec))
    assert target.read_bytes() == form.format(1, 25, 3).encode(codec)


@pytest.mark.parametrize(
    ("wrap", "body"),
    [
        ("NO", "1.0 {:>8} 5\n# pause\n2.0  -999.25 6\n3.0 {:>8} 7\n"),
        ("YES", "1.0\n{:>8} 5\n2.0\n -999.25 6\n3.0\n{:>8}\n7\n"),
    ],
)
def test_a_log_keeps_its_header_and_layout(tmp_path, wrap, body):
    form = LOG.format(wrap) + body
    target = rewritten(tmp_path, form.format("10.000", "30.000").encode(), "t.las")
    assert target.read_text() == form.format("1.25", "3.5")


def test_a_log_with_a_short_row_is_refused(tmp_path):
    (tmp_path / "t.las").write_text(LOG.format("NO") + "1.0 2.0-999.25\n2 3\n")
    with pytest.raises(WarmerError, match="line 12 has 2 values for 3 curves"):
        tables.read_table(tmp_path / "t.las")


def test_another_format_gets_plain_numbers_and_no_nulls(tmp_path):
    log = LOG.format("NO") + "1.0 1 -999.25\n2.0 2 6\n3.0 3 7\n"
    target = rewritten(tmp_path, log.encode(), "t.las", "t.csv")
    assert target.read_text() == "DEPT (M),GR (API),SP (MV)\n1.0,1.25,\n2.0,2,6\n3.0,3.5,7\n"
    target = rewritten(tmp_path, b"t;v\n1,5;1\n2,5;2,5\n3;3\n", "u.csv", "u.tsv")
    assert target.read_text() == "t\tv\n1.5\t1.25\n2.5\t2.5\n3\t3.5\n"
    with pytest.raises(WarmerError, match=r"no format for this table '.las'"):
        rewritten(tmp_path, b"t,v\n1,1\n2,2\n3,3\n", "v.csv", "v.las")


def test_a_workbook_keeps_its_other_cells_styles_and_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [["t", "v", "id"], [1, 5, "007"], [2, 6, "=x"], [3, 7, None]]:
        book.active.append(row)
    book.active["C3"].data_type = "s"
    book.active["B2"].number_format = "0.00"
    book.create_sheet("notes")["A1"] = "kept"
    book.save(tmp_path / "source.xlsx")
    new = openpyxl.load_workbook(
        rewritten(tmp_path, (tmp_path / "source.xlsx").read_bytes(), "t.xlsx")
    )
    assert list(new.active.values)[1:] == [(1, 1.25, "007"), (2, 6, "=x"), (3, 3.5, None)]
    assert (new.active["C3"].data_type, new.active["B2"].number_format) == ("s", "0.00")
    assert new["notes"]["A1"].value == "kept"


def test_text_stays_text(tmp_path):
    cells = ["=1+1", "-2+3", "-2.5", "007", "2024-01-31"]
    tables.write_table(tmp_path / "t.csv", ["@x"], [cells])
    written = (tmp_path / "t.csv").read_text().split()
    assert written == ["'@x", "'=1+1", "'-2+3", "-2.5", "007", "2024-01-31"]
    tables.write_table(tmp_path / "t.xlsx", ["=x"], [cells])
    column = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [c.value for c in column] == ["=x", "=1+1", "-2+3", -2.5, "007", datetime(2024, 1, 31)]
    assert "f" not in {cell.data_type for cell in column}


@pytest.mark.parametrize(("level", "spread"), [(0, 1), (1e9, 1e-2), (0, 1e-12), (-5e20, 1e19)])
def test_written_numbers_keep_their_variation(level, spread):
    values = np.random.default_rng(0).normal(level, spread, 100)
    assert np.abs(np.array(to_text(values), float) - values).max() < 1e-4 * spread
