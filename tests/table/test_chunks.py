"""A table in chunks must give what the same table gives in memory."""

import errno
import gzip
import io
import json
import pickle
import tempfile
import zipfile

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.info import chunked as split_info
from ironsieve.io import blocks
from ironsieve.io.formats import parquet
from ironsieve.parallel import memory
from ironsieve.schema import hashes
from ironsieve.table import file_survey, samples, tallies

ROWS = 3000


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """So that a few thousand rows take every path that millions do."""
    for module, name, value in (
        (blocks, "MOST_BLOCK_BYTES", 30_000),
        (blocks, "LEAST_BLOCK_BYTES", 2000),
        (parquet, "BLOCK_CELLS", 6000),
        (hashes, "HASHES_PER_PASS", 1000),
        (samples, "MOST_GATHERED_CODES", 0),
        (tallies, "MOST_TALLIED", 40),
        (tallies, "VALUES_PER_PASS", 700),
        (tallies, "_NEIGHBOURS", np.arange(1)),
    ):
        monkeypatch.setattr(module, name, value)
    with dask.config.set(scheduler="synchronous"):
        yield


def awkward(seed, rows=ROWS):
    random = np.random.default_rng(seed)
    y = np.sort(random.choice(3, rows, p=[0.7, 0.25, 0.05]))

    def telling(strength):
        return random.standard_normal(rows) + strength * y

    kind = np.array(["tcp", "udp", "icmp", "-"])[telling(0.8).clip(0, 3).astype(int)]
    frame = {
        "smooth": telling(1),
        "heavy": np.where(random.random(rows) < 0.8, 0, np.exp(telling(1) * 3).round(2)),
        "gappy": np.where(np.arange(rows) < rows / 2, np.nan, telling(0.5).round(1)),
        "endless": np.where(random.random(rows) < 0.05, np.inf, telling(0.4)),
        "late_fraction": np.append(random.integers(0, 300, rows - 1), 0.5),
        "huge": 2**60 + (telling(0.6) * 30).astype(int),
        "kind": kind,
        "recoded": pd.Series(kind).map({"tcp": "z", "udp": "y", "icmp": "x", "-": "w"}),
        "service": np.where(
            np.arange(rows) < rows / 3, "-", random.choice(["-", "dns", "a,\nb", None], rows)
        ),
        "path": [f"/{value}" for value in np.minimum(random.zipf(1.2, rows), 9999) + y],
        "dst_port": np.where(random.random(rows) < 0.6, 80 + y, random.integers(0, 60000, rows)),
        "serial": random.permutation(rows),
        "nearly_serial": np.append(random.permutation(rows - 1), 5),
        "token": [f"t{value}" for value in random.permutation(rows)],
        "fixed": np.ones(rows),
        "noise": random.integers(0, 4, rows),
    }
    return pd.DataFrame(frame), pd.Series(np.array(["normal", "dos", "probe"])[y], name="label")


def assert_same(found, expected):
    assert (found.names, found.indices, found.set_aside) == (
        expected.names,
        expected.indices,
        expected.set_aside,
    )
    assert (found.rows, found.classes, found.n_bins) == (expected.rows, expected.classes, expected.n_bins)
    assert found.scores == pytest.approx(expected.scores, abs=1e-11)
    assert found.relevance == pytest.approx(expected.relevance, abs=1e-11)


def split(X, y, parts=5):
    return dd.from_pandas(X, parts), dd.from_pandas(y, parts)


@pytest.mark.parametrize(
    "options",
    [{"method": method} for method in ("jmi", "mrmr", "cmim", "mim", "disr", "fcbf", "cfs", "cmi-cluster")]
    + [{"bins": 2}, {"bins": 30}, {"bins": "uniform"}, {"balance": True}, {"k": "auto"}, {"threshold": 0.05}]
    + [{"categorical": ["dst_port", "noise"], "include": "noise", "drop": "smooth", "keep": "token"}],
    ids=str,
)
def test_a_dask_frame(options):
    X, y = awkward(len(str(options)))
    options = {"method": "jmi"} | options
    assert_same(iv.select(*split(X, y), **options), iv.select(X, y, **options))


@pytest.mark.parametrize("seed", range(4))
def test_bins_are_exactly_those_in_memory(seed):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.zipf(1.1 + column / 10, 2000).clip(0, 2**40) for column in range(5)])
    X = np.sort(X * random.choice([-1, 0.25, 1], X.shape), axis=0) if seed % 2 else X
    y, bins = np.arange(2000) % 2, int(random.choice([2, 3, 9, 25]))
    assert iv.fit_bins(da.from_array(X, (300, 2)), y, bins=bins) == iv.fit_bins(X, y, bins=bins)


def test_frozen_bins_no_bins_and_joint_information():
    X, y = awkward(1)
    frozen = iv.fit_bins(X.iloc[::3], y.iloc[::3])
    assert_same(
        iv.select(*split(X, y), method="jmi", bins=frozen), iv.select(X, y, method="jmi", bins=frozen)
    )
    few = X[["kind", "recoded", "service", "fixed", "noise"]]
    found, expected = (
        iv.select(*data, method="jmi", bins=None, cumulative=True) for data in (split(few, y), (few, y))
    )
    assert_same(found, expected)
    assert found.cumulative == pytest.approx(expected.cumulative)
    with pytest.raises(iv.InputError, match=r"'smooth' has over .* without bins"):
        iv.select(*split(X, y), method="jmi", bins=None)


def test_joint_information_stops_where_too_many_rows_differ(monkeypatch):
    monkeypatch.setattr(split_info, "MOST_JOINT_CELLS", 300)
    X, y = awkward(2)
    found, expected = (
        iv.select(*data, method="jmi", cumulative=True).cumulative for data in (split(X, y), (X, y))
    )
    assert found[0] == pytest.approx(expected[0]) and found[-1] is None


def test_numeric_and_missing_labels_empty_parts_and_labels_in_memory():
    X, _ = awkward(3)
    y = X.pop("smooth").mask(np.arange(ROWS) < 60)
    kept = X.noise.index.to_series().between(200, 1300) == 0
    frame = dd.from_pandas(X.assign(kept=kept), 30)
    frame = frame[frame.kept].drop(columns="kept")
    found, expected = iv.select(frame, y[kept], method="jmi"), iv.select(X[kept], y[kept], method="jmi")
    assert_same(found, expected)
    assert found.notes == expected.notes
    with pytest.raises(iv.InputError, match="rows but y has"):
        iv.select(frame, y, method="jmi")


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(("method", "threat"), [("jmi", "add"), ("mrmr", "change")])
def test_certificates(method, threat, frozen):
    X, y = awkward(4)
    X = X[["smooth", "heavy", "gappy", "kind", "recoded", "service", "noise"]]
    options = {"method": method, "threat": threat, "k": 3, "bins": iv.fit_bins(X, y) if frozen else "auto"}
    found, expected = (iv.certify(*data, witnesses=False, **options) for data in (split(X, y, 2), (X, y)))
    assert found.brackets == expected.brackets and max(found.safe_up_to) > 3


def test_a_proof_over_too_many_values_gathers_the_rows_if_they_fit(monkeypatch):
    X, y = awkward(4)
    X, options = X[["smooth", "kind", "noise"]], {"method": "mim", "k": 1, "witnesses": False}
    monkeypatch.setattr("ironsieve.table.values.MOST_VALUES", 400)
    assert iv.certify(*split(X, y), **options).brackets == iv.certify(X, y, **options).brackets
    monkeypatch.setattr(memory, "most_bytes", lambda: 100)
    with pytest.raises(iv.InputError, match="Freeze the bins"):
        iv.certify(*split(X, y), **options)


def test_what_needs_the_rows_gathers_them_if_they_fit(monkeypatch):
    X, y = awkward(5, 400)
    assert_same(iv.select(*split(X, y), method="cmi"), iv.select(X, y, method="cmi"))
    monkeypatch.setattr(memory, "most_bytes", lambda: 100)
    for options in ({"method": "cmi"}, {"method": "relieff"}, {"bins": "mdl"}, {"robust": True}):
        with pytest.raises(iv.InputError, match="needs all the rows in memory"):
            iv.select(*split(X, y), **options)
    proof = iv.certify(*split(X, y), method="mim", k=1)
    assert proof.evicted_by == [None] and "No attack" in proof.notes[-1]


def test_the_selector_keeps_dask_lazy():
    X, y = awkward(6)
    reduced = iv.Selector(method="jmi", k=3).fit_transform(*split(X, y))
    assert isinstance(reduced, dd.DataFrame)
    assert list(reduced.columns) == list(iv.Selector(method="jmi", k=3).fit_transform(X, y).columns)


def as_zip(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("inner.csv", text)
    return archive.getvalue()


def with_repeated_header(frame):
    return (
        frame[:1700].to_csv(index=False) + "\n\n" + frame[1700:].to_csv(index=False) + "\n" * 90_000
    ).encode()


def as_zeek(frame):
    body = frame.replace("a,\nb", 'a"b').to_csv(sep="\t", index=False, na_rep="-", quoting=3)
    return f"#separator \\x09\n#unset_field\t-\n#fields\t{body}#close\tnow\n".encode()


def as_arff(frame):
    kinds = {name: "numeric" if column.dtype.kind in "if" else "string" for name, column in frame.items()}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    body = frame.replace("a,\nb", "a b").to_csv(index=False, header=False, na_rep="?")
    return f"% A comment\n@relation r\n{header}@data\n{body}".encode()


def as_json(frame):
    rows = frame.drop(columns="endless").to_dict("records")
    return "\n".join(json.dumps({k: v for k, v in row.items() if not pd.isna(v)}) for row in rows).encode()


FORMS = {
    "plain": lambda frame: frame.to_csv(index=False).encode(),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "zip": lambda frame: as_zip(frame.to_csv(index=False)),
    "utf-16": lambda frame: ("A title\n" + frame.to_csv(index=False, lineterminator="\r\n")).encode("utf-16"),
    "decimal commas": lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode("utf-8-sig"),
    "repeated header": with_repeated_header,
    "parquet": lambda frame: frame.to_parquet(row_group_size=700),
    "zeek": as_zeek,
    "arff": as_arff,
    "json": as_json,
}


def saved_frame(seed=0):
    X, y = awkward(seed)
    late = np.arange(ROWS) > 2500
    return X.assign(
        counter=np.arange(ROWS) % 2000,
        attack_type=y.where(y == "probe", "none"),
        turns_to_text=np.where(late, "x", X.noise.astype(str).str.replace("3", "3.0")),
        turns_padded=np.where(late, "007", (X.late_fraction // 1).astype(int).astype(str)),
        label=y.where(~late | (y != "dos"), "DoS "),
    )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("wide", [10, file_survey.WIDE])
def test_a_streamed_file(form, wide, tmp_path, monkeypatch):
    monkeypatch.setattr(file_survey, "WIDE", wide)
    (path := tmp_path / "flows").write_bytes(FORMS[form](saved_frame()))
    stream, table = iv.read(path, stream=True), iv.read(path)
    assert stream.in_chunks and stream.survey.chunks.count > 5
    assert (stream.schema, stream.notes) == (table.schema, table.notes)
    assert_same(iv.select(stream, method="jmi", k=1.0), iv.select(table, method="jmi", k=1.0))


def test_the_command_streams_several_files_by_itself_and_writes_the_same_table(run, tmp_path, monkeypatch):
    frame = saved_frame(1).drop(columns=["turns_to_text", "turns_padded"])
    frame[:1200].to_csv(tmp_path / "a.csv", index=False)
    frame[1200:][frame.columns[::-1]].to_csv(tmp_path / "b.csv", index=False)
    command = ["select", tmp_path / "a.csv", tmp_path / "b.csv", "--benign", "normal", "-k", 9, "--output"]
    in_memory = run(*command, tmp_path / "whole.parquet")
    monkeypatch.setattr(memory, "memory_bytes", lambda: 0)
    monkeypatch.setattr(memory, "_LEAST_BYTES", 1000)
    for name in ("parts.parquet", "parts.csv.gz"):
        status, out, err = run(*command, tmp_path / name)
        assert (status, out) == in_memory[:2]
        written, expected = (
            iv.read(tmp_path / each, stream=False).source for each in (name, "whole.parquet")
        )
        assert written.to_pydict() == expected.to_pydict()
    for arguments in (["select", "--method", "relieff"], ["select", "--dedupe"], ["audit"]):
        status, _, err = run(*arguments, tmp_path / "a.csv")
        assert status == 2 and "needs all the rows in memory" in err


@pytest.mark.parametrize("row", ["1,2", '1,"2,a'])
def test_errors_name_the_line_in_the_file(row, tmp_path):
    lines = ["a,b,label", *(f"{n % 7},{n % 91},{'ab'[n % 2]}" for n in range(20_000))]
    lines[15_000] = row
    (path := tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(iv.InputError, match=r"t\.csv: Line 15,001"):
        iv.read(path, stream=True)


def test_scratch_space_has_no_name_and_a_full_disk_is_a_clear_error(tmp_path, monkeypatch):
    saved_frame().to_csv(tmp_path / "t.csv", index=False)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    stream = iv.read(tmp_path / "t.csv", stream=True)
    assert stream.rows == ROWS and list(scratch.iterdir()) == []

    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        iv.select(stream, method="jmi")


def test_a_numeric_label_with_too_many_values_to_tally_gets_the_same_classes(monkeypatch):
    monkeypatch.setattr("ironsieve.table.checking.MOST_CLASSES", 50)
    X = awkward(7)[0][["smooth", "heavy", "gappy", "kind"]]
    y = X.pop("smooth")
    assert_same(iv.select(*split(X, y), method="jmi"), iv.select(X, y, method="jmi"))


def test_columns_that_are_called_categorical_beside_like_are_pooled_alike():
    X, y = awkward(8)
    X = X[["smooth", "late_fraction", "noise"]]
    like = iv.select(X, y, method="jmi")
    options = {"method": "jmi", "like": like, "categorical": "late_fraction"}
    assert_same(iv.select(*split(X, y), **options), iv.select(X, y, **options))


def test_the_arrays_that_passes_over_a_file_unpickle_grow_only_with_its_width(tmp_path, monkeypatch):
    sizes, loads = {200: 0, 800: 0}, pickle.loads

    def counted(pickled, **options):
        sizes[width] += len(options.get("buffers", ()))
        return loads(pickled, **options)

    monkeypatch.setattr(file_survey, "WIDE", 10)
    monkeypatch.setattr(pickle, "loads", counted)
    for width in sizes:
        frame = pd.DataFrame(np.random.default_rng(0).random((30, width)).round(3)).add_prefix("f")
        frame.assign(label=frame.f7 > 0.5).to_parquet(path := tmp_path / f"{width}.parquet")
        assert iv.select(iv.read(path, stream=True), method="jmi", k=1).names == ["f7"]
    assert sizes[800] < 7 * sizes[200]
