"""Rows and cells that look like something to skip or to respell, and are not."""

import csv
import io
import json
from datetime import date, datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.io import savemat

import ironsieve as iv
from ironsieve.io import blocks
from ironsieve.io.chunk import ReadOptions
from ironsieve.io.formats.delimited import parse, whole_rows
from ironsieve.io.formats.dialect import Dialect, find_dialect
from ironsieve.table.loading import as_data, as_table, more_rows
from ironsieve.table.rows import with_values


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table").write_text(text)
        return iv.read(tmp_path / "table", **options)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 1000)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 1000)


@pytest.mark.parametrize(
    "text",
    [
        "class,a,b\n" + "Good,1,2\nAverage,2,\nPoor,3,\n" * 50,
        "class,a,b\n" + "Good,1,2\n" * 148 + "Average,2,\n" * 2,
        "rating,a,label,comment\n" + "Good,1,0,\nAverage,2,1,\nPoor,3,0,late\n" * 50,
        "sex,label,n\n" + "F,0,1\nTotal,1,2\n" * 74 + "Total,1,\n" * 2,
        "pooling,a,label\n" + ",1,0\n,2,1\n,3,0\nmean,4,1\nsum,5,0\n" * 30,
    ],
    ids=["missing numbers", "sorted", "comments", "total", "mostly blank"],
)
def test_categories_that_sound_like_totals_keep_their_rows(read, text):
    assert read(text).rows == 150


@pytest.mark.parametrize(
    "text",
    [
        "shop,a,label\n" + "north,1,x\nsouth,2,y\n" * 5 + "Total,15,\nAverage,1.5,\n",
        "shop,a,label,comment\n" + "north,1,0,\nsouth,2,1,new\n" * 5 + "Total,15,,\n",
        "note,a,label\n" + ",1,0\n,2,1\n" * 5 + "Total,15,5\nAverage,1.5,0.5\n",
    ],
    ids=["words", "numbers", "blank"],
)
def test_totals_are_still_skipped(read, text):
    assert read(text).rows == 10


@pytest.mark.parametrize("row", ["Mission: Impossible, II,2000,a", "Total Recall, again,1990,b"])
def test_a_row_with_a_stray_comma_is_no_remark(read, row):
    with pytest.raises(iv.InputError, match="Line 20 has 4 fields"):
        read("film,year,label\n" + "Up,2009,a\nHer,2013,b\n" * 9 + row)


def test_a_class_named_target_makes_no_header(read):
    table = read("".join(f"{row / 4},{row % 7},{('target', 'decoy')[row % 2]}\n" for row in range(200)))
    assert (table.rows, table.names) == (200, ["x0", "x1"])


def test_a_first_row_of_large_amounts_is_neither_header_nor_units(read):
    rows = '"$1,200.50","12,345.50"\n' + "".join(f"{row % 9}.5,{row % 7}.25\n" for row in range(50))
    assert read(rows, label=1).y[0] == read("cost,target\n" + rows).y[0] == 12345.5


@pytest.mark.parametrize("header", ["x1,x2,label\n", "x0,x1,label\n", ""])
def test_a_column_with_few_values_is_not_nameless_for_being_called_x(read, header):
    table = read(
        header + "".join(f"{row % 7},{'' if row % 20 else 1},{row % 2}\n" for row in range(200)), label=2
    )
    assert (len(table.names), table.set_aside) == (2, ())


def test_a_trailing_delimiter_makes_no_column_without_a_header_either(read):
    assert read("5,0,\n7,1,\n" * 50 + "5,0,7\n", label=1).names == ["x0"]


def test_times_of_day_are_set_aside_in_every_container(read):
    times, y = [time(row * 7 % 24, row % 60) for row in range(200)], np.arange(200) % 2
    frame = pd.DataFrame({"time": times, "a": np.arange(200) % 6})
    found = [iv.select(X, y, method="jmi", k=1) for X in (frame, frame.astype({"time": str}))]
    for each in (*found, read(frame.assign(label=y).to_csv(index=False))):
        assert [column.name for column in each.set_aside] == ["time"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("values", [("09:00:00", "17:30:00"), ("2020-01-02 10:00:00", "2020-01-03 10:00:00")])
def test_times_as_classes_or_categories_do_not_depend_on_the_block(read, values):
    text = "shift,label\n" + "".join(f"{each},{each}\n" for each in values) * 150 + "off,off\n"
    table = read(text, categorical="shift")
    assert table.y.tolist() == table.X["shift"].to_pylist() == [*values * 150, "off"]
    assert read(text, like=table).y.tolist() == table.y.tolist()


@pytest.mark.usefixtures("small_blocks")
def test_codes_are_spelled_alike_beside_a_huge_one(read):
    table = read("dst_port,label\n" + "80.0,a\n22.0,b\n" * 200 + f"{2**70},a\n")
    assert set(table.X["dst_port"].to_pylist()) == {"80", "22", str(2**70)}


@pytest.mark.usefixtures("small_blocks")
def test_truth_values_join_huge_numbers(read):
    table = read('{"a":true,"label":0}\n{"a":false,"label":1}\n' * 200 + '{"a":1e20,"label":0}\n')
    assert table.features.column(0).values.tolist() == [0, 1, 1e20]


@pytest.mark.usefixtures("small_blocks")
def test_similar_json_fields_in_different_blocks_stay_apart(read):
    records = [{"C": 1}] * 200 + [{}] * 200 + [{"C++": 1}] * 200
    assert read("".join(json.dumps({**each, "label": 0}) + "\n" for each in records)).names == ["C", "C++"]


def test_a_block_ends_where_a_row_does_whatever_its_quotes():
    random = np.random.default_rng(0)
    for _ in range(300):
        cells = random.choice(['5" nail', '"a\nb"', '"c,""\n"""', '""', "d"], (4, 2))
        rows = [",".join(row) + "\n" for row in cells]
        text = "".join(rows)
        assert len(list(csv.reader(io.StringIO(text)))) == len(rows)
        cut, ends = random.integers(len(text)), np.cumsum([0, *map(len, rows)])
        assert whole_rows(Dialect(",", ["a", "b"], []), text[:cut].encode()) == ends[ends <= cut].max()


def test_a_minus_sign_covers_the_whole_duration(read):
    table = read("a,label\n-1h30m,0\n-1h -30m,1\n-01:30:00,0\n-1 days +22:30:00,1\n")
    assert table.X["a"].to_pylist() == [-5400] * 4


@pytest.mark.parametrize(
    "text",
    [
        "label, a\n0, -999\n1, 3\n",
        "label,a\n0,-999.0\n1,3.0\n",
        "label,a\n0,-999.0\n1,3\n1,lost\n0,4\n1,5\n",
        '{"label":0,"a":-999}\n{"label":1,"a":3}\n',
        "0 1:-999\n1 1:3\n",
    ],
)
def test_a_missing_number_is_missing_in_every_text_format(read, text):
    np.testing.assert_array_equal(read(text, missing="-999").features.column(0)[:2], [np.nan, 3])


def test_a_missing_number_is_missing_in_binary_formats_and_in_frames_like_them(tmp_path):
    X, y = pd.DataFrame({"a": np.float32([-9.9, 1, 2, 3] * 20), "b": [1, 0, 0, 5] * 20}), np.arange(80) % 2
    X.assign(label=y).to_parquet(tmp_path / "t.parquet")
    savemat(tmp_path / "t.mat", {"X": X.to_numpy(np.float32), "Y": y + 7})
    for name in ("t.mat", "t.parquet"):
        table = iv.read(tmp_path / name, missing=["-9.9", "5"])
        np.testing.assert_array_equal(table.features.column(0)[:2], [np.nan, 1])
    for frame in (X, pa.table(X)):
        assert iv.select(frame, y, method="jmi", like=table, k=1).scores == pytest.approx(
            iv.select(table, method="jmi", k=1).scores
        )
        assert np.isnan(as_table(frame, y, {"like": table}).features.column(1)[3])


def test_decimal_commas_that_all_look_like_thousands_are_written_as_decimals(read):
    train = read('a,label\n"2,5",0\n"1,234",1\n')
    assert read('a,label\n"1,234",0\n"2,345",1\n', like=train).source["a"].to_pylist() == [1.234, 2.345]


def test_the_x_of_a_matrix_is_a_copy(read):
    table = read("0 1:2 2:3 3:4\n1 1:5 2:6 3:7\n")
    table.X.data[:] = 0
    assert table.features.column(0).tolist() == [2, 5]


def test_a_header_of_numbers_is_skipped_when_it_comes_again(read):
    table = read(("0,1,2,label\n" + "0,1,2,x\n2,3.5,0,y\n" * 80) * 2)
    assert (table.rows, table.schema.label.classes) == (320, ("x", "y"))
    assert read("0,1,2\n" + "0,1,2\n2,3.5,0\n" * 80, header=True).rows == 160


def test_the_header_in_another_order_is_refused(read):
    with pytest.raises(iv.InputError, match="Line 162 repeats the header in another order"):
        read("a,b,label\n" + "1,200,x\n2,300,y\n" * 80 + "b,a,label\n200,1,x\n")
    assert read("a,b,label\n" + "a,a,b\nb,b,a\n" * 80).rows == 160


@pytest.mark.parametrize(
    "values",
    [
        pd.to_timedelta([100, 200], "ns"),
        [date(2020, 1, 2), datetime(2020, 1, 2, 5)],
        ["a", "\ud800"],
        pd.Categorical(pd.to_datetime(["2020-01-02", "2020-01-03"])),
    ],
    ids=["nanoseconds", "dates and times", "half a character", "categories of dates"],
)
def test_values_of_rarer_types_stay_apart_as_features_and_as_labels(values):
    flags = np.random.default_rng(0).integers(0, 2, 200)
    column = pd.Series(values, dtype=object if isinstance(values, list) else None)[flags]
    expected = iv.select(flags[:, None], flags, method="jmi", k=1).scores
    assert iv.select(column.to_frame("v"), flags, method="jmi", k=1).scores == pytest.approx(expected)
    assert iv.select(flags[:, None], column, method="jmi", k=1).scores == pytest.approx(expected)


def test_half_a_character_in_a_json_name_is_replaced(read):
    assert read('{"a\\ud800":1,"label":0}\n').X.column_names == ["a?"]


@pytest.mark.parametrize("trusted", [[0, 1, -1], [0, 1, 600], np.arange(601) < 50])
def test_trusted_rows_that_do_not_exist_are_refused(planted, trusted):
    with pytest.raises(iv.InputError, match="trusted must be"):
        iv.select(*planted, method="jmi", k=1, trusted=trusted)


def test_a_second_table_takes_the_classes_of_the_first(flows_file):
    train = iv.read(flows_file, benign="normal")
    more = more_rows(iv.read(flows_file), as_data(train), "test")
    assert more.raw_label.values.tolist() == ["attack", "normal"]


def test_labels_of_bytes_can_be_changed_for_a_certificate(planted):
    X, y = planted
    names = pd.Series(np.array(["bad", "good"])[y])
    assert str(iv.certify(X, names.map(str.encode), method="jmi", k=2)) == str(
        iv.certify(X, names, method="jmi", k=2)
    )
    assert with_values(pd.Series([b"a", b"b"]), {0: "b", 1: 7}).tolist() == [b"b", b"7"]


def test_a_codec_that_is_not_for_text_is_refused(flows_file):
    with pytest.raises(iv.InputError, match="Check --encoding"):
        iv.read(flows_file, encoding="hex")


def test_a_type_that_arrow_lacks_is_refused():
    polars = pytest.importorskip("polars")
    with pytest.raises(iv.InputError, match="Int128"):
        iv.select(
            polars.DataFrame({"size": polars.Series([1, 2, 1, 2], dtype=polars.Int128)}),
            [0, 1, 0, 1],
            method="jmi",
        )


@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize("sound", ["1,2", "a,2", "a,b", "1,b,2", "a,,b"])
def test_a_row_is_judged_alike_whether_or_not_its_block_looks_odd(delimiter, sound):
    def outcome(text):
        try:
            return [column.to_pylist() for column in parse(dialect, text.encode(), 1, ()).columns]
        except iv.InputError as error:
            return str(error)

    random, names = np.random.default_rng(0), ["size", "kind", "label"][: sound.count(",") + 1]
    rows = f"{sound}\n".replace(",", delimiter) * 3
    dialect = find_dialect(f"{delimiter.join(names)}\n{rows}".encode(), ReadOptions(), delimiter)
    cells = [
        *names,
        "",
        "",
        " ",
        "7",
        "(1",
        "200 rows)",
        "rows",
        "Total",
        "#",
        "# a",
        "Made by us",
        '"',
        '"a"',
    ]
    for _ in range(60):
        text = rows + delimiter.join(random.choice(cells, len(names))) + "\n"
        assert outcome(text) == outcome(text + "\x1a\n"), text  # That mark is no row, and Arrow refuses it.
