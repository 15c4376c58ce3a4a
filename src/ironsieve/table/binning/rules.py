"""The binning rules. Each is an object that declares where it runs, and by default it declares nothing."""

from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Literal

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
    """Cuts each column into a few levels. A new rule defines `edges`, and joins `RULES`."""

    count: int
    """How many bins it aims at."""
    follows_size: bool = False
    """Whether `count` was derived from the number of rows and classes, so that added rows can change it."""

    name: ClassVar[str]
    runs_in_chunks: ClassVar[bool] = False
    proof: ClassVar[Literal["quantile", "frozen", "values"] | None] = None
    """Which model of poisoned bins in `certificates` covers it. Without one, nothing is proved."""
    is_fitted: ClassVar[bool] = True
    """Whether its bins depend on the rows."""
    is_textbook: ClassVar[bool] = False
    """Whether it takes the values as they are, with no guards and no correction for chance."""

    @property
    def most_bins(self) -> int | None:
        return self.count or None

    @property
    def runs_on_sparse(self) -> bool:
        return isinstance(self, Quantile | Unbinned)

    def fit(self, column: Factor, label: Partition | None, weights: np.ndarray | None) -> Cuts:
        """Find one column's bins or, if it holds names, the categories that are not pooled."""
        sizes = column.partition.sizes(weights)
        return self.cuts(column.values, sizes[: len(column.values)], column.ordered, sizes.sum())

    def cuts(self, values: np.ndarray, counts: np.ndarray, ordered: bool, rows: float) -> Cuts:
        """Do the same from the column's sorted distinct values and their weights."""
        kept = self.edges(values, counts) if ordered else values[common_categories(counts, rows, self.count)]
        return Cuts(ordered, tuple(kept.tolist()))

    def edges(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Find the lowest value of each bin but the first, from the sorted distinct values and their weights."""
        raise NotImplementedError


class Quantile(Rule):
    """Bins of equal weight, in which a heavy value takes the width of one."""

    name = "quantile"
    runs_in_chunks = True
    proof = "quantile"

    def edges(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return values[quantile_starts(counts, self.count)]


class Uniform(Rule):
    """Bins of equal width."""

    name = "uniform"
    runs_in_chunks = True

    def edges(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return uniform_edges(values, self.count)


class Mdl(Rule):
    """Fayyad and Irani's cuts, which are chosen with the label."""

    name = "mdl"

    @property
    def most_bins(self) -> None:
        return None

    def fit(self, column: Factor, label: Partition | None, weights: np.ndarray | None) -> Cuts:
        if label is None:
            raise InputError("MDL bins need the labels: pass y.")
        if column.ordered:
            starts = mdl_starts(column.partition, len(column.values), label, weights)
            return Cuts(True, tuple(column.values[starts].tolist()))
        if categories_pay(column.partition, label, weights):
            return Cuts(False, tuple(column.values.tolist()))
        return super().fit(column, label, weights)


@dataclass(frozen=True, kw_only=True)
class Frozen(Rule):
    """Bins that were fitted to other rows."""

    bins: Bins

    name = "frozen"
    runs_in_chunks = True
    proof = "frozen"
    is_fitted = False

    @property
    def runs_on_sparse(self) -> bool:
        return all(map(fits_bytes_and_floats, self.bins.cuts))


class Unbinned(Rule):
    """Each distinct value is a category."""

    name = "none"
    runs_in_chunks = is_textbook = True
    proof = "values"
    is_fitted = False

    def cuts(self, values: np.ndarray, counts: np.ndarray, ordered: bool, rows: float) -> Cuts:
        return Cuts(ordered, tuple(values[ordered:].tolist()))


RULES: dict[str, type[Rule]] = {"auto": Quantile} | {rule.name: rule for rule in (Quantile, Uniform, Mdl)}


def rule_for(bins: BinsOption, rows: float = 0, classes: int = 2) -> Rule:
    """Find the rule that `bins` asks for. What a rule declares does not depend on `rows` and `classes`."""
    if bins is None:
        return Unbinned(0)
    if isinstance(bins, Bins):
        return Frozen(bins.count or 0, bins=bins)
    if isinstance(bins, str) and bins in RULES:
        return RULES[bins](auto_bins(rows, classes), follows_size=True)
    if isinstance(bins, Integral) and 2 <= int(bins) <= MOST_BINS:
        return Quantile(int(bins))
    raise InputError(
        f"bins must be 'auto', a number from 2 to {MOST_BINS}, 'mdl', 'uniform', None or the "
        f"result of fit_bins; got {bins!r}."
    )
