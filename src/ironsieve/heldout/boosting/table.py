"""Rows in the form that the trees read."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ironsieve.counting.codes import gather_columns
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.heldout.boosting.rare_names import LEVELS, PARTS, label_codes
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.table.binning.coding import code_features
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.data import Data

MOST_BINS = 128


@dataclass(frozen=True)
class CodedTable:
    """Byte codes, a target and weights for each row.

    Attributes:
        codes: Rows by columns. A missing value has its column's highest code.
        levels: The number of codes in each column.
        named: Whether each column holds categories, whose codes have no order.
        target: Each row's class or, for a numeric target, its value less `centre`, divided by `spread`.
        classes: The number of classes, or 0 for a numeric target.
        weights: Scaled so that the median row has 1, which is what the trees' penalty assumes.
        rare_names: For each column with many rare names, each row's name if it is rare, and otherwise -1.
        parts: The parts of the rows that give codes to each other's rare names.
    """

    codes: np.ndarray
    levels: np.ndarray
    named: np.ndarray
    target: np.ndarray
    classes: int
    weights: np.ndarray
    centre: float = 0.0
    spread: float = 1.0
    rare_names: Mapping[int, np.ndarray] = field(default_factory=dict)
    parts: np.ndarray | None = None

    @property
    def rows(self) -> int:
        return len(self.codes)

    @property
    def regression(self) -> bool:
        return self.classes == 0

    @property
    def outputs(self) -> int:
        """How many margins a model keeps for each row."""
        return self.classes if self.classes > 2 else 1

    @lazy
    def starts(self) -> np.ndarray:
        """Where each column's levels begin in a histogram, and at last its size."""
        return np.concatenate([[0], self.levels.cumsum()])

    @lazy
    def own_cells(self) -> np.ndarray:
        """Where each row's own class lies in a flattened matrix of rows by classes."""
        return np.arange(self.rows) * self.classes + self.target.astype(np.intp)

    def telling_rows(self, rows: np.ndarray | slice = slice(None)) -> float:
        """Count these rows outside their largest class, which has little to teach alone. Of amounts, half count."""
        target = self.target[rows]
        return len(target) / 2 if self.regression else len(target) - np.bincount(target.astype(np.intp)).max()

    def take(self, rows: np.ndarray) -> "CodedTable":
        """Keep these rows, whose rare names keep the codes that they have."""
        codes, target, weights = self.codes.take(rows, axis=0), self.target[rows], self.weights[rows]
        return replace(self, codes=codes, target=target, weights=weights, rare_names={}, parts=None)

    def columns_by_content(self) -> list[int]:
        """Put the columns in an order that depends on their codes alone."""
        salts = np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.uint32) + self.target.view(np.uint32)
        salts = (salts ^ salts >> 15) * np.uint32(0x2C1B3C6D)
        digests = np.einsum("i,ij->j", salts ^ salts >> 12, self.codes, dtype=np.uint32)
        return digests.argsort(kind="stable").tolist()

    def with_columns(self, columns: list[int], hashes: np.ndarray, groups: Partition | None) -> "CodedTable":
        """Put the columns in this order. Rows of equal hashes, or of one group, get one part."""
        return replace(
            self,
            codes=self.codes.take(columns, axis=1),
            levels=self.levels[columns],
            named=self.named[columns],
            rare_names={columns.index(column): names for column, names in self.rare_names.items()},
            parts=(groups.codes if groups else hashes >> np.uint64(32)).astype(np.intp) % PARTS,
        )

    def learning_from(self, weights: np.ndarray, columns: Iterable[int]) -> "CodedTable":
        """Code the rare names in these columns by the labels that they have in rows of these weights."""
        if self.parts is None or not (wanted := self.rare_names.keys() & set(columns)):
            return self
        codes = self.codes.copy()
        for column in wanted:
            rows = np.flatnonzero(self.rare_names[column] >= 0)
            own = self.rare_names[column][rows], self.parts[rows], self.target[rows], weights[rows]
            codes[rows, column] = self.levels[column] - LEVELS + label_codes(*own, self.classes)
        return replace(self, codes=codes)


def code_table(
    data: Data, categorical: Collection[int], weights: np.ndarray | None, workers: Workers
) -> CodedTable:
    """Cut every column of `data` into quantile bins, which are finer when there are more rows."""
    features = data.features.dense()
    rule = rule_for(min(MOST_BINS, max(4, math.isqrt(features.rows))))
    coded = code_features(features, rule, None, None, frozenset(categorical), workers)
    named = np.zeros(features.width, bool)
    named[list(categorical)] = True
    if features.matrix is None:
        named |= [isinstance(column, Factor) and not column.ordered for column in features.columns]
    levels, rare_names = coded.codes.levels.copy(), {}
    for column in np.flatnonzero(named).tolist():
        names, common = as_factor(features.column(column)), len(coded.cuts[column].values)
        if len(names.values) - common > rule.count:
            has_room = levels[column] + LEVELS <= 256
            is_common = has_room & (coded.codes.narrow[:, column] != common)
            rare_names[column] = np.where(is_common, -1, names.partition.codes.astype(np.int32))
            levels[column] = has_room * levels[column] + LEVELS
    weights = np.ones(data.rows) if weights is None else weights / np.median(weights)
    label = data.raw_label
    table = CodedTable(
        gather_columns(coded.codes.narrow.T, np.arange(data.rows), np.uint8, workers),
        levels,
        named,
        label.partition.codes.astype(np.float32),
        max(2, label.partition.levels),
        weights.astype(np.float32),
        rare_names=rare_names,
    )
    if not data.regression:
        return table
    values = _without_outliers(label.values.astype(float)[label.partition.codes])
    ordered = np.sort(values)  # So that rounding does not depend on the order of the rows.
    unit = np.abs(ordered).max() or 1  # So that no square overflows.
    centre, spread = float((ordered / unit).mean() * unit), float((ordered / unit).std() * unit) or 1.0
    target = ((values - centre) / spread).astype(np.float32)
    return replace(table, target=target, classes=0, centre=centre, spread=spread)


def _without_outliers(values: np.ndarray) -> np.ndarray:
    """Draw in values that lie far beyond the middle 98%. One of them could outweigh all other rows."""
    finite = np.sort(values[np.isfinite(values)])
    if not len(finite):
        return np.sign(values)
    tail = math.ceil((len(finite) - 2) / 100)
    low, high = finite[tail], finite[-1 - tail]
    reach = 5 * (high - low)
    return values.clip(low - reach, high + reach) if reach > 0 else values.clip(finite[0], finite[-1])
