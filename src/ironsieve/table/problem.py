"""From checked rows and options to coded rows and the columns that may be picked."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.info.entropies import Entropies
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.schema.cells import Column
from ironsieve.schema.names import names_or_placeholders
from ironsieve.schema.set_aside import ALL_RARE, CONSTANT, DROPPED, ONE_BIN, SetAsideColumns
from ironsieve.table.binning.bins import MOST_SAVED_COLUMNS, UNCUT, ColumnCuts, SavedBins, bin_around
from ironsieve.table.binning.cuts import common_classes
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.checking import data_of
from ironsieve.table.copies import find_copies, told_apart_by_values
from ironsieve.table.data import Data
from ironsieve.table.distrust import MOST_COLUMNS, find_distrusted
from ironsieve.table.labels import class_weights
from ironsieve.table.options import Preparation
from ironsieve.table.samples import coded
from ironsieve.table.source_caps import capped
from ironsieve.table.values import ByValue, by_value


class Problem:
    """Coded rows, and the columns that may be picked from them. A `Picker` or a `stop` rule is given one.

    Attributes:
        usable: For each column, whether it may be picked.
        entropies: Its `relevance` is what each column tells about the label, in bits.
        sample: Its `codes.column(index).codes` are a column's bins, and its `label.codes` the classes.
        notes: What the method that ran last wants its user to know. A method appends whole sentences.
    """

    def __init__(
        self, data: Data, preparation: Preparation, workers: Workers, few_passes: bool = False
    ) -> None:
        self.data, self.preparation, self.workers = data, preparation, workers
        self.cap: int | None = None
        self.notes: list[str] = []
        self._make_sample(few_passes)
        self.entropies = Entropies(self.sample, np.arange(data.features.width), workers)
        vouched = {*preparation.include, *preparation.keep}
        ruled_out = data.set_aside | dict.fromkeys(preparation.drop, DROPPED)
        self.reasons = {column: why for column, why in ruled_out.items() if column not in vouched}
        """Why each column is not usable, unless it is a copy or empty and sparse. Those can be millions."""
        self.eligible = np.ones(data.features.width, bool)
        """The usable columns, and those that other rows could make usable: constants and copies."""
        self.eligible[list(self.reasons)] = False
        self.usable = self.eligible.copy()
        self.copies: dict[int, int] = {}
        self._ends: dict[int, set[Any]] = {}
        if not self.rule.is_textbook:
            self._set_aside_constants_and_copies(vouched)

    @property
    def debias(self) -> bool:
        """Whether information is corrected for chance."""
        return self.preparation.debias and not self.rule.is_textbook

    def _make_sample(self, few_passes: bool) -> None:
        """Weigh the rows, settle the rule for the bins, and make the sample."""
        data, preparation = self.data, self.preparation
        weights, sizes = data.weights, data.class_sizes
        if data.sources:
            weights, self.cap = capped(data.sources, weights, preparation.cap)
            sizes = data.label.partition.sizes(weights)
        self.rule = rule_for(preparation.bins, sizes.sum(), common_classes(sizes))
        if data.features.sparse is not None and (
            preparation.categorical or preparation.robust or not self.rule.runs_on_sparse
        ):
            self.data = data.dense()
        sample, self.column_cuts = coded(self.data, weights, self.rule, preparation.categorical, self.workers)
        by_class = class_weights(sizes, preparation.balance) if preparation.balance else None
        self.sample = replace(sample, class_weights=by_class, debias=self.debias, few_passes=few_passes)

    def _set_aside_constants_and_copies(self, vouched: set[int]) -> None:
        is_constant = self.entropies.alone[0] < 1e-13
        if is_constant.any():
            is_constant[list(vouched)] = False
            self._explain_constants(np.flatnonzero(is_constant & self.usable))
            self.usable &= ~is_constant
        columns = np.flatnonzero(self.usable)
        if include := self.preparation.include:
            columns = np.append(include, np.setdiff1d(columns, include))
        self.copies = find_copies(self.sample.codes, columns, self.workers)
        self.usable[list(self.copies.keys() - vouched)] = False

    def _explain_constants(self, columns: np.ndarray) -> None:
        """Tell the columns that have one value from those that only their bins make constant."""
        if (sparse := self.data.features.sparse) is not None:
            columns = columns[np.diff(sparse.indptr)[columns] > 0]
        if not (listed := columns.tolist()):
            return
        ends = self.data.chunks_of(listed).map(lambda rows: list(map(_ends, rows.features)))
        seen = ends.reduce(lambda first, second: list(map(set.union, first, second)), "Checking constants")
        self._ends = dict(zip(listed, seen, strict=True))
        for column, own in self._ends.items():
            binned_away = ONE_BIN if self.column_cuts[column].ordered else ALL_RARE
            self.reasons[column] = CONSTANT if len(own) < 2 else binned_away

    @property
    def bins(self) -> SavedBins | None:
        """The bins of the eligible columns, for a selection to keep. None without bins, or for a very wide table."""
        if self.rule.is_textbook or len(self.eligible) > MOST_SAVED_COLUMNS:
            return None
        cuts = self.column_cuts
        # A constant gets a bin for its value alone, so that other rows can bring the column to life.
        around = {column: bin_around(ends) for column, ends in self._ends.items() if cuts[column] == UNCUT}
        if (sparse := self.data.features.sparse) is not None:
            is_empty = ~self.usable & (np.diff(sparse.indptr) == 0) & (cuts.counts == 0)
            around |= dict.fromkeys(np.flatnonzero(is_empty).tolist(), bin_around({0.0}))
        eligible = dict.fromkeys(self.eligible.nonzero()[0].tolist())
        return SavedBins(self.rule.most_bins, ColumnCuts(cuts.edges, {**cuts.others, **around}, eligible))

    @property
    def ordered_levels(self) -> np.ndarray:
        """For each column, how many of its first levels are bins in rising order. For categories it is 0."""
        if self.rule.is_textbook:
            return np.zeros(len(self.usable), int)
        return (self.column_cuts.counts + 1) * self.column_cuts.is_ordered

    def with_bins(self, count: int) -> "Problem":
        """Make the same problem, in memory, with so many quantile bins for the columns and for a numeric label."""
        data = self.data
        if data.origin and data.in_chunks:
            data = data_of(data.origin, {"task": "regression" if data.regression else "classification"})
        return Problem(replace(data, label_bins=count), replace(self.preparation, bins=count), self.workers)

    def by_value(self, columns: np.ndarray) -> ByValue:
        """Give these columns by their exact values."""
        return by_value(self.data, self.sample.row_weights, columns.tolist(), self.preparation.categorical)

    @lazy
    def on_values(self) -> "Problem":
        """The same for a method that reads values: numbers are not set aside for what their bins do."""
        if not len(binned_away := np.flatnonzero(self.eligible & ~self.usable)):
            return self
        back = told_apart_by_values(self.data.features, binned_away, self.copies, self.column_cuts.is_ordered)
        problem = copy(self)
        problem.usable = self.usable.copy()
        problem.usable[back] = True
        return problem

    def most_relevant(self, among: np.ndarray, count: int) -> np.ndarray:
        """Find at most `count` of the columns in this mask, in rising order."""
        ranked = np.argsort(np.where(among, -self.entropies.relevance.round(9), np.inf), kind="stable")
        return np.sort(ranked[: min(count, int(among.sum()))])

    @lazy
    def distrusted(self) -> np.ndarray:
        """The rows that look like poison, if the selection is to be robust."""
        preparation = self.preparation
        if not preparation.robust or not self.usable.any():
            return np.empty(0, int)
        return find_distrusted(
            self.data,
            self.sample.row_weights,
            self.most_relevant(self.usable, MOST_COLUMNS),
            frozenset(preparation.categorical),
            preparation.trusted,
            preparation.seed,
            self.workers,
        )

    @property
    def defended(self) -> "Problem":
        """The same without those rows."""
        return self._without_distrusted if len(self.distrusted) else self

    @lazy
    def _without_distrusted(self) -> "Problem":
        rest = self.data.take(np.delete(np.arange(self.data.rows), self.distrusted))
        return Problem(rest, replace(self.preparation, robust=False), self.workers)

    @property
    def set_aside(self) -> SetAsideColumns:
        features, table = self.data.features, self.data.table
        names = names_or_placeholders(features.given_names, features.width)
        return SetAsideColumns(
            table.set_aside if table else (), names, self.usable, self.reasons, self.copies
        )


def _ends(column: Column) -> set[Any]:
    """Give a column's lowest and highest value, if it has any."""
    if isinstance(column, Factor):
        return {*column.values[:1].tolist(), *column.values[-1:].tolist()}
    return {end for end in (np.fmin.reduce(column).item(), np.fmax.reduce(column).item()) if end == end}
