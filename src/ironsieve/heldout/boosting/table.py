"""Rows in the form that the trees read."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ironsieve.counting.codes import gather_columns
from ironsieve.counting.factors import Factor
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.table.binning.coding import code_features
from ironsieve.table.binning.rules import Quantile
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
    """

    codes: np.ndarray
    levels: np.ndarray
    named: np.ndarray
    target: np.ndarray
    classes: int
    weights: np.ndarray
    centre: float = 0.0
    spread: float = 1.0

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

    def take(self, rows: np.ndarray) -> "CodedTable":
        return replace(self, codes=self.codes[rows], target=self.target[rows], weights=self.weights[rows])


def code_table(
    data: Data, categorical: Collection[int], weights: np.ndarray | None, workers: Workers
) -> CodedTable:
    """Cut every column of `data` into quantile bins, which are finer when there are more rows."""
    features = data.features.dense()
    rule = Quantile(min(MOST_BINS, max(4, math.isqrt(features.rows))))
    coded = code_features(features, rule, None, None, frozenset(categorical), workers).codes
    named = np.zeros(features.width, bool)
    named[list(categorical)] = True
    if features.matrix is None:
        named |= [isinstance(column, Factor) and not column.ordered for column in features.columns]
    weights = np.ones(data.rows) if weights is None else weights / np.median(weights)
    label = data.raw_label
    table = CodedTable(
        gather_columns(coded.narrow.T, np.arange(data.rows), np.uint8, workers),
        coded.levels,
        named,
        label.partition.codes.astype(np.float32),
        max(2, label.partition.levels),
        weights.astype(np.float32),
    )
    if not data.regression:
        return table
    values = _without_outliers(label.values.astype(float)[label.partition.codes])
    ordered = np.sort(values)  # So that rounding does not depend on the order of the rows.
    centre, spread = float(ordered.mean()), float(ordered.std()) or 1.0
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
