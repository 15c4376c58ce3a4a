import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy import stats
from sklearn.feature_selection import f_classif

import ironsieve as iv
from ironsieve.selection.methods.independence import log_p_values


def relevant(X, y=None, **options):
    return iv.select(X, y, method="relevant", **options)


@pytest.mark.parametrize(
    ("levels", "classes", "ordered", "amounts", "strata"),
    [
        ([6] * 16, [48, 48], True, False, 1),
        ([1] * 12, [6, 6], True, False, 1),
        ([995, 5], [980, 20], True, False, 1),
        ([60] * 16, [950, 10], True, False, 1),
        ([5] * 4 + [960] + [5] * 4, [970, 30], True, False, 1),
        ([20] * 9, [100, 50, 20, 7, 3], True, False, 1),
        ([10] * 9, [10] * 9, True, True, 1),
        ([20] * 5, [10] * 10, False, True, 1),
        ([100] * 30, [2940, 60], False, False, 1),
        ([3] * 5, [8, 5, 2], True, False, 4),
    ],
)
def test_shuffled_tables_pass_no_more_often_than_the_level(levels, classes, ordered, amounts, strata):
    shuffles = stats.random_table(classes, levels).rvs((strata, 10_000), method="patefield", random_state=0)
    ordered_levels = np.full(10_000, ordered * len(levels))
    found = np.exp(log_p_values(shuffles.transpose(0, 2, 3, 1) * 1.0, ordered_levels, amounts))
    assert np.mean(found <= 0.05) < 0.06 and np.mean(found <= 0.002) < 0.0035


def test_a_large_table_of_categories_gets_pearsons_p_value():
    tables = np.random.default_rng(0).poisson(1e5 * (1 + 0.004 * np.eye(3, 5))[..., None], (3, 5, 30))
    expected = [stats.chi2_contingency(tables[..., column]).pvalue for column in range(30)]
    assert np.exp(log_p_values(tables[None] * 1.0, np.zeros(30, int))) == pytest.approx(expected, rel=0.05)


def test_plain_shifts_are_found_nearly_as_the_f_test_finds_them():
    ours = theirs = 0
    for seed in range(5):
        X, y = np.random.default_rng(seed).normal(size=(100, 2000)), np.arange(100) % 2
        X[:, :40] += 0.85 * y[:, None]
        ours += sum(index < 40 for index in relevant(X, y).indices)
        theirs += np.sum(stats.false_discovery_control(f_classif(X, y)[1])[:40] <= 0.1)
    assert ours >= 0.9 * theirs > 100


@pytest.mark.parametrize("amounts", [False, True])
def test_every_kind_of_column_is_found(amounts):
    random = np.random.default_rng(0)
    level = random.normal(size=1500)
    high, noise = level > 0, random.normal(size=(1500, 26))
    X = pd.DataFrame(noise[:, 6:]).add_prefix("noise")
    telling = {
        "shift": noise[:, 0] + 0.35 * high,
        "spread": noise[:, 1] * (1 + 0.5 * high),
        "skew": np.where(high, random.exponential(size=1500) - 1, noise[:, 2]),
        "gaps": np.where(random.random(1500) < 0.1 + 0.2 * high, np.nan, noise[:, 3]),
        "name": np.where(high & (noise[:, 4] > 1), "b", random.choice(list("abcdef"), 1500)),
        "flag": random.random(1500) < 0.3 + 0.2 * high,
    }
    picked = relevant(X.assign(**telling), level if amounts else high, fdr=0.01)
    assert set(picked.names) == set(telling) and picked.scores == sorted(picked.scores, reverse=True)


@pytest.mark.parametrize("kind", ["correlated", "sparse", "weighted"])
def test_the_false_discovery_rate_is_kept(kind):
    shares = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        y = random.random(300) < (0.1 if kind == "sparse" else 0.5)
        X = random.normal(size=(300, 20)).repeat(20, axis=1) + 0.7 * random.normal(size=(300, 400))
        X[:, :40] += 1.2 * y[:, None]
        X = scipy.sparse.csc_array(X * (X > 2.5)) if kind == "sparse" else X
        weights = 5 * random.random(300) if kind == "weighted" else None
        found = np.array(relevant(X, y, sample_weight=weights).indices)
        shares.append([np.sum(found >= 40) / max(1, len(found)), np.sum(found < 40) / 40])
    false, found = np.mean(shares, axis=0)
    assert false < 0.12 and found > 0.3


def test_sparse_and_streamed_rows_give_the_answer_of_dense_ones(tmp_path):
    random = np.random.default_rng(0)
    y = random.normal(size=4000)
    X = (random.normal(size=(4000, 30)) + np.outer(y, np.arange(30) < 4)).round(2)
    X[np.abs(X) < 2.9] = 0
    pd.DataFrame(X).add_prefix("c").assign(label=y).to_parquet(tmp_path / "t.parquet", row_group_size=900)
    dense = relevant(X, y)
    assert set(dense.indices) >= {0, 1, 2, 3}
    wide = scipy.sparse.hstack([scipy.sparse.csc_array(X), scipy.sparse.csc_array((4000, 300))])
    for other in (relevant(wide, y), relevant(iv.read(tmp_path / "t.parquet", stream=True))):
        assert (other.indices, other.scores) == (dense.indices, pytest.approx(dense.scores))


def test_noise_gives_nothing_and_k_is_an_upper_limit(planted):
    X, y = planted
    assert relevant(X, y, k=2).indices == [5, 2] and relevant(X, y, include=0).indices == [0, 5, 2, 6]
    assert relevant(X, y, k="auto").indices == [5, 2, 6]
    nothing = relevant(X[:, [0, 1, 3]], y)
    assert not nothing.indices and "no column beats chance" in nothing.notes[0]
    with pytest.raises(iv.InputError, match="fdr must be"):
        relevant(X, y, fdr=10)


def test_wide_noise_does_not_beat_chance():
    tables = (np.random.default_rng(seed).normal(size=(100, 3000)) for seed in range(10))
    assert not any(any(iv.select(X, np.arange(100) % 2, method="jmi").beats_chance) for X in tables)
