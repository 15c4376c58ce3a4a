import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ironsieve as iv
from ironsieve.io import blocks, limits
from ironsieve.io.formats import odd_rows
from ironsieve.io.write import write_parts

COLUMNS = {
    "size": [i * 1.5 for i in range(40)],
    "kind": ["tcp", "é"] * 20,
    "count": [*range(0, 390, 10), None],
}
LABELS = ["normal", "normal", "smurf", "nmap"] * 10
LINES = ["size,kind,count,label"] + [
    ",".join("" if cell is None else str(cell) for cell in row)
    for row in zip(*COLUMNS.values(), LABELS, strict=True)
]
CLEAN = "\n".join(LINES) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return iv.read(tmp_path / name, **options)

    return read


def codes(table):
    """The columns whose numbers are taken as names."""
    return tuple(
        table.schema.names[each] for each in table.file_columns if table.schema.column(each).kind == "code"
    )


def assert_clean(table):
    assert (table.X.to_pydict(), table.y.tolist()) == (COLUMNS, LABELS)


SAVED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian utf-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "\n".join(", ".join(f'"{cell}"' for cell in line.split(",")) for line in LINES),
    "titles": "Flows of May\n\n" + CLEAN,
    "padded titles": "Flows of May,,,\n,,,\n" + CLEAN,
    "blank rows": "\n".join([*LINES[:5], "", ",,,", "  ", *LINES[5:], ",,,"]),
    "blank column": CLEAN.replace("\n", ",\n"),
    "repeated header": "\n".join([*LINES[:9], LINES[0], *LINES[9:]]),
    "question mark": CLEAN.replace(",,", ", ? ,"),
    "label spelling": CLEAN.replace("smurf", " Smurf", 1),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(read, form):
    assert_clean(read(SAVED[form]))


def as_zip(raw):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("table", raw)
        archive.writestr("__MACOSX/._table", b"\0")
    return packed.getvalue()


def as_tar(raw):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in (("./set/table", raw), ("./set/README", b"Flows"), ("./set/._table", b"\0")):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def in_halves(compress):
    """Parallel compressors write one stream after another."""
    return lambda raw: compress(raw[:99]) + compress(raw[99:])


PACKERS = {
    "plain": bytes,
    "gzip": in_halves(gzip.compress),
    "bz2": in_halves(bz2.compress),
    "xz": in_halves(lzma.compress),
    "zstd": in_halves(lambda raw: pa.compress(raw, "zstd", asbytes=True)),
    "lz4": lambda raw: pa.compress(raw, "lz4", asbytes=True),
    "zip": as_zip,
    "tar": as_tar,
    "tar.zst": lambda raw: pa.compress(as_tar(raw), "zstd", asbytes=True),
    "gzip in zip in gzip": lambda raw: gzip.compress(as_zip(gzip.compress(raw))),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_any_format_may_be_packed_in_any_way_under_any_name(read, packer):
    table, contents = pa.table({**COLUMNS, "label": LABELS}), [CLEAN.encode()]
    for writer in (pq.ParquetWriter, pa.ipc.new_file, pa.ipc.new_stream):
        with writer(saved := io.BytesIO(), table.schema) as file:
            for batch in table.to_batches(7):
                file.write(batch)
        contents.append(saved.getvalue())
    for content in contents:
        assert_clean(read(PACKERS[packer](content), "table.csv.gz"))


@pytest.mark.parametrize("packer", list(PACKERS)[1:])
def test_a_packed_file_that_was_cut_off_is_refused(read, packer):
    content = PACKERS[packer](CLEAN.encode())
    with pytest.raises(iv.InputError, match=r"table\.csv"):
        read(content[: min(len(content) - 30, 900)])


def test_the_encoding_may_show_only_late_in_a_file(read, monkeypatch):
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 1000)
    text = "n,label\n" + "1,ok\n" * 1000 + "2,Web \N{EN DASH} XSS\n"
    assert read(text.encode("cp1252")).y[-1] == read(text).y[-1] == "Web \N{EN DASH} XSS"


def test_no_header(read):
    table = read("\n".join(LINES[1:]))
    assert (table.X.column_names, table.label, table.y.tolist()) == (["x0", "x1", "x2"], "x3", LABELS)


def test_repeated_names_are_numbered(read):
    assert read("a,a,a.1,a,label\n1,2,3,4,x\n").X.column_names == ["a", "a.2", "a.1", "a.3"]


def test_a_late_fraction_is_not_rounded(read):
    table = read("a,label\n" + "1,x\n" * 1_500_000 + "1.5,y\n")
    assert table.X["a"][-1].as_py() == 1.5


def test_label_benign_and_dropped_columns(read):
    table = read(CLEAN, label=3, benign="Normal", drop="kind")
    assert table.y.tolist() == ["normal", "normal", "attack", "attack"] * 10
    assert (table.X.column_names, table.file_columns) == (["size", "count"], (0, 2))
    assert table.set_aside == (("kind", "dropped on request"),)


def test_text_among_numbers_is_missing_and_counted(read):
    dirty = CLEAN.replace("\n4.5,", "\n#DIV/0!,")
    table = read(dirty)
    assert table.X["size"].to_pylist()[2:5] == [3, None, 6]
    assert table.notes == (
        "Column 'size': 1 value(s) among the numbers, such as '#DIV/0!', are read as missing.",
    )
    assert table.source["size"].to_pylist()[2:4] == ["3.0", "#DIV/0!"]
    assert read(dirty, missing="#DIV/0!").notes == ()
    assert read(dirty, categorical="size").X["size"].to_pylist()[2:4] == ["3", "#DIV/0!"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (LINES[0], {}, "no rows"),
        ("a\n1\n2\n", {}, "only one column"),
        (CLEAN + "1,2\n", {}, "Line 42 has 2 fields"),
        (CLEAN.replace("tcp", '"t\ncp"', 1).replace("\n3.0,", "\n\n3.0,,"), {}, "Line 6 has 5 fields"),
        (CLEAN.replace("smurf", '"smurf', 1), {}, "Line 4 opens a quote"),
        (CLEAN, {"label": "lable"}, "Did you mean 'label'"),
        (CLEAN, {"benign": "ok"}, "Unknown benign label 'ok'"),
        ("a;label\n1,234;x\n2,345;y\n", {}, "Line 2.*decimals or thousands"),
        (b"PAR1 and no more", {}, "Parquet"),
        (b"\x1f\x8b and no more", {}, "Cannot be unpacked"),
        (b"ARROW1\0\0 and no more", {}, "Arrow file"),
        (gzip.compress(CLEAN.encode())[:-20], {"name": "t.csv.gz"}, "ended before"),
        (b"PK\x03\x04 and no more", {}, "not a zip"),
        (CLEAN.encode("utf-16-le").replace(b"\xe9", b"e"), {}, "--encoding"),
    ],
)
def test_bad_files_name_the_cause(read, content, options, cause):
    with pytest.raises(iv.InputError, match=cause):
        read(content, **options)


def test_unpacking_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 100)
    monkeypatch.setattr(limits, "MOST_PACKING", 1)
    with pytest.raises(iv.InputError, match="limit"):
        read(gzip.compress(CLEAN.encode()), "t.csv.gz")


def test_written_text_cannot_run_as_a_formula_and_reads_back(tmp_path):
    texts = [
        "=1+1",
        "+x",
        "-",
        "@a",
        "\t=1",
        " padded ",
        "'=1'",
        "''=1''",
        "'plain'",
        "'",
        'a"b,\nc',
        '"quoted"',
    ]
    write_parts([pa.table({"=name": texts, "label": ["a", "b"] * 6})], tmp_path / "t.csv")
    assert not any(line.lstrip('"')[0] in "=+-@\t" for line in (tmp_path / "t.csv").read_text().splitlines())
    assert iv.read(tmp_path / "t.csv", keep=0).X.to_pydict() == {"=name": texts}


@pytest.mark.parametrize(
    ("file", "layout", "rows", "aside"),
    [
        ("KDDTrain.zip", "NSL-KDD", 125_973, ["difficulty"]),
        ("kddcup.data_10_percent.gz", "KDD Cup 99", 494_021, []),
    ],
)
def test_kdd_layouts(shared, file, layout, rows, aside):
    table = iv.read(shared / "data/ids" / file, benign="normal")
    assert (table.layout, table.X.shape, set(table.y)) == (layout, (rows, 41), {"normal", "attack"})
    assert [column.name for column in table.set_aside] == aside
    published = (shared / "data/ids/nslkdd_Field_Names.csv").read_text().split()
    assert table.X.column_names == [line.split(",")[0] for line in published]


def test_a_table_without_a_label_reads_but_does_not_select(read):
    table = read(CLEAN.replace("label", "verdict"))
    assert (table.label, table.X.shape) == (None, (40, 4))
    with pytest.raises(iv.InputError, match=r"--label.*'verdict'"):
        iv.select(table, method="jmi")


def test_a_name_may_differ_in_case_if_only_one_fits(read):
    assert read(CLEAN, label="KIND").label == "kind"
    with pytest.raises(iv.InputError, match="Unknown column 'AB'"):
        read("ab,Ab,label\n1,2,x\n", drop="AB")


def test_a_rare_spelling_stays_apart_with_a_note(read):
    table = read(CLEAN.replace("tcp", "TCP.", 1))
    assert table.X["kind"].to_pylist()[:3] == ["TCP.", "é", "tcp"]
    assert "'TCP.' (1 row(s)) is kept apart from 'tcp'" in table.notes[0]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_written_tables_keep_values_and_types(read, tmp_path, name):
    table = read(
        f"zip,big,born,whole,flags,label\n7,1,2001-02-03,1.5,0x10,a\n007,{2**70 + 1},1999-01-01,2.0,0x02,b\n"
    )
    assert table.X["zip"].to_pylist() == [7, 7]
    write_parts([table.source], tmp_path / name)
    again = iv.read(tmp_path / name).source
    assert again == table.source
    assert [str(value) for value in again.to_pylist()[1].values()] == [
        "007",
        str(2**70 + 1),
        "1999-01-01",
        "2.0",
        "0x02",
        "b",
    ]


def test_a_line_past_the_limit_is_refused(read, monkeypatch):
    rows = "a,label\n" + "x,y\n" * 300
    assert len(read(rows + "x" * 2**24 + ",y\n").X["a"][-1].as_py()) == 2**24
    with pytest.raises(iv.InputError, match="Line 1 is longer than the limit"):
        read(b"x" * (limits.MOST_LINE_BYTES + 1))
    monkeypatch.setattr(odd_rows, "MOST_LINE_BYTES", 2**23)
    with pytest.raises(iv.InputError, match="Line 302 is longer than the limit"):
        read(rows + "x" * 2**23 + ",y\n")


def test_duplicates_are_counted_or_merged(read):
    content = "n,a,b,label\nC1,1.5,,x\nC2,1.5,,x\nC3,1.5,,y\nC4,1.5,0,x\n"
    assert read(content, drop="n").notes == ("1 of 4 rows repeat an earlier row. --dedupe merges them.",)
    merged = read(content, drop="n", dedupe=True)
    assert (merged.source["n"].to_pylist(), merged.y.tolist()) == (["C1", "C3", "C4"], ["x", "y", "x"])


def test_points_mark_thousands_beside_decimal_commas(read):
    table = read("a;b;c;label\n1.137;2,5;0.5;x\n950;1,234;1.25;y\n")
    assert table.X.to_pydict() == {"a": [1137, 950], "b": [2.5, 1.234], "c": [0.5, 1.25]}


@pytest.mark.parametrize(
    ("first", "last"),
    [
        *(("3", last) for last in ["0.5", "007", "", "2020-01-01", str(2**70), "1,2"]),
        *(("2.5", last) for last in ["7", "007", str(2**70)]),
        *((first, "7") for first in ["", "a", "2021-02-03"]),
        *((first, "2020-01-01") for first in ["", "a", "2021-02-03 04:05:06"]),
    ],
)
def test_the_paths_for_long_files_change_nothing(first, last, tmp_path, monkeypatch):
    rows = [
        f"{first},{(n - 300) ** 3 if n % 50 else ''},{n % 7},{'xyz'[n % 3]},{'ab'[n % 7 > 2]}"
        for n in range(600)
    ]
    (path := tmp_path / "t.csv").write_text("\n".join(["a,b,c,d,label", *rows, rows[0], f"{last},1,1,x,a"]))

    def outcome():
        try:
            table = iv.read(path)
        except iv.InputError as error:
            return str(error)
        return table.schema, table.source.schema, table.X.to_pydict(), iv.select(table, method="jmi")

    expected = outcome()
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 2000)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 2000)
    assert outcome() == expected
