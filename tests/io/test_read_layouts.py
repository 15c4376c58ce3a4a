"""Text as tools lay it out. Each file must read the same whole and in small blocks."""

import json

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.io import blocks

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": RANDOM.normal(0, 30, 300).round(2),
        "kind": RANDOM.choice(["tcp", "udp"], 300),
        "count": RANDOM.integers(0, 2000, 300),
        "label": np.repeat(["ok", "bad"], 150),
    }
)
CSV = FRAME.to_csv(index=False)
ROWS = CSV.partition("\n")[2]
RECORDS = FRAME.to_dict("records")
SUMMARY = "Summary\nflows,bytes,packets,avg_bps,avg_pps,avg_bpp\n300,1,1,1,1,1\n"
ZEEK = "#separator \\x09\n#fields\tcurves\tcode\tbytes\tlabel\n#types\tvector[count]\tstring\tcount\tstring\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(text, **options):
        (path := tmp_path / "table").write_text(text)
        table = iv.read(path, **options)
        with monkeypatch.context() as patch:
            patch.setattr(blocks, "LEAST_BLOCK_BYTES", 1000)
            patch.setattr(blocks, "MOST_BLOCK_BYTES", 1000)
            stream = iv.read(path, stream=True, **options)
        assert (stream.schema, sorted(stream.notes)) == (table.schema, sorted(table.notes))
        assert stream.X.to_pydict() == table.X.to_pydict()
        return table

    return read


def assert_frame(table, frame=FRAME):
    assert table.X.to_pydict() | {"label": table.y.tolist()} == frame.to_dict("list")


def as_lines(records):
    return "\n".join(map(json.dumps, records))


LAYOUTS = {
    "aligned": FRAME.to_string(index=False),
    "aligned with an index": FRAME.to_string(),
    "aligned by tabs": CSV.replace(",tcp", "\t\ttcp").replace(",", "\t"),
    "aligned and ruled": FRAME.to_string(index=False).replace("\n", "\n---- ---- ----- -----\n", 1),
    "R": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "R with tabs": FRAME.to_csv(sep="\t", index_label=False),
    "R with commas": FRAME.to_csv(index_label=False),
    "rows that end in a comma": CSV.replace("\n", ",\n").replace(",\n", "\n", 1),
    "NumPy": "# " + CSV,
    "NumPy with spaces": "# made today\n# " + CSV.replace(",", " "),
    "long preamble": "# a remark\n" * 60 + CSV,
    "psql": CSV.replace(",", " | ").replace("\n", "\n-----+----+---+---\n", 1) + "(300 rows)\n\n",
    "two headers": "flow,flow,flow,truth\n" + CSV,
    "aligned and counted": FRAME.to_string(index=False) + "\n300 rows in set\n",
    "units": CSV.replace("\n", "\nm2,,-,\n", 1),
    "no units": CSV.replace("\n", "\n-,,-,\n", 1),
    "fenced": f"```csv\n{CSV}```\n",
    "commented lines": "// flows\n" + as_lines(RECORDS),
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2),
    "pretty objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(read, layout):
    assert_frame(read(LAYOUTS[layout]))


def test_spaces_inside_values_and_empty_values(read):
    frame = FRAME.assign(kind=FRAME.kind + " v4")
    assert_frame(read(frame.to_csv(index=False).replace(",", "   ")), frame)
    gappy = read(CSV.replace("tcp", "").replace(",", " "))
    assert gappy.X["kind"].null_count == sum(FRAME.kind == "tcp")
    quoted = FRAME.to_csv(sep=" ", index_label=False, quoting=2).replace("tcp", r"a \"b\"")
    assert set(read(quoted).X["kind"].to_pylist()) == {'a "b"', "udp"}


@pytest.mark.parametrize("names", [[400, 402, 404], [7157, 672, 1956], [2.5, 1.5, 0.5]])
def test_a_header_of_numbers(read, names):
    frame = pd.DataFrame(RANDOM.normal(size=(300, 3)).round(3) - 9, columns=names).assign(variety=FRAME.label)
    assert read(frame.to_csv(index=False), label=3).names == list(map(str, names))
    assert read(frame.to_csv(index=False, header=False), label=3).rows == 300


@pytest.mark.parametrize(
    "footer",
    [
        SUMMARY,
        "(300 rows)\n",
        "Total,,5,\n",
        "Generated on Jan 2, 2027\n",
        "Total: 300\n",
        "# one, two, three, four\n",
        "# the end\n",
        "Source: our sensors, 2024\n",
        "Exported by the sensor,,,\n",
    ],
)
def test_footers_are_noted_and_later_rows_are_kept(read, footer):
    table = read(CSV + footer)
    assert_frame(table)
    assert table.notes[0].startswith("Skipped")
    assert read(CSV + footer + ROWS).rows == 600


@pytest.mark.parametrize(
    "footer",
    [
        "300 rows",
        "(300 rows)",
        "[300 rows x 4 columns]",
        "300 rows in set (0.01 sec)",
        "300 lines were read",
        "# a b c",
    ],
)
def test_footers_in_columns_that_spaces_split(read, footer):
    assert_frame(read(CSV.replace(",", " ") + footer + "\n"))


@pytest.mark.parametrize("word", ["row", "Records"])
@pytest.mark.parametrize("columns", [["count", "kind", "size", "label"], ["count", "kind"]])
def test_a_row_that_starts_like_a_count_is_kept(read, word, columns):
    frame = FRAME.assign(kind=np.where(FRAME.index % 140 == 139, word, FRAME.kind))[columns]
    table = read(frame.to_csv(index=False, sep=" "), label=columns[-1])
    assert table.source.to_pydict() == frame.to_dict("list")


@pytest.mark.parametrize(("mark", "delimiter"), [("#", " "), ("# of hops", ","), ("# 1, or 2", ",")])
@pytest.mark.parametrize("columns", [["kind", "size", "label"], ["kind", "label"]])
def test_a_name_that_starts_like_a_comment_is_kept(read, mark, delimiter, columns):
    frame = FRAME.assign(kind=np.where(FRAME.index % 7 == 0, mark, FRAME.kind))[columns]
    assert_frame(read(frame.to_csv(index=False, sep=delimiter)), frame)


def test_a_cut_row_that_starts_like_a_count_is_refused(read):
    with pytest.raises(iv.InputError, match="Line 302 has 3 fields"):
        read(CSV.replace(",", " ") + "12 row 7")


def test_a_late_line_is_no_part_of_a_zeek_header(read):
    rows = "".join(f"{row % 3}\t{'ab'[row % 2]}\t{row}\t{'xy'[row % 2]}\n" for row in range(300))
    assert read(ZEEK + rows + "#unset_field\ta\n").X["code"].null_count == 0


def test_a_block_may_end_inside_a_summary(read):
    assert read(CSV + (SUMMARY + "1,tcp,2,ok\n") * 100).rows == 400


def test_total_can_be_a_category_and_a_cut_row_is_no_footer(read):
    assert read("sex,n,label\n" + "F,1,0\nM,2,1\n" * 80 + "Total,3,1\n").rows == 161
    with pytest.raises(iv.InputError, match="Line 302 has 2 fields"):
        read(CSV + "1.5,tc")


@pytest.mark.parametrize("closing", [121, 250])
def test_a_quote_that_swallows_rows_is_refused(read, closing):
    lines = CSV.replace("udp", "tcp").splitlines()
    lines[120] = lines[120].replace("tcp", '"tcp')
    lines[closing] = lines[closing].replace("tcp", 'tcp"')
    with pytest.raises(iv.InputError, match="Line 121 opens a quote"):
        read("\n".join(lines))
    assert read(CSV.replace("tcp", '"one, two\nthree, four, five"')).rows == 300


def test_zeek_types_hold_whatever_is_appended(read):
    table = read(ZEEK + "2,10\t07\t5\ta\n2,1\t7\t-\tb\n" * 60 + "2\t7\tmany\ta\n" * 300, keep=[0, 1, 2])
    assert table.X[:2].to_pydict() == {"curves": ["[2,10]", "[2,1]"], "code": ["07", "7"], "bytes": [5, None]}
    assert "Skipped 300 non-numeric 'bytes' value(s)." in table.notes


@pytest.mark.parametrize(
    "row", ["1 'a b'  p", "1\t'a b'\tp%c", "1, 'a b' p", "1,'a b',p,", "1\ta b\tp", "1,a b,p"]
)
def test_arff_separators(read, row):
    head = "@relation r\n@attribute n real\n@attribute s string\n@attribute c {p n}\n@data\n"
    assert read(f"{head}2,x,n\n{row}\n").source.to_pylist()[1] == {"n": 1, "s": "a b", "c": "p"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [(np.nan, None), (-np.inf, -np.inf), ("7", 7), ("many", None), ([1, 2], None), ([{"a": 1}], None)],
)
def test_a_json_field_may_change_its_type(read, value, expected):
    table = read(as_lines([*RECORDS, RECORDS[0] | {"count": value}]))
    assert table.X["count"].to_pylist() == [*FRAME["count"], expected]


def test_nested_json_is_set_aside(read):
    answers = [[{"ttl": 1}], [{"ttl": "x"}], [], [[1]], "none", [{"ttl": 2}]] * 50
    table = read(as_lines(record | {"answers": own} for record, own in zip(RECORDS, answers, strict=True)))
    assert_frame(table)
    assert [column.name for column in table.set_aside] == ["answers"]
