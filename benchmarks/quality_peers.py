"""The selectors that users would otherwise choose, and the models that judge any selector's picks."""

import warnings

import lightgbm
import numpy as np
from quality_sets import remembered, training_and_test
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFECV

SIZES = (3, 5, 8, 12)


def _lightgbm(rows, threads, **options):
    """LightGBM's defaults, but for an L2 penalty, without which it diverges on rare classes."""
    model = lightgbm.LGBMRegressor if rows.regression else lightgbm.LGBMClassifier
    return model(reg_lambda=1, importance_type="gain", n_jobs=threads, verbose=-1, **options)


def boosted(rows, columns, threads=1, **options):
    categorical = [place for place, column in enumerate(columns) if column in rows.categorical]
    return _lightgbm(rows, threads, **options).fit(
        rows.X[:, columns], rows.y, categorical_feature=categorical
    )


def forest(rows, **options):
    return (RandomForestRegressor if rows.regression else RandomForestClassifier)(random_state=0, **options)


def _best_first(scores):
    return np.argsort(-scores, kind="stable")


def elimination(rows, threads=1, sizes=SIZES):
    """Refit, and drop the fifth of the remaining columns that have the least gain."""
    columns, picks = np.arange(rows.X.shape[1]), {}
    for k in sorted(sizes, reverse=True):
        while len(columns) > k:
            order = _best_first(boosted(rows, columns, threads).feature_importances_)
            columns = np.sort(columns[order[: max(k, len(columns) * 4 // 5)]])
        picks[k] = columns.tolist()
    return picks


def rfecv(rows, threads=1):
    """scikit-learn's RFECV around 40 trees, with three folds, dropping a twelfth of the columns at each step."""
    model = _lightgbm(rows, threads, n_estimators=40)
    with warnings.catch_warnings(action="ignore"):
        return np.flatnonzero(RFECV(model, step=1 / 12, cv=3).fit(rows.X, rows.y).support_).tolist()


def cost_efficient(rows, costs, budget):
    """LightGBM's cost-efficient boosting, at the least penalty that bisection finds to keep the budget."""
    columns, low, high, best = np.arange(rows.X.shape[1]), -3.0, 6.0, []
    for _ in range(9):
        middle = (low + high) / 2
        penalties = (costs * 10**middle * (rows.y.var() if rows.regression else 1) / costs.mean()).tolist()
        model = boosted(rows, columns, n_estimators=40, cegb_penalty_feature_coupled=penalties)
        used = np.flatnonzero(model.feature_importances_).tolist()
        low, high, best = (low, middle, used) if costs[used].sum() <= budget else (middle, high, best)
    return best


@remembered
def peer_picks(peer, split, *arguments):
    return globals()[peer](training_and_test(split)[0], *arguments)


def _error(test, predicted):
    return np.sqrt(np.mean((predicted - test.y) ** 2)) if test.regression else np.mean(predicted != test.y)


@remembered
def forest_error(split, columns):
    training, test = training_and_test(split)
    model = forest(training, n_estimators=30, max_features="sqrt").fit(training.X[:, columns], training.y)
    return _error(test, model.predict(test.X[:, columns]))


@remembered
def boosted_error(split, columns, trees=100, rate=0.1):
    training, test = training_and_test(split)
    if not columns:
        return _error(test, training.y.mean() if training.regression else np.bincount(training.y).argmax())
    model = boosted(training, columns, n_estimators=trees, learning_rate=rate)
    return _error(test, model.predict(test.X[:, columns]))
