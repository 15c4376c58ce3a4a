"""Predict a table's label from any set of its columns, with boosted trees."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.heldout.boosting.models import Batch, Models
from ironsieve.heldout.boosting.table import CodedTable, code_table
from ironsieve.heldout.boosting.trees import Growth
from ironsieve.heldout.folds import is_coarse, stratified_folds, units_of
from ironsieve.parallel.threads import Workers
from ironsieve.table.data import Data
from ironsieve.table.duplicates import row_hashes
from ironsieve.table.features import only_columns

FOLDS = 3
_MOST_CLASS_ROWS = 12_000


class Detector:
    """Codes the rows once, and then fits a fresh model for each question.

    A prediction is a class, as a code of `data.raw_label`, or a number if `data.regression`. Predictions do not
    depend on the order of the rows, on their container or on the number of threads.

    Args:
        data: Rows in memory.
        columns: Every column that a model may be given. Rows that agree in these are equal.
        workers: The threads to use.
        categorical: Columns whose numbers stand for names.
        weights: How much each row counts in a fit, if not as in `data`.

    >>> from ironsieve.table.loading import as_data
    >>> X = np.random.default_rng(0).integers(0, 9, (500, 4))
    >>> data = as_data(X, X[:, 2] > 4)
    >>> detector = Detector(data, range(4), Workers(1))
    >>> int((detector.out_of_fold([2]) != data.label.partition.codes).sum())
    0
    """

    def __init__(
        self,
        data: Data,
        columns: Sequence[int],
        workers: Workers,
        categorical: Collection[int] = (),
        weights: np.ndarray | None = None,
    ) -> None:
        self._data = replace(data, features=only_columns(data.features, columns))
        self._workers = workers
        self._places = {int(column): place for place, column in enumerate(columns)}
        self._hashes = row_hashes(self._data.features)
        named = [self._places[column] for column in categorical if column in self._places]
        table = code_table(self._data, named, data.weights if weights is None else weights, workers)
        self._order = np.lexsort((table.weights, table.target, self._hashes))
        self._table = table.take(self._order)
        self._batch = Batch(np.arange(table.rows), _thinned(self._table))

    def out_of_fold(self, columns: Sequence[int], seed: int = 0, folds: int = FOLDS) -> np.ndarray:
        """Predict each row by a model that has seen neither it, nor a row equal to it, nor its group."""
        units = units_of(self._hashes, self._data.sources)
        if self._data.sources is None and is_coarse(self._table.levels, units.levels):
            units = Partition.of(self._order.argsort(), len(self._order))
        fold_of = stratified_folds(units, self._data.label.partition, folds, seed)[self._order]
        models = self._fitted(columns, fold_of != np.arange(folds)[:, None])
        return self._predictions(models.held_out_margins())

    def fit_predict(self, columns: Sequence[int], training: np.ndarray) -> np.ndarray:
        """Fit to the rows that `training` flags, and predict every row."""
        return self._predictions(self._fitted(columns, training[None, self._order]).margins[0])

    def rough_error(self, columns: Sequence[int], training: np.ndarray) -> float:
        """Fit a few small trees to the rows that `training` flags, and return the squared error of the others."""
        places = sorted(self._places[column] for column in columns)
        growth = Growth(trees=4 if places else 0, leaves=min(12, _growth(self._table.rows).leaves), rate=0.8)
        return Models(self._table, training[None, self._order].copy()).trial(
            places or [0], self._batch, growth
        )

    def _fitted(self, columns: Sequence[int], training: np.ndarray) -> Models:
        table = self._table
        models = Models(table, np.ascontiguousarray(training))
        if len(columns):
            places = sorted(self._places[column] for column in columns)
            models.extend(places, self._batch, _growth(table.rows), self._workers)
        return models

    def _predictions(self, margins: np.ndarray) -> np.ndarray:
        table = self._table
        if table.regression:
            predicted = table.centre + table.spread * margins[:, 0].astype(float)
        else:
            predicted = margins.argmax(axis=1) if table.classes > 2 else (margins[:, 0] > 0).astype(np.intp)
        in_given_order = np.empty_like(predicted)
        in_given_order[self._order] = predicted
        return in_given_order


def _growth(rows: int) -> Growth:
    """Grow smaller trees, more slowly, on few rows. Otherwise all columns would do worse than a few."""
    share = min(1, rows / 3000)
    return Growth(trees=30, leaves=round(3 + 28 * share), rate=0.2 + 0.2 * share)


def _thinned(table: CodedTable) -> np.ndarray:
    """Let every n-th row of a large class weigh for n, if there are many classes, since each row costs for each.

    With few classes all rows are kept, because a rare attack can hide in a large class.
    """
    if table.classes < 8:
        return table.weights
    weights = table.weights.copy()
    for large in np.flatnonzero(np.bincount(table.target.astype(np.intp)) >= 2 * _MOST_CLASS_ROWS):
        rows = np.flatnonzero(table.target == large)
        step = len(rows) // _MOST_CLASS_ROWS
        weights[rows] *= step * (np.arange(len(rows)) % step == 0)
    return weights
