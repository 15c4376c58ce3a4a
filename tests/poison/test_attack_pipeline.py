"""Poison is judged as `select` would judge the input with the exported rows after it."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ironsieve as iv
from ironsieve.poison.attacks.export import exported
from ironsieve.poison.attacks.registry import ATTACKS
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.table.loading import as_data


def picked(result):
    return [(pick["name"], pytest.approx(pick["score"])) for pick in result["features"]]


def attacked_and_replayed(run, path, attack, options):
    poison = path.with_name("poison.csv")
    status, out, err = run("attack", path, *attack.split(), *options.split(), "--output", poison, "--json")
    assert status == 0, err
    result, again = json.loads(out), json.loads(run("select", path, poison, *options.split(), "--json")[1])
    assert picked(result["after"]) == picked(again)
    assert result["after"]["rows"] == again["rows"]
    return result


@pytest.mark.parametrize(
    "attack",
    [
        "--target rate",
        "--kind lasso --rows 60",
        "--kind flip --rows 60",
        "--real-rows --rows 60",
        "--can-set flag --rows 60",
    ],
)
def test_under_dedupe_every_poison_row_counts(run, flows_file, attack):
    result = attacked_and_replayed(run, flows_file, attack, "--dedupe -k 3 --method jmi")
    assert result["after"]["rows"] == 400 + result["rows"]


def test_under_dedupe_honest_copies_are_merged(run, flows_file):
    result = attacked_and_replayed(run, flows_file, "--kind clean --rows 60", "--dedupe -k 3 --method jmi")
    assert result["after"]["rows"] == 400


@pytest.fixture
def leaking(flows):
    """One column is set aside as a second label, which flipped copies undo."""
    X, y = flows
    return X.assign(verdict_label=y.str.upper()), y


@pytest.mark.parametrize("weighted", [False, True])
def test_a_frames_schema_is_judged_again(leaking, weighted):
    X, y = leaking
    weights = np.linspace(1, 2, 800) if weighted else np.ones(800)
    weights[400:] = weights[:400].mean()
    poison = iv.attack(X, y, kind="flip", rows=400, k=3, method="jmi", sample_weight=weights[:400])
    again = iv.select(
        pd.concat([X, poison.X]), pd.concat([y, poison.y]), method="jmi", k=3, sample_weight=weights
    )
    assert again.set_aside != poison.before.set_aside
    assert (poison.after.names, poison.after.set_aside) == (again.names, again.set_aside)
    assert poison.after.scores == pytest.approx(again.scores)


@pytest.mark.parametrize("options", ["", "--dedupe"])
def test_a_files_schema_is_judged_again(run, flows, tmp_path, options):
    X, y = flows
    timed = X.assign(row=pd.date_range("2020-01-01", periods=400, freq="min").astype(str), label=y)
    rare = np.where(np.arange(400) < 30, np.arange(400) / 7 + 2, y == "dos")
    pd.concat([timed.assign(label=rare), timed.assign(label=rare)[-20:]]).to_csv(
        tmp_path / "a.csv", index=False
    )
    result = attacked_and_replayed(
        run, tmp_path / "a.csv", "--kind noise --rows 400", f"-k 3 --method jmi {options}"
    )
    assert result["after"]["classes"] < result["before"]["classes"]


@pytest.mark.parametrize("kind", ATTACKS)
@pytest.mark.parametrize("knowledge", ["perfect", "none"])
def test_real_rows_are_rows_that_occur(flows, kind, knowledge):
    X, y = flows
    target = {"evict": "rate", "promote": "jitter"}.get(kind)
    threat = {"real_rows": True, "labels": "normal", "knowledge": knowledge}
    poison = iv.attack(X, y, kind=kind, rows=40, target=target, k=3, method="jmi", **threat)
    assert len(poison.X.drop(columns="row").merge(X.drop(columns="row"))) == 40
    assert set(poison.y) == {"normal"}


def test_chosen_real_rows_beat_random_ones(flows):
    chosen, flipped = (
        iv.attack(*flows, kind=kind, target="rate", real_rows=True, method="mim", k=3)
        for kind in ("evict", "flip")
    )
    assert chosen.succeeded
    assert 2 * chosen.rows < flipped.rows


@pytest.mark.parametrize("container", [np.asarray, pd.Series, pd.Categorical, pa.array, pl.Series, list])
@pytest.mark.parametrize("classes", [["a", "b"], [3, 7]])
def test_labels_that_no_row_has_are_exported_as_they_were_judged(planted, container, classes):
    X, y = planted[0], container([classes[each] for each in planted[1]])
    data, rows = as_data(X, y), PoisonRows.copies(np.arange(4), 8)
    rows.labels[:3] = -2, -1, -2
    judged, written = rows.data(data).raw_label, exported(rows, data, X, y, {})[1]
    new = [8, 9] if classes[0] == 3 else ["new label 0", "new label 1"]
    assert judged.values[judged.partition.codes].tolist() == np.asarray(written).tolist()
    assert np.asarray(written).tolist() == [new[1], new[0], new[1], classes[planted[1][3]]]
