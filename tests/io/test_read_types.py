"""The types that binary formats declare, labels in a second file, and large integers."""

import json
import uuid
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import savemat

import ironsieve as iv
from ironsieve.io import blocks
from ironsieve.io.write import write_parts


def test_workbook_cell_types(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["wait", "born", "opens", "share", "paid", "rate", "agent", "label"])
    book.active.append([timedelta(hours=30), date(2020, 1, 2), time(9), 0.25, True, "#DIV/0!", "007", "a"])
    book.active.append([timedelta(seconds=90), datetime(2019, 1, 2, 3), time(0, 1), 1, False, 2, "7", "b"])
    book.active.append(["Total", None, None, 1.25])
    book.active["D2"].number_format = "0%"
    book.create_sheet("lists").append(["text"])
    book.create_sheet("Read me").append(["text"])
    book["lists"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    assert iv.read(tmp_path / "t.xlsx").X.to_pydict() == {
        "wait": [108_000, 90],
        "born": [datetime(2020, 1, 2), datetime(2019, 1, 2, 3)],
        "opens": [32_400, 60],
        "share": [0.25, 1],
        "paid": [1, 0],
        "rate": [None, 2],
        "agent": ["007", "7"],
    }


@pytest.mark.parametrize(("amount", "count"), [("1.234,5", "1.934"), ("1,234.5", "1,934")])
def test_numbers_in_text_cells_share_their_marks(tmp_path, amount, count):
    book = openpyxl.Workbook()
    for row in (["amount", "count", "rate", "label"], [amount, count, 1.234, "a"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert iv.read(tmp_path / "t.xlsx").X.to_pylist() == [{"amount": 1234.5, "count": 1934, "rate": 1.234}]


def test_parquet_extension_types(tmp_path):
    frame = pd.DataFrame(
        {
            "born": pd.PeriodIndex(["2020Q2", None], freq="Q"),
            "span": pd.IntervalIndex.from_breaks([1.5, 2, 4]),
            "price": [Decimal("1.250"), Decimal("-3.000")],
            "label": ["a", "b"],
        }
    )
    table = pa.Table.from_pandas(frame).append_column("extra", pa.array(['{"a": 1}', None], pa.json_()))
    pq.write_table(
        table.append_column("key", pa.array([uuid.UUID(int=1).bytes, None], pa.uuid())), tmp_path / "t"
    )
    table = iv.read(tmp_path / "t")
    assert table.X.to_pydict() == {
        "born": [date(2020, 4, 1), None],
        "span": [1.5, 2],
        "price": [1.25, -3],
        "key": [str(uuid.UUID(int=1)), None],
    }
    assert [column.name for column in table.set_aside] == ["extra"]


@pytest.mark.parametrize("stream", [False, True])
def test_partitions_may_be_null_or_empty(tmp_path, stream):
    for key, sizes in (("6", [1, 2]), ("7", []), ("__HIVE_DEFAULT_PARTITION__", [3])):
        (folder := tmp_path / "label=a%20b" / f"hour={key}" / "site=__HIVE_DEFAULT_PARTITION__").mkdir(
            parents=True
        )
        pq.write_table(pa.table({"size": pa.array(sizes, pa.int64())}), folder / "part-0.parquet")
        (folder / ".part-0.parquet.crc").write_text("x")
    (tmp_path / "_SUCCESS").touch()
    table = iv.read(tmp_path, stream=stream)
    assert table.X.to_pydict() == {"size": [1, 2, 3], "hour": [6, 6, None], "site": [None] * 3}
    assert table.y.tolist() == ["a b"] * 3


@pytest.mark.parametrize(
    "rows", ["1 0 1 \n0 0 0 \n0 1 0 \n1 1 1 \n", "1:1 3:1 \n\n2:1 \n1:1 2:1 3:1 \n", "1 3 \n\n2 \n1 2 3 \n"]
)
def test_labels_in_a_second_file(tmp_path, rows):
    (folder := tmp_path / "set").mkdir()
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name, text in (
            ("train.data", rows),
            ("train.labels", "1\n-1\n-1\n1\n"),
            ("set.param", "Data type"),
        ):
            (folder / name).write_text(text)
            archive.writestr(name, text)
    for source in (folder / "train.data", folder, sorted(folder.glob("train*")), tmp_path / "set.zip"):
        table = iv.read(source)
        assert [list(row.values()) for row in table.source.to_pylist()] == [
            [1, 0, 1, 1],
            [0, 0, 0, -1],
            [0, 1, 0, -1],
            [1, 1, 1, 1],
        ]
        assert table.y.tolist() == [1, -1, -1, 1]
    (named := tmp_path / "y.txt").write_text("class\nok\nbad\nbad\nok\n")
    assert iv.read(folder / "train.data", label_file=named).y.tolist() == ["ok", "bad", "bad", "ok"]
    named.write_text("ok\nbad\n")
    with pytest.raises(iv.InputError, match=r"y\.txt has 2 labels"):
        iv.read(folder / "train.data", label_file=named)


def test_the_command_takes_a_file_of_labels_for_many_blocks(run, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 500)
    X = np.random.default_rng(0).integers(0, 2, (900, 3))
    np.savetxt(tmp_path / "X", X, "%d")
    np.savetxt(tmp_path / "y", X[:, 1], "%d")
    _, out, _ = run("select", tmp_path / "X", "--label-file", tmp_path / "y", "-k", 1, "--stream", "--json")
    assert json.loads(out)["features"][0]["name"] == "x1"
    assert iv.read(tmp_path / "X", label_file=tmp_path / "y").y.tolist() == X[:, 1].tolist()


ARFF = "@relation r\n@attribute x1 integer\n@attribute label {a,b}\n@data\n"
LARGE = {
    "csv": lambda n: f"x1,label\n{n},a\n,b\n0.5,a\n",
    "json": lambda n: f'{{"x1":{n},"label":"a"}}\n{{"x1":0.5,"label":"b"}}',
    "json array": lambda n: f'[{{"x1":{n},"label":"a"}},{{"label":"b"}}]',
    "zeek": lambda n: f"#separator \\x09\n#fields\tx1\tlabel\n#types\tcount\tstring\n{n}\ta\n-\tb\n",
    "arff": lambda n: f"{ARFF}{n},a\n?,b\n",
    "sparse arff": lambda n: f"{ARFF}{{0 {n}}}\n{{1 b}}\n",
    "libsvm": lambda n: f"1 1:{n} 2:0.5\n0 2:1\n",
}


@pytest.mark.parametrize("number", [2**53 + 1, 2**64 - 1])
@pytest.mark.parametrize("form", [*LARGE, "parquet", "matlab"])
def test_no_integer_is_rounded(tmp_path, form, number):
    path = tmp_path / "in"
    if form == "parquet":
        pq.write_table(pa.table({"x1": pa.array([number, None], pa.uint64()), "label": ["a", "b"]}), path)
    elif form == "matlab":
        savemat(path, {"X": np.array([[0, number], [1, 2]], np.uint64), "y": [0.5, 1]}, appendmat=False)
    else:
        path.write_text(LARGE[form](number))
    for name in ("out.csv", "out.parquet"):
        write_parts([iv.read(path).source], tmp_path / name)
        assert str(iv.read(tmp_path / name).source["x1"][0].as_py()) == str(number)
