"""A value means the same however it is spelled, in files and in frames."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ironsieve as iv
from ironsieve.io import arrow
from ironsieve.table.loading import as_table

NOON = datetime(2021, 3, 14, 12, 30)
SPELLINGS = [
    (
        ["1,234.5", "1 234", "1'234", "+5", "\N{MINUS SIGN}2", "12,34,567", "1e3"],
        [1234.5, 1234, 1234, 5, -2, 1234567, 1e3],
    ),
    (["1.234", "2,5", "1,234", "x"], [1.234, 2.5, 1.234, None]),
    (["2,5", "1,234", "1.234,5", "7"], [2.5, 1.234, 1234.5, 7]),
    (["12.3%", "-5 %", "0.123"], [0.123, -0.05, 0.123]),
    (
        ["$1,200.50", "-$3", "$-3", "(4.50)", "12 \N{EURO SIGN}", "USD 7", "$1.5B"],
        [1200.5, -3, -3, -4.5, 12, 7, 1.5e9],
    ),
    (["144.48-", "1,200.50-", "3.5"], [-144.48, -1200.5, 3.5]),
    (["2.1 M", "15k", "3 G", "950", "1.5 KB", "3+"], [2.1e6, 15e3, 3e9, 950, 1500, 3]),
    (
        ["01:02:03", "1:30 PM", "1 days 02:00:00", "1h30m", "PT2M", "250 ms", "-0:30"],
        [3723, 48600, 93600, 5400, 120, 0.25, -1800],
    ),
    (["-1 days +23:00:00", "2 weeks", "1 day, 0:00:01"], [-3600, 1209600, 86401]),
    (["True", "false", "TRUE"], [1, 0, 1]),
    (["1.5", "2.5", "3.5", "<LOD", "NA", "nan", "inf"], [1.5, 2.5, 3.5, None, None, None, np.inf]),
    (["14/03/2021", "01/02/2021", "25-12-99"], [date(2021, 3, 14), date(2021, 2, 1), date(1999, 12, 25)]),
    (["03/14/2021", "01/02/2021", "31/02/2021"], [date(2021, 3, 14), date(2021, 1, 2), None]),
    (["14 Mar 2021", "March 14th, 2021", "14MAR2021", "14.03.2021", "2021/3/14"], [date(2021, 3, 14)] * 5),
    (["2021-03", "Mar 2021"], [date(2021, 3, 1)] * 2),
    (["2021-03-14T14:30:00+02:00", "Sun, 14 Mar 2021 12:30:00 GMT", "3/14/2021 12:30 PM"], [NOON] * 3),
    (["02", "13", "1b", "1B", "10"], ["02", "13", "1b", "1B", "10"]),
    (["1d", "12h", "30d", "7d"], [86400, 43200, 2592000, 604800]),
    (["192.168.100.200", "1.2.3", "tcp", "2.10", "NA"], ["192.168.100.200", "1.2.3", "tcp", "2.10", "NA"]),
]


def values_of(X):
    return as_table(X, None, {"keep": "v"}).X["v"].to_pylist()


@pytest.mark.parametrize("few_texts", [0, 400], ids=["RE2", "Python"])
@pytest.mark.parametrize(("texts", "expected"), SPELLINGS, ids=lambda texts: str(texts[0]))
def test_spellings(texts, expected, few_texts, tmp_path, monkeypatch):
    monkeypatch.setattr(arrow, "_FEW_TEXTS", few_texts)
    frame = pd.DataFrame({"v": texts, "label": "a"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    assert values_of(frame) == expected
    for name in ("t.csv", "t.parquet"):
        assert iv.read(tmp_path / name, keep="v").X["v"].to_pylist() == expected


def test_day_and_month_that_cannot_be_told_apart(tmp_path):
    (path := tmp_path / "t.csv").write_text("born,label\n01/02/2021,a\n03/04/2021,b\n")
    assert "--day-first" in iv.read(path).notes[0]
    assert iv.read(path).X["born"].to_pylist() == ["01/02/2021", "03/04/2021"]
    assert iv.read(path, day_first=True).X["born"][0].as_py() == date(2021, 2, 1)
    assert iv.read(path, day_first=False).X["born"][0].as_py() == date(2021, 1, 2)


def test_declared_names_and_the_textbook_leave_text_alone():
    y = [0, 1] * 20
    versions = ["2.1", "2.10"] * 20
    assert iv.select(pd.DataFrame({"v": pd.Categorical(versions)}), y, method="jmi").names == ["v"]
    assert iv.select(pd.DataFrame({"v": versions}), y, method="jmi", bins=None).relevance == [1]
    assert iv.select(pd.DataFrame({"v": versions}), y, method="jmi").names == []


@pytest.mark.parametrize("odd", ["0.5", "9" * 77, "oops", "1e400"])
def test_one_odd_value_rounds_no_large_integer(odd, tmp_path):
    y = np.arange(200) % 2
    lines = [f"{2**62 + label},{label}" for label in y]
    (path := tmp_path / "t.csv").write_text("\n".join(["v,label", *lines, f"{odd},0"]))
    table = iv.read(path)
    assert iv.select(table, method="jmi").relevance[0] > 0.9
    assert table.source["v"].to_pylist()[:2] == [str(2**62), str(2**62 + 1)]


def test_files_of_other_types_join_by_value(tmp_path):
    first = {
        "flag": [True, False],
        "wait": pd.to_timedelta([90, 5], "s"),
        "dst_port": [80.0, np.nan],
        "label": "a",
    }
    pd.DataFrame(first).to_parquet(tmp_path / "1.parquet")
    (tmp_path / "2.csv").write_text("flag,wait,dst_port,label\nTRUE,00:01:30,80,b\nFALSE,5,0x20,b\n")
    X = iv.read(tmp_path).X.to_pydict()
    assert X == {"flag": [1, 0] * 2, "wait": [90, 5] * 2, "dst_port": ["80", None, "80", "0x20"]}


def test_odd_columns_of_frames():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    X = pd.DataFrame(
        {
            "lists": [[label] for label in y],
            "mixed": np.where(y, "high", random.integers(0, 2, 300).astype(object)),
            "cut": pd.cut(y + random.random(300), 4),
            "month": pd.period_range("2020-01", periods=9, freq="M")[y * random.integers(1, 9, 300)],
            "bytes": [bytes([200 + label]) for label in y * random.integers(1, 3, 300)],
        }
    )
    picked = iv.select(X, y, method="mim", k="all", keep=["mixed", "cut", "month", "bytes"])
    assert dict(picked.set_aside)["lists"].kind == "nested"
    assert set(picked.names) == {"mixed", "cut", "month", "bytes"}
    assert min(picked.relevance) > 0.6
    assert iv.select(pa.table(X[["lists", "bytes"]]), y, method="jmi").names == ["bytes"]


def test_curly_and_straight_apostrophes_spell_one_class():
    y = ["O'Brien", "O\N{RIGHT SINGLE QUOTATION MARK}Brien", "Smith", "Smith"] * 30
    assert iv.select(np.arange(120)[:, None] % 4, y, method="jmi", k=1).classes == 2


def test_a_field_that_is_nested_in_one_file_is_written_as_json(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"v": {"w": [{"n": 1}]}, "u": [{"n": 1}], "label": 0}\n' * 5)
    (tmp_path / "b.jsonl").write_text('{"v": {"w": "none"}, "u": "none", "label": 1}\n' * 5)
    written = iv.read([tmp_path / "a.jsonl", tmp_path / "b.jsonl"]).source["u"].to_pylist()
    assert written == ['[{"n": 1}]'] * 5 + ["none"] * 5
