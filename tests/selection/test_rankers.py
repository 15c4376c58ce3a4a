import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

import ironsieve as iv

RANKERS = ["relief", "relieff", "fisher", "lasso", "ridge", "elastic-net"]


def by_column(picked):
    scores = np.zeros(picked.columns)
    scores[picked.indices] = picked.scores
    return scores


@pytest.mark.parametrize("seed", range(8))
def test_relieff_matches_the_naive_twin(seed):
    random = np.random.default_rng(seed)
    rows, width, neighbours = [40, 1100][seed % 4 == 3], 5 + seed, [1, 3, 10, 25][seed // 2]
    y = random.integers(0, 2 + seed % 3, rows)
    X = random.random((rows, width)) + 0.3 * np.outer(y, random.random(width))
    X[:, 1] = random.integers(0, 3, rows)
    X, y = np.vstack([X, X[:9]]), np.append(y, y[:9])
    picked = iv.select(X, y, method="relieff", neighbours=neighbours, k=width, categorical=1)
    np.testing.assert_allclose(by_column(picked), naive.relieff(X, y, neighbours, [1]), atol=1e-6)


def test_probes_are_chosen_by_content_and_seed(planted):
    X, y = planted
    scores = iv.select(X, y, method="relief", probes=50).scores
    assert iv.select(X[::-1], y[::-1], method="relief", probes=50).scores == scores
    assert iv.select(X, y, method="relief", probes=50, seed=1).scores != scores


def test_fisher_is_the_f_statistic_without_its_degrees_of_freedom(planted):
    X, y = planted[0], planted[1] + (np.arange(600) % 5 == 0)
    np.testing.assert_allclose(by_column(iv.select(X, y, method="fisher")), f_classif(X, y)[0] * 2 / 597)


@pytest.mark.parametrize("shape", [(600, 8), (30, 1200)])
@pytest.mark.parametrize(("method", "l1_ratio"), [("lasso", 1), ("elastic-net", 0.5), ("ridge", 0)])
def test_weights_match_scikit_learn(shape, method, l1_ratio):
    X = np.random.default_rng(0).standard_normal(shape)
    y = X[:, 0] + X[:, 3] > 0
    model = ElasticNet(0.1, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**5) if l1_ratio else Ridge(0.1 * len(y))
    picked = iv.select(X, y, method=method, alpha=0.1, k=1.0, bins=20)
    np.testing.assert_allclose(by_column(picked), np.abs(model.fit(scale(X), 2.0 * y - 1).coef_), atol=1e-5)


def test_lasso_says_why_it_stops_short(planted):
    assert "lasso found no use for more" in iv.select(*planted, method="lasso", alpha=0.3, k=7).notes[0]


@pytest.mark.parametrize("method", RANKERS)
def test_untidy_columns_weights_and_forced_picks(planted, method):
    X, y = planted
    frame = pd.DataFrame(X).add_prefix("c").assign(c5=np.where(y, "high", "low"), c0=X[:, 0] * 1e307, same=1)
    frame.loc[:20, "c2"], frame.loc[30, "c3"] = np.nan, np.inf
    assert iv.select(frame, y, method=method, k=3, include="c1").names[0] == "c1"
    assert "c5" in iv.select(frame, y, method=method, k=2).names
    repeats = np.random.default_rng(0).integers(0, 3, 600)
    weighted = iv.select(frame, y, method=method, k=3, sample_weight=repeats)
    repeated = iv.select(frame.loc[frame.index.repeat(repeats)], y.repeat(repeats), method=method, k=3)
    assert weighted.scores == pytest.approx(repeated.scores, rel=1e-9, abs=1e-6)
    assert iv.select(X, X[:, 3] + 0.2 * X[:, 0], method=method, k=1).indices == [3]


def test_tree_gives_scikit_learns_importances():
    random = np.random.default_rng(0)
    X = random.standard_normal((3000, 6))
    y = (X[:, :4].sum(axis=1) + random.standard_normal(3000)).round().clip(-1, 1)
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=4).fit(X, y).feature_importances_
    picked = iv.select(X, y, method="tree", depth=4, task="classification")
    assert picked.scores == pytest.approx(theirs[picked.indices]) and sum(picked.scores) == pytest.approx(1)
