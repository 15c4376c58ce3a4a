import copy
import dataclasses

import naive
import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.parallel.threads import Workers
from ironsieve.table.binning.coding import code_features
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.loading import as_table


def coded(X, bins, weights=None):
    with Workers(2) as workers:
        return code_features(
            as_table(X, None, {}).features.dense(), rule_for(bins, len(X), 2), None, weights, (), workers
        ).codes.narrow


def awkward_columns(random, rows):
    normal = random.standard_normal(rows)
    few = random.integers(0, random.integers(2, 25), rows)
    return np.column_stack(
        [
            normal,
            normal.round(1),
            few,
            few**4 // 50,
            np.where(random.random(rows) < 0.95, 7, normal),
            np.where(random.random(rows) < 0.6, few % 3, normal),
            np.where(
                random.random(rows) < 0.3, random.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], rows), normal
            ),
            np.where(random.random(rows) < 0.5, normal * 1e-300, normal * 1e300),
            1e9 + normal * 1e-4,
            np.full(rows, np.nan),
            np.ones(rows),
            random.permutation(rows),
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_quantiles_match_the_naive_twin(seed):
    random = np.random.default_rng(seed)
    X, bins = awkward_columns(random, random.integers(1, 200)), int(random.integers(2, 14))
    expected = [naive.quantile_bins(column, bins) for column in X.T.tolist()]
    for variant in (X, np.asfortranarray(X)):
        assert coded(variant, bins).T.tolist() == expected
    assert coded(X, bins, np.full(len(X), 3.0)).T.tolist() == expected


@pytest.mark.parametrize("seed", range(40))
def test_long_columns_are_cut_as_a_full_sort_cuts_them(seed):
    random = np.random.default_rng(seed)
    X, bins = awkward_columns(random, int(200 * 1.15**seed)), int(random.choice([2, 3, 9, 10, 100, 255]))
    X = np.sort(X, axis=0) if seed % 5 == 0 else X
    X = X[:, :7].astype(np.float32) if seed % 2 else X
    np.testing.assert_array_equal(coded(X, bins), coded(X, bins, np.ones(len(X))))


@pytest.mark.parametrize("seed", range(40))
def test_columns_with_few_ties_are_cut_as_a_full_sort_cuts_them(seed, monkeypatch):
    monkeypatch.setattr("ironsieve.table.binning.numbers._FEWEST_CELLS", 1)
    random = np.random.default_rng(seed)
    bins = int(random.choice([2, 3, 4, 9, 10, 100, 254, 255]))
    rows = int(random.integers(500, 3000)) // bins * bins + bins + seed % 3  # Often with ranks on a boundary.
    normal, heavy = random.standard_normal((2, rows))
    columns = [
        *random.integers(0, [[rows // 8], [rows // 2], [rows]], (3, rows)),
        *(np.where(heavy > 1.2, value, normal) for value in (np.nan, np.inf, -9, 0.1)),
        *(np.where(np.arange(rows) >= rows - rows // bins - more, 9, normal) for more in (0, 1)),
        np.exp(5 * normal),
        normal,
    ]
    X = np.asarray(np.column_stack(columns), ["f8", "f4", ">f8"][seed % 3], order="CF"[seed % 2])
    X = pd.DataFrame(X.astype(float)).astype({0: int}) if seed % 7 == 0 else X
    np.testing.assert_array_equal(coded(X, bins), coded(X, bins, np.ones(rows)))
    assert iv.fit_bins(X, bins=bins).cuts == iv.fit_bins(X, bins=bins, sample_weight=np.full(rows, 2)).cuts


def test_mirroring_a_column_mirrors_its_bins():
    X = awkward_columns(np.random.default_rng(0), 90)[:, :6]
    for bins in (3, 5, 9):
        codes = coded(X, bins).astype(int)
        np.testing.assert_array_equal(coded(-X, bins), codes.max(axis=0) - codes)


def test_a_heavy_value_leaves_the_other_bins_to_the_rest():
    column = np.concatenate([np.arange(80.0), np.full(1520, 99)])
    assert np.bincount(coded(column[:, None], 9)[:, 0]).tolist() == [10] * 8 + [1520]


@pytest.mark.parametrize("seed", range(15))
def test_mdl_matches_the_naive_twin(seed):
    random = np.random.default_rng(seed)
    values = random.integers(0, 40, 150)
    y = np.where(random.random(150) < 0.85, values // 9 % 3, random.integers(0, 3, 150))
    cuts = iv.fit_bins(values[:, None], y, bins="mdl").cuts[0].values
    assert cuts
    assert list(cuts) == naive.mdl_cuts(values.tolist(), y.tolist())


def test_uniform_bins_span_the_finite_values():
    column = np.array([[-np.inf, 0, 2.9, 3, 6.1, 9, np.inf, np.nan]]).T
    assert coded(column, "uniform")[:, 0].tolist() == [0, 0, 0, 1, 2, 2, 2, 3]


def test_integers_too_large_for_floats_stay_distinct():
    y = np.arange(200) % 2
    for dtype in (np.int64, np.uint64):
        X = (2**62 + y).astype(dtype)[:, None]
        for bins in ("auto", None, "mdl", iv.fit_bins(X)):
            assert iv.select(X, y, method="jmi", bins=bins, debias=False).relevance == [1]


def test_frozen_bins_keep_their_edges_and_categories():
    frame = pd.DataFrame({"size": np.arange(30.0), "kind": ["a", "b", "c"] * 10})
    bins = iv.fit_bins(frame, bins=3)
    later = pd.DataFrame({"kind": ["c", "new", "newer", None], "size": [9.9, 10, 1e9, np.nan]})
    assert coded(later, bins).T.tolist() == [[2, 3, 3, 4], [0, 1, 2, 3]]
    assert bins == copy.deepcopy(bins) == iv.fit_bins(frame, bins=3) != iv.fit_bins(frame, bins=4)
    with pytest.raises(dataclasses.FrozenInstanceError):
        bins.count = 4
    with pytest.raises(iv.InputError, match="no column 'other'"):
        coded(later.rename(columns={"kind": "other"}), bins)
    with pytest.raises(iv.InputError, match="'size' are for numbers"):
        coded(later.assign(size="x"), bins)


@pytest.mark.parametrize("bins", ["auto", 20, "mdl", "uniform"])
def test_frozen_bins_select_as_fitted_ones_do(planted, bins):
    X, y = planted
    assert (
        iv.select(X, y, method="jmi", bins=iv.fit_bins(X, y, bins=bins)).features
        == iv.select(X, y, method="jmi", bins=bins).features
    )


def test_no_added_rows_can_merge_two_heavy_values():
    for below in range(30):
        for above in range(30):
            column = np.concatenate(
                [-np.arange(1.0, below + 1), [0] * 50, [1] * 50, np.arange(2.0, above + 2)]
            )
            codes = coded(column[:, None], 9)[:, 0]
            assert codes[below] != codes[below + 50]
