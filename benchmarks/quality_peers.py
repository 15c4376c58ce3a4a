"""The selectors that users would otherwise choose, and the models that judge any selector's picks."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
from quality_sets import remembered, training_and_test
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

SIZES = (3, 5, 8, 12)


def boosted(rows, columns, threads=1, **options):
    """LightGBM's defaults, but for an L2 penalty, without which it diverges on rare classes."""
    model = lightgbm.LGBMRegressor if rows.regression else lightgbm.LGBMClassifier
    categorical = [place for place, column in enumerate(columns) if column in rows.categorical]
    model = model(reg_lambda=1, importance_type="gain", n_jobs=threads, verbose=-1, **options)
    return model.fit(rows.X[:, columns], rows.y, categorical_feature=categorical)


def forest(rows, **options):
    return (RandomForestRegressor if rows.regression else RandomForestClassifier)(random_state=0, **options)


def _best_first(scores):
    return np.argsort(-scores, kind="stable")


def _prefixes(order):
    return {k: [int(column) for column in order[:k]] for k in SIZES}


def _filled(X):
    return np.where(np.isnan(X), np.nan_to_num(np.nanmedian(X, axis=0)), X)


def gain(rows, threads=1):
    return _prefixes(_best_first(boosted(rows, np.arange(rows.X.shape[1]), threads).feature_importances_))


def elimination(rows, threads=1, sizes=SIZES):
    """Refit, and drop the fifth of the remaining columns that have the least gain."""
    columns, picks = np.arange(rows.X.shape[1]), {}
    for k in sorted(sizes, reverse=True):
        while len(columns) > k:
            order = _best_first(boosted(rows, columns, threads).feature_importances_)
            columns = np.sort(columns[order[: max(k, len(columns) * 4 // 5)]])
        picks[k] = columns.tolist()
    return picks


def mrmr_selection(rows):
    import mrmr

    select = mrmr.mrmr_regression if rows.regression else mrmr.mrmr_classif
    X = pd.DataFrame(_filled(rows.X), dtype=float)
    return _prefixes(select(X, pd.Series(rows.y), K=max(SIZES), n_jobs=1, show_progress=False))


def boruta(rows):
    """Boruta only ranks in tiers, so the mean importance orders each tier."""
    from boruta import BorutaPy

    model = forest(rows, max_depth=7, max_features="sqrt")
    fitted = BorutaPy(model, n_estimators=50, max_iter=20, random_state=0).fit(_filled(rows.X), rows.y)
    return _prefixes(np.lexsort((-np.nanmean(fitted.importance_history_, axis=0), fitted.ranking_)))


def mutual_info(rows):
    """Columns with at most ten values are declared discrete, as are categories."""
    X = _filled(rows.X)
    discrete = [j for j in range(X.shape[1]) if j in rows.categorical or len(np.unique(X[:, j])) <= 10]
    for j in discrete:
        X[:, j] = np.unique(X[:, j], return_inverse=True)[1]
    measure = mutual_info_regression if rows.regression else mutual_info_classif
    mask = np.isin(np.arange(X.shape[1]), discrete)
    return _prefixes(_best_first(measure(X, rows.y, discrete_features=mask, random_state=0)))


PEERS = {
    "LightGBM gain": gain,
    "Elimination": elimination,
    "mrmr-selection": mrmr_selection,
    "Boruta": boruta,
    "mutual_info": mutual_info,
}


@remembered
def peer_picks(peer, split):
    with warnings.catch_warnings(action="ignore"):
        return PEERS[peer](training_and_test(split)[0])


def _error(test, predicted):
    return np.sqrt(np.mean((predicted - test.y) ** 2)) if test.regression else np.mean(predicted != test.y)


@remembered
def forest_error(split, columns):
    training, test = training_and_test(split)
    model = forest(training, n_estimators=30, max_features="sqrt").fit(training.X[:, columns], training.y)
    return _error(test, model.predict(test.X[:, columns]))


@remembered
def boosted_error(split, columns):
    training, test = training_and_test(split)
    model = boosted(training, columns, n_estimators=40, learning_rate=0.2)
    return _error(test, model.predict(test.X[:, columns]))
