import io
import json
import sys
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import ironsieve as iv
from ironsieve.selection.stored.document import checksum


@pytest.fixture
def saved(run, flows_file):
    path = flows_file.with_name("picks.json")
    assert run("select", flows_file, "--benign", "normal", "-k", 3, "--save", path)[0] == 0
    return path


def reloaded(selection, folder):
    selection.save(folder / "again.json")
    return iv.load(folder / "again.json")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "mifs", "beta": 0.3, "bins": 4, "drop": ["rate"], "include": ["flag"], "k": 0.5},
        {"bins": None},
        {"groups": "window", "cap": 30, "together": [["delay", "jitter"]], "k": "auto", "balance": True},
    ],
)
@pytest.mark.parametrize("from_file", [False, True])
def test_everything_comes_back(flows, flows_file, tmp_path, options, from_file):
    picked = iv.select(*([iv.read(flows_file)] if from_file else flows), **options)
    back = reloaded(picked, tmp_path)
    assert (back, back.schema, back.basis.settings) == (picked, picked.schema, picked.basis.settings)
    assert (back.column_rows(), str(back)) == (picked.column_rows(), str(picked))
    assert back.basis.memory() == picked.basis.memory() is not None
    assert list(back.basis.measures.profiles) == picked.basis.measures.profiles
    assert [vars(why) for _, why in back.set_aside] == [vars(why) for _, why in picked.set_aside]


@pytest.mark.parametrize(
    "name",
    [
        7, 2.5, float("inf"), True, b"\xff", 'é"\n\ud800', ("a", (1, None)), frozenset({1}), Decimal("1.10"),
        date(2020, 1, 2), datetime(2020, 1, 2, 3), time(4, 5), timedelta(days=-1, microseconds=3),
    ],
    ids=lambda name: type(name).__name__,
)  # fmt: skip
def test_every_kind_of_name_comes_back(planted, tmp_path, name):
    names = pd.Index([name if column == 5 else f"c{column}" for column in range(8)], dtype=object)
    X = pd.DataFrame(planted[0], columns=names)
    back = reloaded(iv.select(X, planted[1], method="jmi", k=1), tmp_path)
    assert (back.names, type(back.names[0])) == ([name], type(name))
    assert back.transform(X.iloc[:, ::-1]).iloc[:, 0].tolist() == planted[0][:, 5].tolist()


def test_a_very_wide_table_makes_a_small_file(tmp_path):
    X = sparse.random(200, 200_000, density=2e-4, format="csc", random_state=np.random.default_rng(0))
    picked = iv.select(X, np.arange(200) % 2, method="jmi", k=3)
    schema = replace(picked.schema, names=[f"gene{number + 1}" for number in range(200_000)])
    back = reloaded(replace(picked, basis=replace(picked.basis, schema=schema)), tmp_path)
    assert (tmp_path / "again.json").stat().st_size < 250_000
    assert (back.features, back.schema) == (picked.features, schema)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before = saved.read_bytes()

    def fill_the_disk(path, text, _):
        path.write_bytes(text[:99].encode())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        iv.load(saved).save(saved)
    assert saved.read_bytes() == before
    assert sorted(file.name for file in saved.parent.iterdir()) == ["flows.csv", "picks.json"]


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace('"size"', '"sise"', 1), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
        (lambda text: '{"a":' * 100_000, "damaged"),
        (lambda text: "{}", "not a saved selection"),
        (lambda text: "a,b\n1,2\n", "not a saved selection"),
        (lambda text: "", "not a saved selection"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(run, saved, flows_file, damage, says):
    saved.write_text(damage(saved.read_text()))
    status, _, error = run("apply", saved, flows_file)
    assert (status, says in error, str(saved) in error) == (2, True, True)


def test_a_wrong_field_is_refused_even_under_a_right_checksum(saved):
    def places(value):
        for key in value if isinstance(value, dict) else range(min(1, len(value))):
            yield value, key
            yield from places(value[key]) if isinstance(value[key], dict | list) else ()

    document, refused = json.loads(saved.read_text()), 0
    for holder, key in list(places(document)):
        right = holder[key]
        for holder[key] in ([[]], {"py/object": "os.system"}, -5, "text", None):
            saved.write_text(json.dumps(document | {"checksum": checksum(document)}))
            try:
                loaded = iv.load(saved)
            except iv.InputError:
                refused += 1
            else:
                assert str(loaded) and loaded.column_rows()
        holder[key] = right
    assert refused > 300


def test_certify_and_validate_save(run, flows_file, tmp_path):
    path = tmp_path / "picks.json"
    status, out, _ = run(
        "certify", flows_file, "--method", "jmi", "-k", 2, "--no-witnesses", "--json", "--save", path
    )
    assert list(iv.load(path).certificate.safe_up_to) == [
        each["safe_up_to"] for each in json.loads(out)["features"]
    ]
    budgets = [
        run("certify", flows_file, "--method", "jmi", "-k", 2, "--no-witnesses", "--budget", size)[0]
        for size in (0, 300)
    ]
    assert [status, *budgets] == [0, 0, 1]
    quick = ("--methods", "jmi", "-k", "2", "--classifier", "bayes", "--random-sets", 0, "--reach", 1)
    out = run("validate", flows_file, *quick, "--json", "--save", path)[1]
    assert iv.load(path).names == json.loads(out)["recommended"]["features"]


def test_validate_saves_the_harmless_class(flows):
    study = iv.validate(*flows, methods="jmi", k=2, benign="normal", classifier="bayes", random_sets=0)
    assert iv.select(*flows, method="jmi", like=study.selection).classes == 2


@pytest.mark.parametrize(
    "convert", [lambda X: X, pl.from_pandas, pa.table], ids=["pandas", "polars", "arrow"]
)
def test_transform_goes_by_name(flows, saved, convert):
    picked = iv.load(saved)
    X = convert(flows[0][["jitter", *picked.names[::-1]]].assign(new=1))
    taken = picked.transform(X)
    assert type(taken) is type(X)
    assert pa.table(taken).to_pydict() == flows[0][picked.names].to_dict("list")
    with pytest.raises(iv.InputError, match="no column 'size'"):
        picked.transform(convert(flows[0].drop(columns="size")))


def test_transform_takes_an_array_by_position(planted):
    picked = iv.select(*planted, method="jmi", k=2)
    assert np.array_equal(picked.transform(planted[0]), planted[0][:, [5, 2]])
    with pytest.raises(iv.InputError, match="must have the 8 columns"):
        picked.transform(planted[0][:, 1:])


@pytest.mark.parametrize("how", ["--stream", "--no-stream"])
def test_apply_needs_only_the_picks(run, flows, saved, tmp_path, monkeypatch, how):
    names = iv.load(saved).names
    live = flows[0][names[::-1]].astype({"size": object}).assign(new="x")
    live.loc[5, "size"] = "big"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(live.to_csv(index=False).encode())))
    status, _, notes = run("apply", saved, "-", how, "--output", tmp_path / "out.parquet")
    assert (status, "1 value(s)" in notes) == (0, True)
    expected = (
        flows[0][names]
        .astype({"service": str})
        .assign(size=live["size"].replace("big", np.nan).astype(float))
    )
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected, check_dtype=False)
    live.drop(columns="size").to_csv(tmp_path / "live.csv", index=False)
    status, _, error = run("apply", saved, tmp_path / "live.csv")
    assert (status, "no column 'size'" in error) == (2, True)


@pytest.mark.parametrize("has_label", [False, True])
def test_apply_without_a_header_allows_for_the_absent_label(run, planted, tmp_path, has_label):
    rows = np.column_stack([planted[1], planted[0]])
    np.savetxt(tmp_path / "first.csv", rows, "%g", ",")
    np.savetxt(tmp_path / "live.csv", rows if has_label else planted[0], "%g", ",")
    iv.select(iv.read(tmp_path / "first.csv", 0), method="jmi", k=2).save(tmp_path / "picks.json")
    out = run("apply", tmp_path / "picks.json", tmp_path / "live.csv")[1]
    assert np.array_equal(pd.read_csv(io.StringIO(out)), planted[0][:, [5, 2]])


@pytest.mark.parametrize("first", ["file", "frame"])
@pytest.mark.parametrize("then", ["command", "table", "read like", "frame"])
def test_like_never_judges_again(run, flows, flows_file, tmp_path, first, then):
    picked = reloaded(
        iv.select(*([iv.read(flows_file)] if first == "file" else flows), method="jmi"), tmp_path
    )
    X, y = (
        flows[0].astype({"rate": object}).assign(row=7 * (flows[1] == "dos"), leak=flows[1]),
        flows[1].copy(),
    )
    X.loc[100:, "rate"], y[:9] = "broken", "worm"
    X = X[X.columns[::-1]]
    X.assign(label=y).to_csv(file := tmp_path / "next.csv", index=False)
    if then == "command":
        found = json.loads(run("select", file, "--like", tmp_path / "again.json", "-k", "all", "--json")[1])
    else:
        rows = (X, y) if then == "frame" else [iv.read(file, like=picked if then == "read like" else None)]
        found = iv.select(*rows, method="jmi", like=picked, k="all").to_dict()
    assert {each["name"] for each in found["features"]} == set(picked.names)
    notes = " ".join(found["notes"])
    assert "'rate': 300 value(s)" in notes
    assert "9 row(s) have one of 1 label(s)" in notes


def test_like_on_arrays_and_every_verb(planted):
    X, y = planted
    picked = iv.select(X, y, method="jmi", k=2, categorical=[0])
    assert iv.select(X, y, method="jmi", k=2, like=picked).features == picked.features
    assert iv.certify(X, y, method="jmi", k=2, like=picked, witnesses=False).names == picked.names
    assert iv.attack(X, y, method="jmi", k=2, rows=5, like=picked).before.names == picked.names
    assert iv.Selector(method="jmi", k=2, like=picked).fit(X, y).selection_.features == picked.features
    study = iv.validate(X, y, methods="jmi", k=2, like=picked, classifier="bayes", random_sets=0)
    assert list(study.trial("jmi", 2).features) == picked.names
    with pytest.raises(iv.InputError, match="task stays"):
        iv.select(X, y, method="jmi", like=picked, task="regression")
    with pytest.raises(iv.InputError, match=r"iv\.load"):
        iv.select(X, y, method="jmi", like="picks.json")


def test_certify_limits_the_attacker_of_its_witnesses(run, flows_file, tmp_path):
    limits = ("--can-label", "dos", "--real-rows")
    assert (
        run(
            "certify",
            flows_file,
            "--method",
            "jmi",
            "-k",
            1,
            *limits,
            "--output",
            rows := tmp_path / "rows.csv",
        )[0]
        == 0
    )
    assert set(pd.read_csv(rows).label) == {"dos"}
