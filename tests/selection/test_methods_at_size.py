"""The shortcuts that methods take on large, wide or sparse tables."""

import naive
import numpy as np
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.selection.subset_search import searches
from ironsieve.table import features

SEARCHES = [{"method": "search", "measure": each} for each in ("information", "dependence", "merit")]
OTHERS = "wrapper focus lvf lasso ridge elastic-net relieff mici fisher correlation".split()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options", [*SEARCHES, *({"method": each} for each in OTHERS), {"method": "mici", "candidates": 9}]
)
def test_sparse_selects_as_dense_does(options, seed, monkeypatch):
    random = np.random.default_rng(seed)
    y = random.integers(0, 2 + seed, 120)
    X = (random.standard_normal((120, 14)) + y[:, None] * random.random(14)) * (
        random.random((120, 14)) < 0.2
    )
    X = X if seed == 1 else np.abs(X)
    X[:, 0] = 5 + random.random(120)
    X[:2, 1] = [np.nan, np.inf] if seed == 2 else 0
    weights = [None, random.integers(1, 4, 120), random.random(120) + 0.1][seed]
    options = {**options, "k": 4, "sample_weight": weights}
    dense = iv.select(X, y, **options)
    monkeypatch.setattr(features, "_SPARSE_SHARE", 2)
    matrix = scipy.sparse.csc_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    sparse = iv.select(matrix, y, **options)
    assert (sparse.indices, sparse.scores) == (dense.indices, pytest.approx(dense.scores, abs=1e-6))


def test_focus_says_when_its_subset_is_not_proved_smallest(monkeypatch):
    random = np.random.default_rng(0)
    X, y = random.integers(0, 3, (60, 14)), random.integers(0, 2, 60)
    proved = iv.select(X, y, method="focus", bins=None)
    monkeypatch.setattr(searches, "_SECONDS_TO_PROVE", 0)
    hurried = iv.select(X, y, method="focus", bins=None)
    subset = set(hurried.indices)
    assert naive.measure("consistency", X, y, subset) == 1
    assert all(naive.measure("consistency", X, y, subset - {column}) < 1 for column in subset)
    assert "not proved" not in " ".join(proved.notes)
    assert "not proved" in " ".join(iv.select(X, y, method="focus", bins=None, k=1).notes)
    exact = iv.select(X, y, method="search", search="exhaustive", measure="consistency", bins=None)
    assert len(exact) == len(proved) <= len(hurried)


@pytest.mark.parametrize("method", ["wrapper", "cmi-cluster", "mici"])
def test_candidates_are_screened_and_a_note_says_so(planted, method):
    X, y = planted
    variances = (X / np.ptp(X, axis=0)).var(axis=0)
    best = (
        np.argsort(-variances)[:4].tolist()
        if method == "mici"
        else iv.select(X, y, method="mim", k=4).indices
    )
    screened = iv.select(X, y, method=method, k=2, candidates=4)
    by_hand = iv.select(X, y, method=method, k=2, drop=sorted(set(range(8)) - set(best)))
    assert screened.indices == by_hand.indices
    assert "only the 4 with the highest" in " ".join(screened.notes)
    assert "only the" not in " ".join(by_hand.notes)
    outsider = min(set(range(8)) - set(best))
    assert iv.select(X, y, method=method, k=2, candidates=4, include=outsider).indices[0] == outsider
    with pytest.raises(iv.InputError, match="candidates"):
        iv.select(X, y, method=method, k=2, candidates=0)


def test_a_tree_on_sparse_columns_gains_what_it_does_on_dense_ones(monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 6)) * (random.random((2000, 6)) < 0.3)
    y = X[:, :3].sum(axis=1) + 0.3 * random.normal(size=2000) > 0
    dense = iv.select(X, y, method="tree", depth=3)
    monkeypatch.setattr(features, "_SPARSE_SHARE", 2)
    sparse = iv.select(scipy.sparse.csc_array(X), y, method="tree", depth=3)
    assert (sparse.indices, sparse.scores) == (dense.indices, pytest.approx(dense.scores))


@pytest.mark.parametrize("method", ["fisher", "correlation"])
@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e200)])
def test_scores_do_not_depend_on_a_columns_offset_or_unit(planted, method, offset, unit):
    X, y = planted
    moved = iv.select(X * unit + offset, y, method=method, k=8)
    assert moved.scores == pytest.approx(iv.select(X, y, method=method, k=8).scores, rel=1e-3)
