"""From checked rows and options to coded rows and the columns that may be picked."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.backends import entropies_of
from ironsieve.info.entropies import Sample
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.schema import set_aside as reasons
from ironsieve.schema.names import names_or_placeholders
from ironsieve.schema.set_aside import Reason, SetAsideColumns
from ironsieve.table.binning.bins import Cuts
from ironsieve.table.binning.coding import Coded, code_features
from ironsieve.table.binning.cuts import common_classes
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.binning.sparse import code_sparse
from ironsieve.table.copies import find_copies, find_sparse_copies
from ironsieve.table.data import Data
from ironsieve.table.distrust import MOST_COLUMNS, find_distrusted
from ironsieve.table.labels import class_weights
from ironsieve.table.options import Preparation
from ironsieve.table.source_caps import capped
from ironsieve.table.values import ByValue, regrouped


class Problem:
    """Coded rows, and the columns that may be picked from them. A `Picker` or a `stop` rule is given one.

    Attributes:
        usable: For each column, whether it may be picked.
        entropies: Its `relevance` is what each column tells about the label, in bits.
        sample: Its `codes.column(index).codes` are a column's bins, and its `label.codes` the classes.
        notes: What the method that ran last wants its user to know. A method appends whole sentences.
    """

    def __init__(self, data: Data, preparation: Preparation, workers: Workers) -> None:
        self.data, self.preparation, self.workers = data, preparation, workers
        self.cap: int | None = None
        self.notes: list[str] = []
        self._measure()
        self.usable = np.ones(data.features.width, bool)
        self.reasons: dict[int, Reason] = {}
        """Why each column is not usable, unless it is a copy or a sparse constant. Those can be millions."""
        self._set_aside(dict.fromkeys(preparation.drop, reasons.DROPPED))
        if data.source_column is not None and data.source_column in data.features.names:
            self._set_aside({data.features.names.index(data.source_column): reasons.SOURCES})
        if data.split and data.split.column is not None and data.split.column in data.features.names:
            self._set_aside({data.features.names.index(data.split.column): reasons.DROPPED})
        if (
            data.schema and not data.schema.is_file
        ):  # What a file's schema sets aside is not among the features.
            self._set_aside(data.schema.set_aside)
        self.eligible = self.usable.copy()
        """The usable columns, and those that other rows could make usable: constants and copies."""
        self.copies: dict[int, int] = {}
        if not self.rule.is_textbook:
            self._guard()

    @property
    def debias(self) -> bool:
        """Whether information is corrected for chance."""
        return self.preparation.debias and not self.rule.is_textbook

    def _measure(self) -> None:
        data, preparation, workers = self.data, self.preparation, self.workers
        label, weights = data.label.partition, data.weights
        if data.sources:
            weights, self.cap = capped(data.sources, weights, preparation.cap)
        by_class = class_weights(label.sizes(weights), preparation.balance) if preparation.balance else None
        self.rule = rule_for(
            preparation.bins,
            data.rows if weights is None else weights.sum(),
            common_classes(label.sizes(weights)),
        )
        columns, codes = np.arange(data.features.width), self._code(weights)
        self.sample = Sample(codes, label, weights, by_class, self.debias)
        self.entropies = entropies_of(self.sample, columns, workers)

    def _code(self, weights: np.ndarray | None) -> Any:
        preparation, sparse = self.preparation, self.data.features.sparse
        self._coded: Coded | None = None
        if (
            sparse is not None
            and self.rule.runs_on_sparse
            and not (preparation.categorical or preparation.robust)
        ):
            return code_sparse(sparse, self.rule.count, weights)
        self.data = self.data.dense()
        label, categorical = self.data.label.partition, frozenset(preparation.categorical)
        self._coded = code_features(self.data.features, self.rule, label, weights, categorical, self.workers)
        return self._coded.codes

    @property
    def cuts(self) -> tuple[np.ndarray | None, Mapping[int, Cuts]]:
        """The edges of plain numbers, and the other columns' cuts. Exact values and sparse columns have none."""
        if self.rule.is_textbook or self._coded is None:
            return None, {}
        return self._coded.edges, self._coded.other_cuts

    def _set_aside(self, why: dict[int, Reason]) -> None:
        vouched = {*self.preparation.include, *self.preparation.keep}
        for column, reason in why.items():
            if self.usable[column] and column not in vouched:
                self.usable[column], self.reasons[column] = False, reason

    def _guard(self) -> None:
        may_go = self.usable.copy()
        may_go[[*self.preparation.include, *self.preparation.keep]] = False
        constant = np.flatnonzero(may_go & (self.entropies.alone[0] < 1e-13))
        self.usable[constant] = False
        if self.data.features.sparse is None:
            self.reasons |= {column: self._why_constant(column) for column in constant.tolist()}
        others = self.usable.copy()
        others[list(self.preparation.include)] = False
        in_priority = np.concatenate([np.array(self.preparation.include, int), np.flatnonzero(others)])
        self.copies = self._find_copies(in_priority)
        if self.copies:
            twins = np.fromiter(self.copies, int)
            self.usable[twins[may_go[twins]]] = False

    def _find_copies(self, columns: np.ndarray) -> dict[int, int]:
        codes = self.sample.codes
        if isinstance(codes, SparseCodes):
            return find_sparse_copies(codes, columns)
        return find_copies(codes, columns, self.workers)

    def _why_constant(self, column: int) -> Reason:
        varies, ordered = self._shape_of(column)
        return reasons.CONSTANT if not varies else reasons.ONE_BIN if ordered else reasons.ALL_RARE

    def _shape_of(self, column: int) -> tuple[bool, bool]:
        """Whether its values differ, and whether they are quantities."""
        if self._coded is None:
            return False, True
        values, ordered = self.data.features.column(column), self._coded.cuts(column).ordered
        if isinstance(values, Factor):
            return values.partition.levels > 1, ordered
        return bool(np.fmin.reduce(values) < np.fmax.reduce(values)), ordered

    @lazy
    def on_values(self) -> "Problem":
        """The same for a method that reads values: numbers are not set aside for what their bins do."""
        problem, features, first_with = copy(self), self.data.features, dict[bytes, int]()
        problem.usable, problem.reasons = self.usable.copy(), dict(self.reasons)
        vars(problem).pop("set_aside", None)
        binned_away = np.flatnonzero(self.eligible & ~self.usable)
        if features.sparse is not None:
            # Columns of two values that split the rows alike are true copies, and are most of those in a sparse table.
            is_plain = _has_one_value_set(features.sparse)
            originals = np.arange(features.width)
            originals[list(self.copies)] = list(self.copies.values())
            binned_away = binned_away[~(is_plain & is_plain[originals])[binned_away]]
        suspects = binned_away.tolist()
        for column in [
            *dict.fromkeys(self.copies[each] for each in suspects if each in self.copies),
            *suspects,
        ]:
            values = self._as_numbers(column)
            if values is not None and np.fmin.reduce(values) < np.fmax.reduce(values):
                digest = _shape_digest(values)
                if first_with.setdefault(digest, column) == column:
                    problem.usable[column] = True
                    problem.reasons.pop(column, None)
        return problem

    def _as_numbers(self, column: int) -> np.ndarray | None:
        """Give a column's quantities, or 0 and 1 for its two names. More names give None."""
        values = self.data.features.column(column)
        is_quantity = self._coded is None or self._coded.cuts(column).ordered
        if is_quantity and isinstance(values, np.ndarray):
            return values
        factor = as_factor(values)
        if is_quantity and factor.ordered:
            return factor.spelled_out()
        return np.array([0, 1, np.nan])[factor.partition.codes] if len(factor.values) == 2 else None

    def by_value(self, columns: np.ndarray) -> ByValue:
        factors = [as_factor(self.data.features.column(column)) for column in columns.tolist()]
        weights = self.sample.row_weights
        return ByValue(
            [each.partition.sizes(weights)[: len(each.values)].astype(float) for each in factors],
            [
                each.ordered and column not in self.preparation.categorical
                for each, column in zip(factors, columns, strict=True)
            ],
            partial(regrouped, [each.partition.codes for each in factors], self.sample.label, weights),
        )

    @lazy
    def distrusted(self) -> np.ndarray:
        """The rows that look like poison, if the selection is to be robust."""
        preparation = self.preparation
        if not preparation.robust or not self.usable.any():
            return np.empty(0, int)
        columns = self.most_relevant(self.usable, MOST_COLUMNS)
        return find_distrusted(
            self.data,
            self.sample.row_weights,
            columns,
            frozenset(preparation.categorical),
            preparation.trusted,
            preparation.seed,
            self.workers,
        )

    def most_relevant(self, among: np.ndarray, count: int) -> np.ndarray:
        """At most `count` of the columns in this mask, in rising order."""
        ranked = np.argsort(np.where(among, -self.entropies.relevance.round(9), np.inf), kind="stable")
        return np.sort(ranked[: min(count, int(among.sum()))])

    @property
    def defended(self) -> "Problem":
        """The same without those rows."""
        return self._without_distrusted if len(self.distrusted) else self

    @lazy
    def _without_distrusted(self) -> "Problem":
        rest = self.data.take(np.delete(np.arange(self.data.rows), self.distrusted))
        return Problem(rest, replace(self.preparation, robust=False), self.workers)

    @lazy
    def set_aside(self) -> SetAsideColumns:
        features, table = self.data.features, self.data.table
        names = names_or_placeholders(features.given_names, features.width)
        return SetAsideColumns(
            table.set_aside if table else (), names, self.usable, self.reasons, self.copies
        )


def _has_one_value_set(matrix: Any) -> np.ndarray:
    """For each column of a sparse matrix, tell whether all its entries are equal."""
    starts = matrix.indptr
    changes = np.append(0, (matrix.data[1:] != matrix.data[:-1]).cumsum())
    is_set = starts[1:] > starts[:-1]
    is_plain = ~is_set
    is_plain[is_set] = changes[starts[1:][is_set] - 1] == changes[starts[:-1][is_set]]
    return is_plain


def _shape_digest(values: np.ndarray) -> bytes:
    """Hash a column of numbers so that its scale, offset and sign do not matter."""
    finite = values[np.isfinite(values)].astype(float) / 2  # Halves, so that no difference overflows.
    gaps = finite - finite[:1]
    unit = gaps[np.abs(gaps).argmax()] if gaps.any() else 1.0
    scaled = (values / 2 - (finite[0] if len(finite) else 0)) / unit
    return blake2b((scaled.round(9) + 0.0).data).digest()
