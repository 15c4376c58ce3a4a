"""A value is the same in every format and container that can carry it."""

import base64
import json
import zlib
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import test_read

import ironsieve as iv

read = test_read.read

# DuckDB wrote the intervals '90 minutes', '1 month 2 days' and NULL. pyarrow cannot write the type.
INTERVALS = (
    "c-l>n%}T>S5P)Z6yY$c&dYEMwa)^h9T4HF#VwHNR^dfi&Jqu;ithl&IAZ;V`K|J{gK7^0sW4K8UIt=ss4Kqx<+C&I=!n**e4JcB8"
    "dwvc8t26i@u>4jVAU1WN6$?!<{6}M4w<xJ0S(~JZ&=Jcy@IiXqy`{-^zk5}g#17yPIXb-aF7;tN1?-O<-Ze5&W(>fna7EyQi$j4R"
    "S_&OT*(YJoe(%x6`ha?24fPwSoo=Wn7W?UvlY|q=VAA-}2*lqQ`yq__J@!RxmAmbAq0SGgtfbi{rYN%Qi#9grgS;p+Y4k~@msJFO"
    "vbOa4!K+lc*G2ACSK%y-yh(D@CiNES%_54f)$Qy;1TKJ8=-OAr_Qk)&qd=M"
)


def as_arrow_file(table):
    with pa.ipc.new_file(saved := pa.BufferOutputStream(), table.schema) as file:
        file.write(table)
    return saved.getvalue().to_pybytes()


def test_zeek_writes_the_same_values_as_text_and_as_json(read):
    log = (
        "#separator \\x09\n#empty_field\t(empty)\n#unset_field\t-\n"
        "#fields\tlocal\turi\tcurves\tlabel\n#types\tbool\tstring\tvector[count]\tstring\n"
        "T\ta\\x09b\\\\x41\t2,10\tx\nF\t\\xc3\\xa9\\xff\\x07\t(empty)\ty\n-\t\\x2d\t7\tx\nT\t(empty)\t-\ty\n"
    )
    records = [
        {"local": True, "uri": "a\tb\\x41", "curves": [2, 10], "label": "x"},
        {"local": False, "uri": "é\\xff\\x07", "curves": [], "label": "y"},
        {"uri": "-", "curves": [7], "label": "x"},
        {"local": True, "uri": "", "label": "y"},
    ]
    found, expected = (read(text, keep=[0, 1, 2]).X for text in (log, "\n".join(map(json.dumps, records))))
    assert found.to_pydict() == expected.to_pydict()
    assert found["uri"].to_pylist() == ["a\tb\\x41", "é\\xff\\x07", "-", None]


@pytest.mark.parametrize("rows", ["'?',p\n?,n\n\"?\",n\n", "{0 '?'}\n{0 ?,1 n}\n{0 \"?\",1 n}\n"])
def test_only_a_bare_question_mark_is_missing_in_arff(read, rows):
    table = read(f"@relation r\n@attribute mark {{!,'?'}}\n@attribute class {{p,n}}\n@data\n{rows}")
    assert table.source["mark"].to_pylist() == ["?", None, "?"]


def test_int96_times_reach_from_the_year_1_to_9999(tmp_path):
    times = [datetime(9999, 12, 31, 23, 59), datetime(1, 1, 1)]
    table = pa.table({"until": times, "label": [0, 1]})
    pq.write_table(table, tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False)
    assert iv.read(tmp_path / "t", keep="until").X["until"].to_pylist() == times


def test_intervals_are_seconds(read):
    spans = pa.array([(0, 0, 5400 * 10**9), (1, 2, 0), None], pa.month_day_nano_interval())
    arrow = as_arrow_file(pa.table({"wait": spans, "label": ["a", "b", "a"]}))
    for content in (
        zlib.decompress(base64.b85decode(INTERVALS)),
        arrow,
        "wait,label\n1h 30m,a\n32 days,b\n,a\n",
    ):
        assert read(content).X["wait"].to_pylist() == [5400, 32 * 86_400, None]


def test_the_types_of_pandas_mean_the_same_in_a_frame_as_in_its_files(read):
    y = [0, 1, 1, 0, 1] * 20
    X = pd.DataFrame(
        {
            "span": pd.IntervalIndex.from_arrays(y, [each + 2 for each in y]),
            "term": pd.PeriodIndex([f"2020Q{1 + row % 3}" for row in range(100)], freq="Q"),
        }
    )
    whole, options = X.assign(label=y), {"method": "mim", "k": 2}
    tables = [read(whole.to_parquet(), "p"), read(as_arrow_file(pa.table(whole)), "a")]
    for found in (iv.select(pa.table(X), y, **options), *(iv.select(table, **options) for table in tables)):
        assert found.names == ["span", "term"]
        assert found.scores == pytest.approx(iv.select(X, y, **options).scores)
