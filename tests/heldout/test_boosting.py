import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout import detector
from ironsieve.heldout.boosting.trees import Growth, grow
from ironsieve.heldout.detector import Detector
from ironsieve.heldout.folds import stratified_folds, units_of
from ironsieve.parallel.threads import Workers
from ironsieve.table.loading import as_data


def naive_slopes(margins, target, weights, classes):
    """Each output's residuals and curvatures."""
    if classes == 0:
        return weights[:, None] * (target[:, None] - margins), weights[:, None]
    if classes == 2:
        shares, truth = 1 / (1 + np.exp(-margins)), target[:, None]
    else:
        shares, truth = np.exp(margins) / np.exp(margins).sum(axis=1)[:, None], np.eye(classes)[target]
    return weights[:, None] * (truth - shares), weights[:, None] * shares * (1 - shares)


def naive_boost(codes, named, target, weights, classes, growth):
    known = np.arange(len(codes)) < len(weights)
    weights = np.append(weights, np.zeros((~known).sum()))
    margins = np.zeros((len(codes), classes if classes > 2 else 1))
    for _ in range(growth.trees):
        g, h = naive_slopes(margins, target, weights, classes)
        chance = (g**2).sum() / h.sum()
        for leaf in naive_leaves(codes, named, g, h.sum(axis=1), chance, growth.leaves):
            step = growth.rate * g[leaf].sum(axis=0) / (h[leaf].sum(axis=0) + 1)
            margins[leaf] += step.clip(-3, 3) if classes else step
    return margins


def naive_leaves(codes, named, g, h, chance, most):
    def worth(rows):
        return (g[rows].sum(axis=0) ** 2).sum() / (h[rows].sum() + 1)

    def sides(rows):
        for column, is_named in zip(codes.T, named, strict=True):
            if not is_named:
                yield from (column <= cut for cut in range(column.max()))
                continue
            sums = np.array([g[rows & (column == level)].sum(axis=0) for level in range(column.max() + 1)])
            sizes = np.bincount(column, h * rows)[:, None]
            spread = ((sums - sizes * sums.sum(axis=0) / (sizes.sum() + 1)) ** 2 / (sizes + 1)).sum(axis=0)
            output = spread.argmax()
            yield (sums[:, output] * sizes.sum() > sums[:, output].sum() * sizes[:, 0])[column]

    leaves = [np.ones(len(codes), bool)]
    while len(leaves) < most:
        options = [
            (worth(rows & left) + worth(rows & ~left) - worth(rows), place, left)
            for place, rows in enumerate(leaves)
            for left in sides(rows)
        ]
        gain, place, left = max(options, key=lambda option: option[0])
        if gain <= chance and len(leaves) > 1:
            break
        leaves[place : place + 1] = leaves[place] & left, leaves[place] & ~left
    return leaves


@pytest.mark.parametrize("classes", [0, 2, 3, 9])
@pytest.mark.parametrize("seed", range(3))
def test_trees_match_their_twin(classes, seed):
    random = np.random.default_rng(seed)
    levels, named = np.array([5, 2, 6, 4]), np.array([False, False, True, False])
    codes = random.integers(0, levels, (900, 4)).astype(np.uint8)
    signal = codes[:, 0] * codes[:, 1] + codes[:, 2] * 5 % 3 + random.normal(size=900)
    target = signal.astype(int) % classes if classes else signal
    weights, growth = random.random(700) + 0.5, Growth(3, 5, 0.5)
    expected = naive_boost(codes, named, target, weights, classes, growth)
    margins = np.zeros(expected.shape, np.float32)
    starts = np.append(0, levels.cumsum())
    grow(codes, starts, named, target.astype("f4"), weights.astype("f4"), classes == 0, margins, growth)
    assert margins == pytest.approx(expected, abs=2e-3)


def mixed(rows=1500):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    X["name"] = random.choice(list("pqrstuvw"), rows)
    y = np.where(X.name.isin(list("prw")), 2, X.a > 0.5)
    X.loc[(y == 1) & (X.c > 0), "a"] = np.nan
    return X, y


def test_the_detector_learns_numbers_names_and_missing_values():
    X, y = mixed()
    detector = Detector(as_data(X, y), range(4), Workers(1))
    assert np.mean(detector.out_of_fold([0, 3]) != y) < 0.02
    assert np.mean(detector.out_of_fold([1]) != y) > 0.5
    assert set(detector.out_of_fold([])) == {np.bincount(y).argmax()}


def test_predictions_do_not_depend_on_row_order_or_threads():
    X, y = mixed()
    order = np.random.default_rng(1).permutation(len(y))
    with Workers(3) as workers:
        shuffled = Detector(as_data(X.iloc[order], y[order]), range(4), workers).out_of_fold([1, 2, 3])
    assert (shuffled == Detector(as_data(X, y), range(4), Workers(1)).out_of_fold([1, 2, 3])[order]).all()


def test_rows_outside_the_training_rows_teach_nothing():
    X, y = mixed()
    training = np.arange(len(y)) < 1000
    first, second = (
        Detector(as_data(X, labels), range(4), Workers(1)).fit_predict(range(4), training)
        for labels in (y, np.where(training, y, 0))
    )
    assert (first == second).all()
    assert np.mean(first[~training] != y[~training]) < 0.03


def test_a_numeric_target_is_predicted_in_its_own_units_despite_an_outlier():
    X = np.random.default_rng(0).random((2000, 2))
    y = 1000 + 50 * X[:, 1]
    predicted = Detector(as_data(X, np.append(1e12, y[1:])), range(2), Workers(1)).out_of_fold([1])
    assert np.median(np.abs(predicted - y)) < 1


@pytest.mark.parametrize("grouped", [False, True])
def test_copies_and_groups_cannot_vouch_for_each_other(grouped):
    random = np.random.default_rng(0)
    X, y = random.random((150, 4)).repeat(8, axis=0), random.integers(0, 2, 150).repeat(8)
    X += grouped * 1e-6 * random.random(X.shape)
    data = as_data(X, y, {"groups": np.arange(150).repeat(8) if grouped else None})
    assert np.mean(Detector(data, range(4), Workers(1)).out_of_fold(range(4)) != y) > 0.35


def test_equal_rows_link_groups_unless_that_joins_most_rows():
    groups = Partition.of(np.arange(6).repeat(2), 6)
    hashes = np.array([0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], np.uint64)
    units = units_of(hashes, groups)
    folds = stratified_folds(units, Partition.whole(12), 5, seed=0)
    assert (len(set(folds[:4])), len(set(folds))) == (1, 5)
    assert units_of(hashes % 2, groups) is groups
    with pytest.raises(InputError, match="at least two"):
        units_of(hashes, Partition.whole(12))


def test_rows_that_repeat_only_for_want_of_combinations_are_dealt_one_by_one():
    X = np.random.default_rng(0).integers(0, 2, (400, 2))
    y = X[:, 0] ^ X[:, 1]
    assert (Detector(as_data(X, y), range(2), Workers(1)).out_of_fold([0, 1]) == y).all()


def test_a_detector_does_not_overfit_a_small_noisy_table():
    X, y = load_diabetes(return_X_y=True)
    predicted = Detector(as_data(X, y), range(10), Workers(1)).out_of_fold(range(10))
    assert ((predicted - y) ** 2).mean() < 0.65 * y.var()


def test_thinning_large_classes_keeps_the_rare_ones(monkeypatch):
    monkeypatch.setattr(detector, "_MOST_CLASS_ROWS", 300)
    y = np.append(np.zeros(4000, int), np.arange(1, 10).repeat(40))
    X = y[:, None] + np.random.default_rng(0).random((len(y), 2)) / 2
    predicted = Detector(as_data(X, y), range(2), Workers(1)).out_of_fold(range(2))
    assert (predicted == y)[y > 0].mean() > 0.8
    assert (predicted == y)[y == 0].mean() > 0.98
