import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import ironsieve as iv

FAMILIES = [
    "jmi",
    "dmifs",
    "fcbf",
    "cfs",
    "cmi-cluster",
    "mici",
    "fisher",
    "relieff",
    "lasso",
    "tree",
    "wrapper",
]


@pytest.mark.filterwarnings("ignore:Selector keeps only")
@parametrize_with_checks([iv.Selector(method) for method in FAMILIES])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_in_several_processes(planted):
    grid = {"selector__k": [1, 3], "selector__method": ["mrmr", "jmi"]}
    search = GridSearchCV(
        make_pipeline(iv.Selector(method="jmi"), LogisticRegression()), grid, n_jobs=2, cv=3
    ).fit(*planted)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert restored[0].get_support(indices=True).tolist() == [2, 5, 6]
    assert restored.score(*planted) > 0.95


def test_transform_keeps_container_types_and_order(planted):
    X, y = planted
    frame = pd.DataFrame(
        {"kind": pd.Categorical(X[:, 2] > 1), "noise": X[:, 0], "size": (X[:, 5] * 9).astype("i2")}
    )
    pd.testing.assert_frame_equal(
        iv.Selector(method="jmi", k=2).fit_transform(frame, y), frame[["kind", "size"]]
    )
    arrow = pa.table(frame.astype({"kind": str}))
    assert iv.Selector(method="jmi", k=2).fit_transform(arrow, y) == arrow.select(["kind", "size"])
    assert (
        iv.Selector(method="jmi", k=2)
        .fit_transform(pl.from_arrow(arrow), y)
        .equals(pl.from_arrow(arrow).drop("noise"))
    )
    sparse = iv.Selector(method="jmi", k=2).fit_transform(scipy.sparse.csr_array(X), y)
    np.testing.assert_array_equal(sparse.toarray(), X[:, [2, 5]])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output(planted, library):
    result = iv.Selector(method="jmi", k=2).set_output(transform=library).fit_transform(*planted)
    assert (type(result).__module__.partition(".")[0], list(result.columns)) == (library, ["x2", "x5"])


def test_reordered_integer_names_are_refused(planted):
    frame = pd.DataFrame(planted[0])
    with pytest.raises(ValueError, match="names"):
        iv.Selector(method="jmi", k=2).fit(frame, planted[1]).transform(frame.iloc[:, ::-1])


def test_frozen_bins_and_options_survive_clone(planted):
    X, y = planted
    bins = iv.fit_bins(X + 1)
    fitted = clone(iv.Selector("mifs", bins=bins, options={"beta": 1})).fit(X, y)
    assert fitted.selection_ == iv.select(X, y, method="mifs", bins=bins, beta=1)
    assert fitted.selection_.scores != iv.select(X, y, method="mifs", beta=1).scores


@pytest.mark.parametrize("name", ["selector__options__beta", "selector__beta"])
def test_grid_search_sets_a_methods_option(planted, name):
    pipeline = make_pipeline(iv.Selector("mifs", 3, debias=False), LogisticRegression())
    search = GridSearchCV(pipeline, {name: [0, 50]}, cv=2).fit(*planted)
    assert search.best_estimator_.get_params()["selector__options__beta"] == 0
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0


def test_all_columns(planted):
    assert iv.Selector(method="jmi", k="all").fit_transform(*planted).shape == (600, 8)
    with pytest.warns(UserWarning, match="greater than n_features=8"):
        assert iv.Selector(method="jmi", k=9).fit_transform(*planted).shape == (600, 8)


def test_fewer_columns_than_asked_are_explained(planted):
    X, y = planted
    with pytest.warns(UserWarning, match="only 2 column.*constant"):
        iv.Selector(method="jmi", k=3).fit(np.c_[X[:, :2], np.ones(600)], y)


def test_indexes_in_different_orders_are_mentioned(flows):
    X, y = flows
    with pytest.warns(UserWarning, match="index"):
        iv.Selector(method="jmi", k=1).fit(X.sort_values("rate"), y)


def test_mici_needs_no_label(planted):
    assert iv.Selector("mici", 3).fit_transform(planted[0]).shape == (600, 3)


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("library", ["arrow", "polars", "dask"])
def test_names_and_output_from_any_frame(flows, library, output):
    X, y = flows[0].astype({"service": str}), flows[1]
    if library == "dask":
        dd = pytest.importorskip("dask.dataframe")
        X, y = dd.from_pandas(X, 2), dd.from_pandas(y, 2)
    else:
        X = pa.table(X) if library == "arrow" else pl.from_pandas(X)
    selector = iv.Selector(method="jmi", k=2).set_output(transform=output).fit(X, y)
    assert selector.feature_names_in_.tolist() == list(flows[0])
    kept = selector.transform(X)
    assert type(kept).__module__.startswith(output)
    assert {name: list(kept[name]) for name in kept.columns} == flows[0][["size", "service"]].to_dict("list")


@pytest.mark.parametrize("requested", [False, True])
def test_routed_groups_reach_the_selector_only_on_request(planted, requested):
    with config_context(enable_metadata_routing=True):
        selector = (
            iv.Selector(method="jmi", k=2).set_fit_request(groups=True)
            if requested
            else iv.Selector(method="jmi", k=2)
        )
        done = cross_validate(
            make_pipeline(selector, LogisticRegression()),
            *planted,
            cv=GroupKFold(2),
            params={"groups": np.arange(600) % 20},
            return_estimator=True,
        )
    assert any("source" in note for note in done["estimator"][0][0].selection_.notes) == requested
