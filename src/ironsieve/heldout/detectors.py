"""The default detector, boosted trees, and what any detector must do."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from ironsieve.heldout.boosting.models import predicted_values, prior_of
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.boosting.trees import Growth, add_margins, grow

Cells = np.ndarray
"""The positions of some rows. Or, for rows that are put together from others, a matrix with the position of the
row from which each cell comes."""

Model = Callable[[Cells], np.ndarray]
"""Gives each row's probability of each class or, for a numeric label, a column of numbers."""


class Detector(Protocol):
    """A kind of model, over the rows of one table."""

    name: str

    def fit(self, columns: Sequence[int], rows: np.ndarray, weights: np.ndarray, cells: Cells) -> Model:
        """Learn the labels of `rows` from these `cells` of the columns."""


def gathered(matrix: np.ndarray, columns: Sequence[int], cells: Cells) -> np.ndarray:
    """Take cells of these columns from a matrix of rows by columns."""
    if cells.ndim == 1:
        return matrix.take(cells, axis=0).take(columns, axis=1)
    return np.ascontiguousarray(matrix[cells, columns])


class BoostedTrees:
    """Boosted trees on the codes of a table."""

    name = "boosted trees"

    def __init__(self, table: CodedTable, growth: Growth | None = None) -> None:
        self._table = table
        self._growth = growth

    def fit(self, columns: Sequence[int], rows: np.ndarray, weights: np.ndarray, cells: Cells) -> Model:
        known = np.bincount(rows, weights, self._table.rows).astype(np.float32)
        table, places = self._table.learning_from(known, columns), list(columns)
        prior = prior_of(table, known).astype(np.float32)
        if not places:
            return lambda cells: predicted_values(table, np.tile(prior, (len(cells), 1)))
        trees = grow(
            gathered(table.codes, places, cells),
            np.append(0, table.levels[places].cumsum()),
            table.named[places],
            table.target[rows],
            (weights / np.median(weights)).astype(np.float32),
            table.regression,
            np.tile(prior, (len(rows), 1)),
            self._growth or _growth(table, rows),
        )[1:]

        def predict(cells: Cells) -> np.ndarray:
            margins = np.tile(prior, (len(cells), 1))
            add_margins(gathered(table.codes, places, cells), *trees, margins)
            return predicted_values(table, margins)

        return predict


def _growth(table: CodedTable, rows: np.ndarray) -> Growth:
    """Grow smaller trees, more slowly, on few rows. Otherwise all columns would do worse than a few."""
    share = min(1, table.telling_rows(rows) / 3000)
    return Growth(
        30, max(3, round(2 + 29 * share)), 0.2 + 0.2 * min(1, len(rows) / 2000) * share**0.5, caution=4.0
    )
