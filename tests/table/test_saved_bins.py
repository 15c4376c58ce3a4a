"""A selection keeps the bins of its candidates, and like= applies them."""

import json
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import ironsieve as iv

JMI = {"method": "jmi", "k": 3}


def week(seed, shift=0.0, rows=600):
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    X = {
        "src_ip": [f"192.0.2.{host}" for host in random.integers(0, 9, rows)],
        "size": (random.normal(shift, 1, rows) + 2 * y).round(2),
        "gappy": np.where(random.random(rows) < 0.2, np.nan, random.normal(shift, 1, rows) + y).round(2),
        "service": np.array(["dns", "http", "ssh", f"new{seed}"])[y + random.integers(0, 3, rows)],
        "huge": 2**60 + random.integers(0, 50, rows),
        "noise": random.normal(size=rows).round(2),
    }
    return pd.DataFrame(X), pd.Series(y, name="label")


def as_file(path, X, y):
    X.assign(label=y).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("from_file", [False, True])
def test_every_route_applies_the_bins_that_fit_bins_would_freeze(from_file, tmp_path):
    (X, y), (later, labels) = week(0), week(1, shift=1.5)
    first = [iv.read(as_file(tmp_path / "a.csv", X, y))] if from_file else [X, y]
    (picked := iv.select(*first, **JMI)).save(tmp_path / "picks.json")
    saved, path = iv.load(tmp_path / "picks.json"), as_file(tmp_path / "b.csv", later.iloc[:, ::-1], labels)
    expected = iv.select(later, labels, bins=iv.fit_bins(X, y), **JMI)
    assert expected.scores != pytest.approx(iv.select(later, labels, **JMI).scores)
    for found in (
        iv.select(later, labels, like=picked, **JMI),
        iv.select(later.iloc[:, ::-1].rename(columns=str.upper), labels, like=saved, **JMI),
        iv.select(dd.from_pandas(later, 2), labels, like=saved, **JMI),
        iv.select(iv.read(path), like=saved, **JMI),
        iv.select(iv.read(path, like=saved), **JMI),
        iv.select(iv.read(path, like=iv.read(path, like=saved), stream=True), **JMI),
    ):
        assert ([name.lower() for name in found.names], found.bins) == (expected.names, "frozen")
        assert found.scores == pytest.approx(expected.scores)


@pytest.mark.parametrize("bins", ["auto", 4, "mdl", "uniform"])
def test_the_same_rows_give_the_same_picks(bins):
    picked = iv.select(*week(0), bins=bins, **JMI)
    assert iv.select(*week(0), like=picked, **JMI).scores == pytest.approx(picked.scores)


@pytest.mark.parametrize("value", [0, 2.5, True, np.inf, 2**60])
def test_a_column_that_was_constant_can_come_to_life(value, tmp_path):
    X, y = week(0)
    iv.select(X.assign(quiet=value), y, **JMI).save(tmp_path / "picks.json")
    like = iv.load(tmp_path / "picks.json")
    assert ("quiet", "constant") in iv.select(X.assign(quiet=value), y, like=like, **JMI).set_aside
    found = iv.select(X.assign(quiet=np.where(y, value, 0 if value else 1)), y, like=like, **JMI)
    assert (found.names[0], found.bins) == ("quiet", "frozen")


def test_a_sparse_table_keeps_and_applies_the_same_bins_as_a_dense_one():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 2000)
    first, later = (
        (random.normal(shift, 1, (2000, 40)) + y[:, None]) * (random.random((2000, 40)) < 0.008)
        for shift in (0, 1)
    )
    first[:, 0] = first[:3, 1] = later[:9, 2] = np.nan
    first[:, 3] = 0
    dense, sparse = (
        iv.select(held(later), y, like=iv.select(held(first), y, **JMI), method="jmi", k=10)
        for held in (np.array, scipy.sparse.csr_array)
    )
    assert (sparse.indices, sparse.set_aside, sparse.bins) == (dense.indices, dense.set_aside, "frozen")
    assert sparse.scores == pytest.approx(dense.scores) and sparse.basis.bins == dense.basis.bins


@pytest.mark.parametrize(
    "options", [{"bins": "quantile"}, {"keep": "src_ip"}, {"categorical": "size"}], ids=str
)
def test_options_that_the_saved_bins_cannot_serve_fit_new_ones(options):
    assert iv.select(*week(1), like=iv.select(*week(0), **JMI), **JMI, **options).bins == "quantile"


def test_a_selection_without_bins_fits_new_ones(tmp_path):
    picked = iv.select(*week(0), **JMI)
    replace(picked, basis=replace(picked.basis, bins=None)).save(tmp_path / "old.json")
    for like in (iv.load(tmp_path / "old.json"), picked.schema):
        assert iv.select(*week(1), like=like, **JMI).bins == "quantile"


def test_the_file_holds_no_bins_of_a_column_that_was_set_aside_or_of_a_very_wide_table(tmp_path):
    iv.select(*week(0), **JMI).save(path := tmp_path / "picks.json")
    assert "192.0.2" not in path.read_text()
    iv.select(np.random.default_rng(0).random((12, 5001)), np.arange(12) % 2, **JMI).save(path)
    assert json.loads(path.read_text())["bins"] is None
