import gc
import json
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ironsieve as iv


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 3000)
    signal = random.normal(size=3000) + 3 * y
    X = pd.DataFrame(
        {
            "src_ip": [f"10.0.0.{host}" for host in random.integers(0, 9, 3000)],
            "signal": signal,
            "echo": signal + random.normal(size=3000) / 2,
            "copy": 2 * signal,
            "other": np.where(np.arange(3000) < 70, np.nan, random.normal(size=3000) + 2 * y),
            "colour": np.where(np.arange(3000) < 11, None, random.choice(["red", "blue"], 3000)),
            "zero": 0,
        }
    )
    return X, y


def test_every_column_is_described(table):
    picked = iv.select(*table, method="jmi", k=2)
    frame = picked.to_frame().set_index("name")
    assert list(frame.index) == list(table[0])
    assert frame[frame.picked].sort_values("rank").index.tolist() == picked.names == ["signal", "other"]
    assert frame.relevance[picked.names].tolist() == picked.relevance
    assert frame.p_value["echo"] < 1e-9 < 0.01 < frame.p_value["colour"]
    assert frame.redundant_with.dropna().to_dict() == {"echo": "signal", "copy": "signal"}
    assert frame.bins[["signal", "other", "colour", "zero"]].tolist() == [picked.n_bins, picked.n_bins, 2, 1]
    assert frame.set_aside.dropna().to_dict() == dict(picked.set_aside)


@pytest.mark.parametrize(
    "options", [{}, {"bins": None}, {"bins": "mdl"}, {"debias": False}, {"method": "residual"}]
)
def test_missing_values_are_counted(table, options):
    assert (
        iv.select(*table, k=2, **{"method": "jmi"} | options).to_frame().missing.tolist()
        == table[0].isna().sum().tolist()
    )


def test_missing_values_of_a_sparse_matrix():
    X = sparse.random(500, 300, density=0.004, format="csc", random_state=0)
    X.data[::7] = np.nan
    frame = iv.select(X, np.arange(500) % 2, method="jmi", k=2).to_frame()
    assert frame.missing.tolist() == np.isnan(X.toarray()).sum(axis=0).tolist()


def test_explaining_compares_what_the_method_did_not(table):
    plain, full = (iv.select(*table, method="residual", k=2, explain=explain) for explain in (False, True))
    assert plain == full
    assert [each.to_frame().redundant_with[2] for each in (plain, full)] == [None, "signal"]


def test_a_selection_holds_no_rows():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(100_000, 5)), random.random(100_000)
    picked = iv.select(X, X[:, 0] > 0, method="jmi", k=3, sample_weight=weights, stop=lambda *_: None)
    alive = [weakref.ref(X), weakref.ref(weights)]
    del X, weights
    gc.collect()
    assert [each() for each in alive] == [None, None]
    assert len(pickled := pickle.dumps(picked)) < 10_000
    assert pickle.loads(pickled).column_rows() == picked.column_rows()


def test_the_estimator_has_scores(table):
    selector = iv.Selector(method="jmi", k=2).fit(table[0].drop(columns="src_ip"), table[1])
    frame = selector.selection_.to_frame()
    assert (selector.scores_.tolist(), selector.pvalues_.tolist()) == (
        list(frame.relevance),
        list(frame.p_value),
    )


def test_the_command_lists_all_columns_alike_when_it_streams(run, table, tmp_path):
    table[0].assign(label=table[1]).to_csv(file := tmp_path / "rows.csv", index=False)
    whole, streamed = (
        pd.DataFrame(
            json.loads(run("select", file, "--method", "jmi", "-k", 2, "--all", "--json", how)[1])[
                "all_columns"
            ]
        )
        for how in ("--no-stream", "--stream")
    )
    pd.testing.assert_frame_equal(whole, streamed)
    assert whole.name.tolist() == list(table[0])
    assert "address" in run("select", file, "--method", "jmi", "--all")[1]
