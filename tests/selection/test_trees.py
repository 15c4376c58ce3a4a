import naive
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import ironsieve as iv
from ironsieve.selection.methods.trees.forest import Forest, bootstraps
from ironsieve.selection.methods.trees.growing import LEAF, Grower
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns


def impurity(y, weights, by_entropy):
    if by_entropy:
        return weights.sum() * naive.entropy(y, weights=weights)
    return weights.sum() - (np.bincount(y, weights) ** 2).sum() / weights.sum()


@pytest.mark.parametrize("seed", range(12))
def test_every_node_takes_a_best_split_and_every_leaf_votes_for_its_rows(seed):
    random, by_entropy = np.random.default_rng(seed), seed % 2
    X = (random.standard_normal((50, 4)) * [1, 3, 100, 1]).round().astype(np.float32)
    X[:, 2], X[:, 3] = X[:, 2] * (seed % 3 > 0), X[:, 3].clip(0)
    y = random.integers(0, [2, 3, 30][seed // 4], 50)
    weights = random.integers(1, 4, 50) if seed % 4 < 2 else random.random(50) + 0.01
    repeats = random.integers(seed % 3 == 0, 3, 50)
    grower = Grower(SortedColumns.of(X), y, weights.astype(float), by_entropy)
    tree, weights = grower.grow(seed, repeats=repeats), weights * repeats
    votes, gains = Forest([tree], grower.classes).probabilities(X), np.zeros(4)

    def gain(rows, column, threshold):
        above = X[rows, column] > threshold
        whole, *parts = (impurity(y[r], weights[r], by_entropy) for r in (rows, rows[above], rows[~above]))
        return whole - sum(parts)

    def visit(node, rows):
        splits = [(column, value) for column in range(4) for value in np.unique(X[rows, column])[:-1]]
        column, threshold = tree.columns[node], tree.thresholds[node]
        assert (column == LEAF) == (len(set(y[rows])) == 1 or not splits)
        if column == LEAF:
            shares = np.bincount(y[rows], weights[rows], grower.classes) / weights[rows].sum()
            assert votes[rows] == pytest.approx(np.tile(shares, (len(rows), 1)), abs=1e-5)
            return
        own, above = gain(rows, column, threshold), X[rows, column] > threshold
        assert own == pytest.approx(max(gain(rows, *split) for split in splits), abs=1e-5)
        assert threshold == (X[rows[above], column].min() + X[rows[~above], column].max()) / 2
        gains[column] += own
        visit(tree.links[node, 0], rows[above])
        visit(tree.links[node, 0] + 1, rows[~above])

    visit(0, np.flatnonzero(repeats))
    assert tree.gains / tree.gains.sum() == pytest.approx(gains / gains.sum(), abs=1e-5)


def test_tree_gives_scikit_learns_importances_where_no_splits_tie():
    random = np.random.default_rng(0)
    X = random.standard_normal((3000, 6))
    y = (X[:, :4].sum(axis=1) + random.standard_normal(3000)).round().clip(-1, 1)
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=4).fit(X, y).feature_importances_
    picked = iv.select(X, y, method="tree", depth=4, task="classification")
    assert picked.scores == pytest.approx(theirs[picked.indices])
    assert sum(picked.scores) == pytest.approx(1)


def test_wrapper_scores_as_scikit_learns_tree_does(planted):
    X, y = (planted[0] * 100).round(), planted[1]
    theirs = cross_val_score(DecisionTreeClassifier(criterion="entropy"), X[:, [5]], y, cv=KFold(3))
    picked = iv.select(X, y, method="wrapper", folds=KFold(3), k=1)
    assert (picked.indices, picked.scores) == ([5], pytest.approx([theirs.mean()]))


@pytest.mark.parametrize("seed", range(8))
def test_skipping_blocks_finds_the_cut_that_trying_every_threshold_does(seed):
    random = np.random.default_rng(seed)
    x = random.standard_normal(700).round(1 + seed % 3).astype(np.float32)
    y = (random.random(700) < [0.5, 0.05][seed % 2] + 0.1 * (seed > 3) * (x > 1)).astype(int)
    weights = random.integers(1, [2, 50][seed // 2 % 2], 700).astype(float)
    tree = Grower(SortedColumns.of(x[:, None]), y, weights, by_entropy=False).grow(seed, depth=1)

    def left_after(threshold):
        return sum(impurity(y[side], weights[side], False) for side in (x > threshold, x <= threshold))

    assert left_after(tree.thresholds[0]) == pytest.approx(min(map(left_after, np.unique(x)[:-1])), abs=1e-4)


@pytest.mark.parametrize("share", [0.03, 0.5])
def test_merging_equal_rows_and_listing_only_set_cells_leave_the_forest_as_it_is(share, monkeypatch):
    random = np.random.default_rng(0)
    X = (random.integers(1, 3, (600, 4)) * (random.random((600, 4)) < share) - 1).astype(np.float32)
    y = (X[:, 0] + random.integers(0, 2, 600) + 1).astype(int)
    quick = Forest.at_random(X, y, None, 3).probabilities(X)
    monkeypatch.setattr("ironsieve.selection.methods.trees.sorted_columns._SPARSE_SHARE", 0)
    grower = Grower(SortedColumns.of(X), y, None, by_entropy=False)
    trees = [grower.grow(seed, repeats=repeats, tried=2) for seed, repeats in bootstraps(600, 3)]
    assert (quick == Forest(trees, grower.classes).probabilities(X)).all()


def test_the_forest_is_as_accurate_as_scikit_learns():
    X, y = load_digits(return_X_y=True)
    X = X.astype(np.float32)
    theirs = RandomForestClassifier(50, random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    votes = Forest.at_random(X[::2], y[::2], None, 0).probabilities(X[1::2])
    assert np.mean(votes.argmax(axis=1) == y[1::2]) == pytest.approx(theirs, abs=0.015)
    assert votes.sum(axis=1) == pytest.approx(1, abs=1e-5)
