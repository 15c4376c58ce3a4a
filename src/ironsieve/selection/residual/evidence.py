"""What held-out models get wrong, and how many bits one set of models gains over another."""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.models import Batch, Models, prior_of, residuals
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.selection.methods.independence import log_p_values

_BINS = 16
_LABEL_BINS = 8
_LEAST_SHARE = 1e-4
"""Added to each probability, and to the variance of a numeric target's residuals, so that no loss is infinite."""
_EVEN_SHARE = 0.2
"""Even a row that is predicted perfectly is drawn this often, beside the average row."""
_MOST_REPEATS = 32
"""A row that is repeated more often is taken as several observations."""
_CAUTION = 4
"""In nats. With this, about one table of pure noise in 50 gets a pick."""


class Misfit(NamedTuple):
    """How each row of a table is predicted by the models that did not learn from it.

    Attributes:
        margins: Each row's mean margins in those models.
        slopes: Each row's curvature and residuals.
        losses: Each row's loss in bits: its cross-entropy, or for a numeric target that of a normal residual.
        bits: Their weighted mean.
    """

    table: CodedTable
    margins: np.ndarray
    slopes: np.ndarray
    losses: np.ndarray
    bits: float

    @staticmethod
    def of(models: Models) -> "Misfit":
        return Misfit._at(models.table, models.held_out_margins())

    @staticmethod
    def of_no_columns(table: CodedTable) -> "Misfit":
        """That of the whole table's class shares or mean. Its bits are the label's entropy."""
        prior = prior_of(table, table.weights).astype(np.float32)
        return Misfit._at(table, np.tile(prior, (table.rows, 1)))

    @staticmethod
    def _at(table: CodedTable, margins: np.ndarray) -> "Misfit":
        slopes, shares, _ = residuals(
            margins, table.target, np.ones(table.rows, np.float32), table.regression
        )
        if table.regression:
            squares = np.square(slopes[:, 1])
            variance = _mean(squares, table) + _LEAST_SHARE
            losses = (math.log2(variance) + (squares + _LEAST_SHARE) / (variance * math.log(2))) / 2
        else:
            own = 1 - np.abs(slopes[:, 1]) if table.classes == 2 else shares.take(table.own_cells)
            losses = -np.log2(own + _LEAST_SHARE)
        return Misfit(table, margins, slopes, losses, _mean(losses, table))

    def beats(self, other: "Misfit", candidates: int) -> bool:
        """Whether these models are better than the best of so many columns of noise would make `other`."""
        gain, weights = other.bits - self.bits, self.table.weights
        squares = np.square(other.losses - self.losses - gain)
        error = math.sqrt((squares * weights * np.minimum(weights, _MOST_REPEATS)).sum(dtype=float))
        # The best noise column gains about log(candidates) nats, which is half as many squared standard errors.
        # The second test holds where the weights are uneven, the first where the rows are too few for the second.
        luck = math.log(candidates) + _CAUTION
        nats = gain * self.table.rows * math.log(2)
        return nats > luck and gain * float(weights.sum(dtype=float)) > error * math.sqrt(luck / 2)

    def is_far_below(self, earlier: "Misfit") -> bool:
        """Whether the loss is falling so fast that more trees are worth their time."""
        gain = earlier.bits - self.bits
        return gain > 0.1 or (not self.table.regression and gain > max(0.01, self.bits / 8))

    def share_of(self, earlier: "Misfit") -> float:
        """The share of that cross-entropy, or of that variance, which is left. It is at most 1."""
        return min(1, 4 ** (self.bits - earlier.bits) if self.table.regression else self.bits / earlier.bits)

    def hard_rows(self, count: int, random: np.random.Generator) -> Batch:
        """Draw about `count` rows, mostly of those in doubt, with weights that make them stand for all."""
        table = self.table
        if table.rows <= count:
            return Batch(np.arange(table.rows), table.weights)
        errors = self.slopes[:, 1 : table.outputs + 1]
        doubt = np.sqrt(
            np.einsum("ij,ij->i", errors, errors) + (0 if table.regression else self.slopes[:, 0] / 4)
        )
        chances = table.weights * (doubt + _EVEN_SHARE * doubt.mean() + 1e-9)
        for _ in range(3):
            chances = np.minimum(chances * (count / chances.sum()), 1)
        rows = np.flatnonzero(random.random(table.rows, np.float32) < chances)
        return Batch(rows, table.weights[rows] / chances[rows])


def log_p_alone(table: CodedTable) -> np.ndarray:
    """For each column, find the log probability that noise tells as much alone. Repeated rows count once."""
    classes = table.target.astype(np.intp)
    if table.regression:
        classes = np.sort(table.target).searchsorted(table.target) * _LABEL_BINS // table.rows
    count = int(classes.max()) + 1
    tables = np.zeros((1, count, _BINS, len(table.levels)))
    cells = classes * _BINS
    for column, levels in enumerate(table.levels.tolist()):
        bins = (
            np.arange(levels) % _BINS
            if table.named[column]
            else np.arange(levels) * min(levels, _BINS) // levels
        )
        tables[..., column] = np.bincount(cells + bins[table.codes[:, column]], None, count * _BINS).reshape(
            count, -1
        )
    return log_p_values(tables, np.where(table.named, 0, _BINS), table.regression)


def _mean(values: np.ndarray, table: CodedTable) -> float:
    return float((values * table.weights).sum(dtype=float) / table.weights.sum(dtype=float))
