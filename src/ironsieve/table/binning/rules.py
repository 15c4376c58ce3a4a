"""The binning rules. Each declares where it runs, and by default it declares nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.table.binning.bins import Bins, Cuts, fits_bytes_and_floats
from ironsieve.table.binning.cuts import (
    MOST_BINS,
    auto_bins,
    categories_pay,
    common_categories,
    mdl_starts,
    quantile_starts,
    uniform_edges,
)

BinsOption = Literal["auto", "quantile", "mdl", "uniform"] | int | Bins | None


@dataclass(frozen=True)
class Rule:
    """Cuts each column into a few levels. A new rule joins `RULES`."""

    name: str
    edges: Callable[[np.ndarray, np.ndarray, int], np.ndarray] = lambda values, counts, bins: values[1:]
    """Finds the lowest value of each bin but the first, from the sorted distinct values, their weights and `count`."""
    runs_in_chunks: bool = False
    runs_on_sparse: bool = False
    proof: Literal["quantile", "frozen", "values"] | None = None
    """Which model of poisoned bins in `certificates` covers it. Without one, nothing is proved."""
    count: int = 0
    """How many bins it aims at."""
    follows_size: bool = False
    """Whether `count` was derived from the number of rows and classes, so that added rows can change it."""
    bins: Bins | None = None
    """Bins that were fitted to other rows, and are only applied."""

    @property
    def is_textbook(self) -> bool:
        """Whether each distinct value is a category, with no guards and no correction for chance."""
        return self.name == "none"

    @property
    def is_fitted(self) -> bool:
        """Whether its bins depend on the rows."""
        return not (self.bins or self.is_textbook)

    @property
    def most_bins(self) -> int | None:
        return None if self.name == "mdl" else self.count or None

    def fit(self, column: Factor, label: Partition | None, weights: np.ndarray | None) -> Cuts:
        """Find one column's bins or, if it holds names, the categories that are not pooled."""
        if self.name == "mdl" and (cuts := _mdl_cuts(column, label, weights)):
            return cuts
        sizes = column.partition.sizes(weights)
        return self.cuts(column.values, sizes[: len(column.values)], column.ordered, sizes.sum())

    def cuts(self, values: np.ndarray, counts: np.ndarray, ordered: bool, rows: float) -> Cuts:
        """Do the same from the column's sorted distinct values and their weights."""
        if ordered:
            return Cuts(True, tuple(self.edges(values, counts, self.count).tolist()))
        kept = values if self.is_textbook else values[common_categories(counts, rows, self.count)]
        return Cuts(False, tuple(kept.tolist()))


def _mdl_cuts(column: Factor, label: Partition | None, weights: np.ndarray | None) -> Cuts | None:
    """Make Fayyad and Irani's cuts, which are chosen with the label. None for categories that are to be pooled."""
    if label is None:
        raise InputError("MDL bins need the labels: pass y.")
    partition, values, ordered = column
    if ordered:
        return Cuts(True, tuple(values[mdl_starts(partition, len(values), label, weights)].tolist()))
    return Cuts(False, tuple(values.tolist())) if categories_pay(partition, label, weights) else None


_QUANTILE = Rule(
    "quantile",
    lambda values, counts, bins: values[quantile_starts(counts, bins)],
    runs_in_chunks=True,
    runs_on_sparse=True,
    proof="quantile",
)
RULES = {
    "auto": _QUANTILE,
    "quantile": _QUANTILE,
    "uniform": Rule("uniform", lambda values, _, bins: uniform_edges(values, bins), runs_in_chunks=True),
    "mdl": Rule("mdl"),
}


def rule_for(bins: BinsOption, rows: float = 0, classes: int = 2) -> Rule:
    """Find the rule that `bins` asks for. What a rule declares does not depend on `rows` and `classes`."""
    if bins is None:
        return Rule("none", runs_in_chunks=True, runs_on_sparse=True, proof="values")
    if isinstance(bins, Bins):
        return Rule(
            "frozen",
            runs_in_chunks=True,
            runs_on_sparse=all(map(fits_bytes_and_floats, bins.cuts)),
            proof="frozen",
            count=bins.count or 0,
            bins=bins,
        )
    if isinstance(bins, str) and bins in RULES:
        return replace(RULES[bins], count=auto_bins(rows, classes), follows_size=True)
    if isinstance(bins, Integral) and 2 <= int(bins) <= MOST_BINS:
        return replace(_QUANTILE, count=int(bins))
    raise InputError(
        f"bins must be 'auto', a number from 2 to {MOST_BINS}, 'mdl', 'uniform', None or the "
        f"result of fit_bins; got {bins!r}."
    )
