import json

import naive
import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.selection import greedy


def assert_like_naive(picked, expected):
    picks, scores, leads = expected
    assert picked.indices == picks
    assert picked.scores == pytest.approx(scores, abs=1e-9)
    assert picked.leads == pytest.approx(leads, abs=2e-9)


@pytest.mark.parametrize("method", naive.GREEDY)
@pytest.mark.parametrize("seed", range(6))
def test_each_criterion_matches_its_formula(method, seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, [2, 3, 1, 5, 40, 2, 4], (50, 7))
    X[:, 5] = X[:, 0]
    y = (X[:, 0] + X[:, 1] + random.integers(0, 2, 50)) % (2 + seed % 3)
    weights = random.random(50) if seed % 2 else None
    include = (3, 2) if seed > 3 else ()
    picked = iv.select(X, y, method=method, k=7, bins=None, sample_weight=weights, include=include)
    assert_like_naive(picked, naive.select(X, y, method, 7, weights, include))


@pytest.mark.parametrize("method", ["mifs", "mifs-u", "mrmr", "nmifs", "jmim", "njmim", "if", "cmim", "icap"])
@pytest.mark.parametrize("seed", range(8))
def test_skipping_hopeless_candidates_changes_nothing(method, seed, monkeypatch):
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows := [12, 400][seed % 2])
    strength = random.random(500) ** [1, 30][seed // 2 % 2]
    X = np.where(random.random((rows, 500)) < strength / 2, y[:, None], random.integers(0, 3, (rows, 500)))
    monkeypatch.setattr(greedy, "_CHEAP_CELLS", 0)
    lazily = iv.select(X, y, method=method, k=30, bins=None)
    monkeypatch.setattr(greedy, "_favourites", lambda *_: None)
    eagerly = iv.select(X, y, method=method, k=30, bins=None)
    assert_like_naive(lazily, (eagerly.indices, eagerly.scores, eagerly.leads))


def test_columns_with_over_256_levels():
    random = np.random.default_rng(0)
    X = random.integers(0, [3, 400, 5, 70_000, 300, 60], (1500, 6))
    y = (X[:, 0] + X[:, 1]) % 3
    for method in ("jmi", "mrmr", "cmi"):
        assert_like_naive(iv.select(X, y, method=method, k=4, bins=None), naive.select(X, y, method, 4))


def test_beta_reaches_the_criterion(planted):
    assert iv.select(*planted, method="mifs", beta=0).scores == iv.select(*planted, method="mim").scores
    assert iv.select(*planted, method="mifs", beta=1).scores != iv.select(*planted, method="mifs").scores


def test_reference_selections(shared):
    for case in json.loads((shared / "reference/selections.json").read_text()):
        cells = pd.read_csv(shared / "data" / case["file"], header=0 if case["header"] else None).to_numpy()
        X, y = (cells[:, 1:], cells[:, 0]) if case["label"] == "first" else (cells[:, :-1], cells[:, -1])
        picked = iv.select(X, y, method=case["method"], k=len(case["order"]), bins=None)
        assert picked.indices == case["order"], case
        assert picked.scores == pytest.approx(case["scores"], abs=1e-9, rel=0)


def test_published_nsl_kdd_order(shared):
    table = iv.read(shared / "data/ids/KDDTrain+_20Percent.txt.gz", benign="normal")
    picked = iv.select(table, method="mim", bins="mdl", k=20, debias=False)
    published = [5, 3, 6, 4, 30, 29, 33, 34, 35, 38, 12, 39, 25, 23, 26, 37, 32, 36, 31, 24]
    assert [index + 1 for index in picked.indices] == published
    assert picked.scores[:3] == pytest.approx([0.796, 0.672, 0.632], abs=5e-4)
