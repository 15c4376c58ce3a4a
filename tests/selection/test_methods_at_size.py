"""The shortcuts that methods take on large, wide or sparse tables."""

import naive
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.selection.methods import class_sums
from ironsieve.selection.subset_search import blocks, searches
from ironsieve.table import features

SEARCHES = [{"method": "search", "measure": each} for each in ("information", "dependence", "merit")]
OTHERS = "tree wrapper focus lvf lasso ridge elastic-net relieff mici".split()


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


@pytest.mark.parametrize("seed", range(4))
def test_dismissing_draws_early_changes_nothing(seed, monkeypatch):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 4, (400, 12)), random.integers(0, 3, 400)
    options = {"method": "lvf", "tolerance": 0.05 * (seed % 2), "draws": 60, "bins": None, "seed": seed}
    in_full = iv.select(X, y, **options)
    monkeypatch.setattr(blocks, "_PART_ROWS", 16)
    assert iv.select(X, y, **options).features == in_full.features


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


@pytest.mark.parametrize("method", ["fisher", "correlation"])
@pytest.mark.parametrize("first", [0.5, 1e9, 1e200, np.nan])
def test_sums_in_one_pass_match_the_standardised_copy(planted, method, first, monkeypatch):
    X, y = planted[0] + [1e9, 0, 0, 0, 0, 0, 0, 0], planted[1] + (np.arange(600) % 5 == 0)
    X[0, 1] = first
    options = {"method": method, "k": 8, "sample_weight": np.arange(600) % 3 + 1, "balance": True}
    monkeypatch.setattr(class_sums, "_PART_CELLS", 800)
    quick = [iv.select(each, y, **options).scores for each in (X, pd.DataFrame(X))]
    monkeypatch.setattr(class_sums, "_in_one_pass", lambda _: None)
    assert quick == [pytest.approx(iv.select(X, y, **options).scores, rel=1e-6)] * 2
