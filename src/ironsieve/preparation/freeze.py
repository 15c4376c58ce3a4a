"""Fit bins once, to use on other tables."""

from typing import Any

import numpy as np

from ironsieve.counting.weights import checked_weights
from ironsieve.counting.workers import Workers
from ironsieve.errors import InputError
from ironsieve.preparation.binning import BinsOption, Rule, code_features
from ironsieve.preparation.data import as_data
from ironsieve.preparation.scheme import Bins
from ironsieve.tables.features import as_features
from ironsieve.tables.names import Columns
from ironsieve.tables.table import Table


def fit_bins(
    X: Any,
    y: Any = None,
    *,
    bins: BinsOption = "auto",
    categorical: Columns = (),
    sample_weight: Any = None,
    jobs: int | None = None,
) -> Bins:
    """Fit bins to X and freeze them. MDL needs y, and "auto" assumes two classes without it."""
    if bins is None or isinstance(bins, Bins):
        raise InputError("fit_bins needs a rule: 'auto', a number of bins, 'mdl' or 'uniform'.")
    label = None
    if y is None and not isinstance(X, Table):
        features = as_features(X)
        weights = checked_weights(sample_weight, features.rows)
        if weights is not None:
            features, weights = features.take(np.flatnonzero(weights)), weights[weights > 0]
    else:
        data = as_data(X, y, sample_weight)
        features, label, weights = data.features, data.label.partition, data.weights
    rule = Rule.of(bins, features.rows if weights is None else weights.sum(), label.levels if label else 2)
    with Workers(jobs) as workers:
        coded = code_features(features, rule, label, weights, frozenset(features.find(categorical)), workers)
    names = None if features.given_names is None else tuple(features.names)
    return Bins(rule.name, rule.most_bins, names, tuple(map(coded.cuts, range(features.width))))
