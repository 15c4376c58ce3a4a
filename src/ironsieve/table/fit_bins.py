"""Fit bins once, to use on other tables."""

from typing import Any

from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.schema.names import Columns
from ironsieve.table.binning.bins import Bins
from ironsieve.table.binning.coding import code_features
from ironsieve.table.binning.cuts import common_classes
from ironsieve.table.binning.rules import BinsOption, rule_for
from ironsieve.table.checking import data_apart, data_of
from ironsieve.table.loading import as_table
from ironsieve.table.samples import cuts_over_chunks


def fit_bins(
    X: Any,
    y: Any = None,
    *,
    bins: BinsOption = "auto",
    categorical: Columns = (),
    sample_weight: Any = None,
    jobs: int | None = None,
) -> Bins:
    """Fit bins to X and freeze them. MDL needs y, and "auto" assumes two classes without it.

    Returns:
        `Bins`, to pass as `bins=` with any table that has these columns.

    >>> import ironsieve as iv
    >>> iv.fit_bins([[1], [2], [3], [4]], bins=2).cuts[0].values
    (3.0,)
    """
    if not rule_for(bins).is_fitted:
        raise InputError("fit_bins needs a rule: 'auto', a number of bins, 'mdl' or 'uniform'.")
    table = as_table(X, y, {"categorical": categorical})
    has_label = table.schema.label is not None
    with Workers(jobs) as workers:
        if table.in_chunks and has_label and sample_weight is None and rule_for(bins).runs_in_chunks:
            data = data_apart(table, "auto", workers)
        else:
            table.cells("Fitting these bins")
            data = data_of(table, {"sample_weight": sample_weight}, needs_label=False).dense()
        rule = rule_for(bins, data.total_weight, common_classes(data.class_sizes))
        if data.in_chunks:
            cuts = cuts_over_chunks(data, rule, ())
        else:
            label = data.label.partition if has_label else None
            cuts = tuple(code_features(data.features, rule, label, data.weights, (), workers).cuts.values())
    return Bins(rule.name, rule.most_bins, None if table.schema.names is None else tuple(table.names), cuts)
