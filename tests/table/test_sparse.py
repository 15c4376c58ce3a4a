import naive
import numpy as np
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.table import features


@pytest.mark.parametrize("seed", range(21))
def test_sparse_selects_as_dense_does(seed, monkeypatch):
    monkeypatch.setattr(features, "_SPARSE_SHARE", 2)
    random = np.random.default_rng(seed)
    rows, width = random.choice([30, 300]), random.choice([12, 260])
    y = random.integers(0, 3, rows)
    X = (random.standard_normal((rows, width)) + y[:, None] * random.random(width)).round(random.integers(2))
    X *= random.random((rows, width)) < random.choice([0, 0.02, 0.3, 1], width)
    X[:, 1], X[:, 2], X[:, 3], X[:, 4] = -X[:, 0], X[:, 5] == 0, X[:, 5] != 0, random.permutation(rows)
    X[:4, 6], X[:, 7] = [np.nan, np.nan, np.inf, -np.inf], np.nan
    options = {
        "method": naive.GREEDY[seed % 14],
        "bins": ["auto", None, 4][seed % 3],
        "sample_weight": random.integers(0, 3, rows) if seed % 4 == 0 else None,
        "balance": seed % 5 == 0,
        "cumulative": True,
    }
    kind = [scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array][seed // 3 % 3]
    sparse, dense = iv.select(kind(X), y, **options), iv.select(X, y, **options)
    assert (sparse.indices, sparse.set_aside) == (dense.indices, dense.set_aside)
    assert sparse.scores + sparse.cumulative == pytest.approx(dense.scores + dense.cumulative, abs=1e-9)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "method", ["fisher", "correlation", "fcbf", "cfs", "cmi-cluster", "miq", "gain-ratio"]
)
def test_the_other_methods_that_stay_sparse(method, task, monkeypatch):
    random = np.random.default_rng(len(method))
    y = random.integers(0, 4, 300)
    X = (random.standard_normal((300, 40)) + y[:, None] * random.random(40)) * (
        random.random((300, 40)) < 0.2
    )
    X[:, 0], X[:, 1] = 1e6 + y + random.random(300), X[:, 1] * 1e300
    options = {"method": method, "task": task, "sample_weight": random.integers(1, 4, 300)}
    monkeypatch.setattr(features, "MOST_DENSE_BYTES", 0)
    sparse, dense = iv.select(scipy.sparse.csr_array(X), y, **options), iv.select(X, y, **options)
    assert sparse.indices == dense.indices and sparse.scores == pytest.approx(dense.scores, rel=1e-6)


def test_a_matrix_too_large_to_be_dense_selects_and_is_left_unchanged():
    random = np.random.default_rng(0)
    y = np.arange(50_000) % 2
    rows = np.append(random.integers(0, 50_000, 60_000), np.tile(np.arange(0, 2000, 2), 2))
    X = scipy.sparse.coo_array(
        (np.ones(62_000), (rows, np.append(random.integers(0, 80_000, 60_000), [777] * 2000)))
    )
    assert iv.Selector(method="jmi", k=2).fit(X, y).selection_.indices[0] == 777
    assert X.nnz == 62_000
    for verb, options in (
        (iv.select, {"bins": "mdl"}),
        (iv.select, {"method": "relieff"}),
        (iv.validate, {}),
    ):
        with pytest.raises(iv.InputError, match="stays sparse only"):
            verb(X, y, **options)


@pytest.mark.parametrize("method", ["fisher", "ridge", "tree"])
def test_methods_that_read_values_keep_sparse_columns_whose_bins_coincide(method, monkeypatch):
    monkeypatch.setattr(features, "_SPARSE_SHARE", 2)
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 400)
    counts = (random.random(400) < 0.2) * (1 + 2 * y + random.integers(0, 2, 400))
    flag = random.random(400) < 0.1
    X = np.column_stack([counts, counts**4, 3 * counts, flag, 2 * flag, np.zeros(400)])
    dense, sparse = (iv.select(each, y, method=method, k=1) for each in (X, scipy.sparse.csr_array(X)))
    assert [column.name for column in sparse.set_aside] == ["x2", "x4", "x5"]
    assert tuple(sparse.set_aside) == tuple(dense.set_aside)
