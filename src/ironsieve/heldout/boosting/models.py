"""Boosted models that each learn from some rows of a table, and can be continued on other columns."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.heldout.boosting.losses import fill_shares, fill_slopes, lanes_for, squared_error
from ironsieve.heldout.boosting.quads import single
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.boosting.trees import Growth, grow
from ironsieve.parallel.threads import Workers


class Batch(NamedTuple):
    """Some rows of a table, and the weight that each has among them. A row of weight 0 is only predicted."""

    rows: np.ndarray
    weights: np.ndarray

    def padded(self, rows: int) -> "Batch":
        """The same, with the other rows of a table of so many at a weight of 0."""
        weights = np.zeros(rows, np.float32)
        weights[self.rows] = self.weights
        return Batch(np.arange(rows), weights)


class Models:
    """One model for each row of `training`, which flags the table's rows that the model may learn from.

    A model is nothing but its `margins`, which start at the class shares or the mean of its training rows.
    """

    def __init__(self, table: CodedTable, training: np.ndarray) -> None:
        self.table = table
        self.training = training
        self.priors = np.array([prior_of(table, table.weights * flags) for flags in training], np.float32)
        self.margins = np.repeat(self.priors[:, None], table.rows, axis=1)

    def copy(self) -> "Models":
        twin = copy(self)
        twin.margins = self.margins.copy()
        return twin

    def trial(self, columns: Sequence[int], batch: Batch, growth: Growth) -> float:
        """Return the squared error that the held-out rows of `batch` would have after `extend`."""
        return self._boost(slice(None), columns, batch, growth, False)

    def extend(self, columns: Sequence[int], batch: Batch, growth: Growth, workers: Workers) -> None:
        """Add trees on these columns to each model. `batch` should hold every row, if only with a weight of 0."""
        workers.split(
            lambda start, stop: self._boost(slice(start, stop), columns, batch, growth, True),
            len(self.training),
            self.nanoseconds(len(batch.rows), growth),
        )

    def nanoseconds(self, rows: int, growth: Growth) -> float:
        """Roughly how long a trial or an extension takes."""
        return 15 * len(self.training) * rows * growth.trees

    def held_out_margins(self) -> np.ndarray:
        """Each row's mean margins in the models that do not learn from it."""
        return _held_out_mean(self.margins, self.training)

    def _boost(self, which: slice, columns: Sequence[int], batch: Batch, growth: Growth, keep: bool) -> float:
        table, chosen = self.table, np.array(columns, np.uintp)
        return _boost(
            table.codes,
            chosen,
            table.levels,
            table.named[chosen],
            table.target,
            table.regression,
            *batch,
            self.training[which],
            self.priors[which],
            self.margins[which],
            growth,
            keep,
        )


def prior_of(table: CodedTable, weights: np.ndarray) -> np.ndarray:
    """The margins of a model that has learned from rows of these weights, but from none of the columns."""
    weights = weights.astype(float)
    if table.regression:
        return np.array([(weights * table.target).sum() / max(weights.sum(), 1e-30)])
    logs = np.log(np.bincount(table.target.astype(np.intp), weights, table.classes) + 0.5)
    return logs[1:] - logs[0] if table.classes == 2 else logs - logs.mean()


def predicted_values(table: CodedTable, margins: np.ndarray) -> np.ndarray:
    """Turn margins into the probability of each class, or into a column of numbers."""
    if table.regression:
        return table.centre + table.spread * margins.astype(float)
    margins = margins if table.classes > 2 else np.column_stack([-margins, margins]) / 2
    odds = np.exp(margins.clip(-40, 40))
    return odds / np.einsum("ij->i", odds)[:, None]


@kernel
def residuals(
    margins: np.ndarray, target: np.ndarray, weights: np.ndarray, regression: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each row's slopes, its class probabilities, and what a split would gain by chance."""
    slopes = np.empty((len(margins), lanes_for(margins.shape[1])), np.float32)
    shares = np.empty(margins.shape, np.float32)
    return slopes, shares, fill_slopes(margins, target, weights, regression, shares, slopes)


@kernel
def _held_out_mean(margins: np.ndarray, training: np.ndarray) -> np.ndarray:
    models, rows, outputs = margins.shape
    mean = np.empty((rows, outputs), np.float32)
    for row in range(rows):
        for output in range(outputs):
            total, count = single(0), single(0)
            for model in range(models):
                held_out = single(not training[model, row])
                total += held_out * margins[model, row, output]
                count += held_out
            mean[row, output] = total / count
    return mean


@kernel
def _boost(
    table: np.ndarray,
    columns: np.ndarray,
    levels: np.ndarray,
    named: np.ndarray,
    target: np.ndarray,
    regression: bool,
    rows: np.ndarray,
    weights: np.ndarray,
    training: np.ndarray,
    priors: np.ndarray,
    margins: np.ndarray,
    growth: Growth,
    keep: bool,
) -> float:
    """Copy what each model reads, with its training rows first, and grow its trees on the copy."""
    count, width, outputs = len(rows), len(columns), margins.shape[2]
    starts = np.empty(width + 1, np.int64)
    starts[0] = 0
    for column in range(width):
        starts[column + 1] = starts[column] + levels[columns[column]]
    places = np.empty(count, np.uint32)
    own_codes = np.empty((count, width), np.uint8)
    own_target = np.empty(count, np.float32)
    own_weights = np.empty(count, np.float32)
    own_margins = np.empty((count, outputs), np.float32)
    error, memory = 0.0, single(growth.memory)
    for model in range(len(training)):
        learned, back = 0, count - 1
        for position in range(count):
            row = np.uintp(rows[position])
            learns = training[model, row] & (weights[position] > 0)
            place = np.uintp(back + learns * (learned - back))
            learned += learns
            back -= 1 - learns
            places[position], own_target[place], own_weights[place] = place, target[row], weights[position]
            for column in range(width):
                own_codes[place, column] = table[row, columns[column]]
            for output in range(outputs):
                prior = priors[model, output]
                own_margins[place, output] = prior + memory * (margins[model, row, output] - prior)
        grow(own_codes, starts, named, own_target, own_weights[:learned], regression, own_margins, growth)
        if keep:
            for position in range(count):
                for output in range(outputs):
                    margins[model, np.uintp(rows[position]), output] = own_margins[places[position], output]
        else:
            predicted = own_margins[learned:]
            if not regression:
                fill_shares(predicted, predicted)
            for each in range(count - learned):
                error += own_weights[learned + each] * squared_error(
                    predicted, each, own_target[learned + each]
                )
    return error
