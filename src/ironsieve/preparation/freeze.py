"""Fit bins once, to use on other tables."""

from typing import Any

import numpy as np

from ironsieve.binning.bins import Bins
from ironsieve.binning.rules import BinsOption, rule_for
from ironsieve.counting.weights import checked_weights
from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.binning import code_features
from ironsieve.preparation.data import as_data
from ironsieve.schema.names import Columns
from ironsieve.tables.features import as_features, in_memory
from ironsieve.tables.parts import is_in_parts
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
    if is_in_parts(X):
        if sample_weight is None and bins != "mdl":
            return _fit_in_parts(X, y, bins, categorical, jobs)
        X = in_memory(X, "Fitting MDL bins" if sample_weight is None else "Weighing rows")
    if y is None and not isinstance(X, Table):
        features = as_features(X)
        weights = checked_weights(sample_weight, features.rows)
        if weights is not None:
            features, weights = features.take(np.flatnonzero(weights)), weights[weights > 0]
    else:
        data = as_data(X, y, sample_weight)
        features, label, weights = data.features, data.label.partition, data.weights
    rule = rule_for(bins, features.rows if weights is None else weights.sum(), label.levels if label else 2)
    with Workers(jobs) as workers:
        coded = code_features(features, rule, label, weights, frozenset(features.find(categorical)), workers)
    names = None if features.given_names is None else tuple(features.names)
    return Bins(rule.name, rule.most_bins, names, tuple(map(coded.cuts, range(features.width))))


def _fit_in_parts(X: Any, y: Any, bins: BinsOption, categorical: Columns, jobs: int | None) -> Bins:
    from ironsieve.preparation.split import as_split_data

    if y is None and not isinstance(X, Table):
        raise InputError("To fit bins to a Dask table, pass y too.")
    data = as_split_data(X, y, "auto", Workers(jobs))
    rule, names = rule_for(bins, data.rows, len(data.class_rows)), data.features.given_names
    agreed = data.agreed(rule, tuple(data.features.find(categorical)))
    return Bins(
        rule.name, rule.most_bins, tuple(names) if names else None, tuple(each.cuts for each in agreed)
    )
