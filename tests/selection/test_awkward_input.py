"""Methods give the right picks on input that is awkward but ordinary."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import ironsieve as iv
from ironsieve.selection import method
from ironsieve.selection.methods import ranking
from ironsieve.table import floats


@pytest.fixture
def rows():
    """Columns 1 and 2 make the amount, and the class is whether that is high."""
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 5))
    X[:, 1] = (10 * X[:, 1]).round()
    X[:, 2] = random.integers(0, 3, 400)
    amount = X[:, 1] / 10 + X[:, 2] + 0.2 * random.normal(size=400)
    return X, (amount > 1).astype(int), amount


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1, 1e9)])
def test_validation_regresses_in_any_unit(rows, unit, offset):
    X, _, amount = rows
    study = iv.validate(X, amount * unit + offset, methods="jmi", k=2, classifier="tree", random_sets=0)
    assert study.trial("jmi", 2).scores.r2 > 0.9


def test_an_array_can_say_what_goes_together(rows):
    X, y, _ = rows
    assert iv.select(X, y, method="jmi", k=1, together=np.array([[1, 2], [3, 4]])).indices == [1, 2]


@pytest.mark.parametrize("name", ["tree", "wrapper"])
@pytest.mark.parametrize("zeros", [0, 3])
def test_trees_see_a_small_spread_about_a_large_value(rows, name, zeros):
    X, y, _ = rows
    X = X + 1.7e9
    X[:zeros] = 0
    assert sorted(iv.select(X, y, method=name, k=2, keep=[1, 2]).indices) == [1, 2]


@pytest.mark.parametrize(("unit", "label_unit", "label_offset"), [(1e-9, 1, 0), (1, 1e-9, 0), (1, 1, 1e9)])
def test_the_wrapper_regresses_in_any_unit(rows, unit, label_unit, label_offset):
    X, _, amount = rows
    picked = iv.select(X * unit, amount * label_unit + label_offset, method="wrapper", k=2)
    assert sorted(picked.indices) == [1, 2]
    assert picked.scores[-1] > 0.9


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("name", ["correlation", "lasso"])
def test_linear_methods_regress_in_any_unit(rows, name, unit):
    X, _, amount = rows
    scores = iv.select(X, amount, method=name, k=2).scores
    assert iv.select(X, amount * unit, method=name, k=2).scores == pytest.approx(scores)


@pytest.mark.parametrize("names", [("normal", "attack"), ("benign", "malware")])
def test_the_wrappers_recall_is_that_of_the_attacks(rows, names):
    X, _, amount = rows
    is_attack = amount > 2
    options = {"classifier": GaussianNB(), "scoring": "recall", "folds": KFold(3)}
    picked = iv.select(X[:, [1]], np.array(names)[is_attack * 1], method="wrapper", **options)
    recall = cross_val_predict(GaussianNB(), X[:, [1]], is_attack, cv=KFold(3))[is_attack].mean()
    assert picked.scores == pytest.approx([recall])


def test_the_wrapper_scores_a_class_that_a_fold_lacks_but_refuses_no_value(rows):
    picked = iv.select(rows[0], np.arange(400) < 2, method="wrapper", scoring="roc_auc", k=1)
    assert 0 < picked.scores[0] <= 1
    with pytest.raises(iv.InputError, match="is nan"):
        iv.select(*rows[:2], method="wrapper", scoring=lambda truth, guess: np.nan)


def test_unscaled_relief_does_not_depend_on_where_a_column_with_gaps_lies(rows):
    X, y, _ = rows
    X[::20, 0] = np.nan
    near, far = (iv.select(X + offset, y, method="relieff", k=5, scale="none") for offset in (0, 100))
    assert far.scores == pytest.approx(near.scores, abs=1e-3)


def test_relief_takes_any_seed(rows):
    assert sorted(iv.select(*rows[:2], method="relieff", k=2, seed=2**64).indices) == [1, 2]


@pytest.mark.parametrize("order", [["word", "flag", "other"], ["flag", "word", "other"]])
def test_a_flag_that_copies_two_names_is_set_aside_by_a_ranker(rows, order):
    X, y, _ = rows
    flag = X[:, 1] > 0
    frame = pd.DataFrame({"word": np.where(flag, "yes", "no"), "flag": flag * 1, "other": X[:, 2]})
    assert iv.select(frame[order], y, method="fisher", k="all").names in (
        [order[0], "other"],
        ["other", order[0]],
    )


def test_a_ranker_keeps_huge_integers_whose_bins_coincide(rows):
    X, y, _ = rows
    steps = X[:, 2].astype(np.int64)
    frame = pd.DataFrame({"even": steps, "uneven": steps**3 * 2**58 + 1})
    assert len(iv.select(frame, y, method="fisher", k=2)) == 2


@pytest.mark.parametrize("name", ["fisher", "correlation"])
def test_rankers_score_categories_without_a_column_for_each(rows, monkeypatch, name):
    X, _, amount = rows
    weights = np.arange(400) % 3 + 1
    indicators = X[:, [2]] == np.arange(3)
    best = iv.select(indicators, amount, method=name, k=1, sample_weight=weights).scores
    monkeypatch.setattr(floats, "MOST_DESIGN_BYTES", 0)
    picked = iv.select(X[:, [2]], amount, method=name, categorical=[0], sample_weight=weights)
    assert picked.scores == pytest.approx(best)


@pytest.mark.parametrize("name", ["mim", "fisher"])
def test_a_long_ranking_in_batches_is_the_plain_one(monkeypatch, name):
    X = np.random.default_rng(0).integers(0, 2, (12, 90))
    options = {"method": name, "k": "all", "include": [7, 3]}
    plain = iv.select(X, np.arange(12) % 2, **options)
    for module in (method, ranking):
        monkeypatch.setattr(module, "AT_ONCE", 4)
    batched = iv.select(X, np.arange(12) % 2, **options)
    assert (batched.indices, batched.scores, batched.leads) == (plain.indices, plain.scores, plain.leads)


@pytest.mark.parametrize("seed", range(4))
def test_fractional_weights_cut_where_whole_ones_in_the_same_ratio_do(seed):
    random = np.random.default_rng(seed)
    X, weights = random.integers(0, 12, (30, 400)), random.integers(1, 4, 30)
    whole = iv.fit_bins(X, bins=4, sample_weight=weights)
    for order in (np.arange(30), random.permutation(30)):
        assert iv.fit_bins(X[order], bins=4, sample_weight=weights[order] / 10).cuts == whole.cuts


def test_fisher_gives_a_tie_of_perfect_columns_to_the_first():
    random = np.random.default_rng(0)
    y = np.arange(30) % 3
    X = random.normal(size=(3, 8))[y]
    assert iv.select(X, y, method="fisher", k="all", keep=range(8)).indices == list(range(8))
