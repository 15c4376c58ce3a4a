import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import ironsieve as iv


@parametrize_with_checks([iv.Selector()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_in_several_processes(planted):
    grid = {"selector__k": [1, 3], "selector__method": ["mrmr", "jmi"]}
    search = GridSearchCV(make_pipeline(iv.Selector(), LogisticRegression()), grid, n_jobs=2, cv=3).fit(
        *planted
    )
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert restored[0].get_support(indices=True).tolist() == [2, 5, 6]
    assert restored.score(*planted) > 0.95


def test_transform_keeps_container_types_and_order(planted):
    X, y = planted
    frame = pd.DataFrame(
        {"kind": pd.Categorical(X[:, 2] > 1), "noise": X[:, 0], "size": (X[:, 5] * 9).astype("i2")}
    )
    pd.testing.assert_frame_equal(iv.Selector(k=2).fit_transform(frame, y), frame[["kind", "size"]])
    arrow = pa.table(frame.astype({"kind": str}))
    assert iv.Selector(k=2).fit_transform(arrow, y) == arrow.select(["kind", "size"])
    assert iv.Selector(k=2).fit_transform(pl.from_arrow(arrow), y).equals(pl.from_arrow(arrow).drop("noise"))
    sparse = iv.Selector(k=2).fit_transform(scipy.sparse.csr_array(X), y)
    np.testing.assert_array_equal(sparse.toarray(), X[:, [2, 5]])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output(planted, library):
    result = iv.Selector(k=2).set_output(transform=library).fit_transform(*planted)
    assert (type(result).__module__.partition(".")[0], list(result.columns)) == (library, ["x2", "x5"])


def test_reordered_integer_names_are_refused(planted):
    frame = pd.DataFrame(planted[0])
    with pytest.raises(ValueError, match="names"):
        iv.Selector(k=2).fit(frame, planted[1]).transform(frame.iloc[:, ::-1])


def test_frozen_bins_and_options_survive_clone(planted):
    X, y = planted
    bins = iv.fit_bins(X + 1)
    fitted = clone(iv.Selector("mifs", bins=bins, options={"beta": 1})).fit(X, y)
    assert fitted.selection_ == iv.select(X, y, method="mifs", bins=bins, beta=1)
    assert fitted.selection_.scores != iv.select(X, y, method="mifs", beta=1).scores
