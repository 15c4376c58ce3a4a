"""Add one column at a time to held-out models of the label."""

from copy import copy
from typing import NamedTuple

import numpy as np

from ironsieve.boosting.models import Batch, Models
from ironsieve.boosting.table import CodedTable
from ironsieve.boosting.trees import Growth
from ironsieve.parallel.threads import Workers
from ironsieve.selection.methods.residual.evidence import Misfit
from ironsieve.selection.methods.residual.pairs import telling_pair
from ironsieve.selection.methods.residual.screening import promise

_BATCH_ROWS = 4000
_CANDIDATES = 5
_TRIAL_TREES = 2
_TRIAL_RATE = 0.6
_TREES = 4
_RATE = 0.5
_MOST_LEAVES = 16
_ROWS_PER_LEAF = 40
_MEMORY = 1.0
_MOST_ROUNDS = 5
_STILL_LEARNING = 0.1
"""A round of trees that gains this many bits is followed by another."""


class Gain(NamedTuple):
    """A pick, the held-out bits that it adds, and whether that is more than chance."""

    column: int
    bits: float
    is_real: bool


class Search:
    """The models of the picks so far, one for each row of `training`. They are continued, and never refitted."""

    def __init__(self, table: CodedTable, training: np.ndarray, seed: int, workers: Workers) -> None:
        self.table = table
        self.picks: list[int] = []
        self.free = np.ones(len(table.levels), bool)
        self._workers = workers
        self._random = np.random.default_rng(seed)
        self._models = Models(table, training)
        self._leaves = min(_MOST_LEAVES, max(4, table.rows // _ROWS_PER_LEAF))
        self._pair: list[int] = []
        self._seek_pair = True
        self._pairs_may_remain = True
        self.misfit = Misfit.of(self._models)

    def add(self, column: int) -> Gain:
        """Pick this column."""
        return self._adopt(column, self._hard_rows(), [*self.picks, column])

    def add_best(self, room: int) -> list[Gain]:
        """Pick the best column or, if there is `room` for two, perhaps a pair that tells only together."""
        batch = self._hard_rows()
        candidates = [[column] for column in self._promising(batch)]
        errors = self._errors([[*self.picks, *each] for each in candidates], batch)
        best = candidates[errors.index(min(errors))]
        if room > 1 and self._pair_wins(batch, min(errors)):
            first, second = self._pair
            self._seek_pair = True
            return [
                self._adopt(first, batch, [*self.picks, first]),
                self._adopt(second, batch, [first, second]),
            ]
        gain = self._adopt(best[0], batch, [*self.picks, *best])
        if not gain.is_real and self._pairs_may_remain:  # A strong column may have hidden one.
            self._seek_pair, self._pairs_may_remain = len(self.picks) > 1, False
        return [gain]

    def with_all_columns(self) -> Misfit:
        """Fit fresh models to every column, for as long as their held-out loss falls."""
        models = Models(self.table, self._models.training)
        best, columns = Misfit.of(models), range(len(self.free))
        for _ in range(4 * _MOST_ROUNDS):
            batch = best.hard_rows(2 * _BATCH_ROWS, np.random.default_rng(_))
            models.extend(
                columns, self._with_the_rest(batch), Growth(_TREES, self._leaves, _RATE / 2), 1, self._workers
            )
            misfit = Misfit.of(models)
            if misfit.bits >= best.bits:
                break
            best = misfit
        return best

    def _hard_rows(self) -> Batch:
        return self.misfit.hard_rows(_BATCH_ROWS, self._random)

    def _with_the_rest(self, batch: Batch) -> Batch:
        weights = np.zeros(self.table.rows, np.float32)
        weights[batch.rows] = batch.weights
        return Batch(np.arange(self.table.rows), weights)

    def _promising(self, batch: Batch) -> list[int]:
        picks = self.picks
        contexts = [[], picks, picks[-1:], self._random.permutation(picks)[:2].tolist()][: len(picks) + 1]
        slopes = self.misfit.slopes.take(batch.rows, axis=0) * batch.weights[:, None]
        scores = promise(self.table, batch, slopes, self._models.priors[0], contexts, self._workers)
        free = np.flatnonzero(self.free)
        return free[np.argsort(-scores[free], kind="stable")[:_CANDIDATES]].tolist()

    def _errors(self, column_sets: list[list[int]], batch: Batch) -> list[float]:
        growth = Growth(_TRIAL_TREES, self._leaves, _TRIAL_RATE)
        threads = self._workers.worth(len(column_sets) * self._models.nanoseconds(len(batch.rows), growth))
        return self._workers.map(
            lambda each: self._models.trial(each, batch, growth, _MEMORY), column_sets, threads
        )

    def _pair_wins(self, batch: Batch, rival_error: float) -> bool:
        """Whether a pair lowers the error more, for each of its columns, than the best single column."""
        if self._seek_pair:
            self._pair, self._seek_pair = telling_pair(self.table, self.misfit.slopes, self.free), False
        if not self._pair or not self.free[self._pair].all():
            return False
        before = self._models.trial(self._pair, batch, Growth(0, 1, 1.0), _MEMORY)
        after = self._models.trial(self._pair, batch, Growth(_TREES, self._leaves, _TRIAL_RATE), _MEMORY)
        return before - after > 2 * max(0, before - rival_error)

    def _adopt(self, column: int, batch: Batch, columns: list[int]) -> Gain:
        """Continue the models on `columns`. What as many trees on the earlier picks gain is not this column's."""
        growth = Growth(_TREES, self._leaves, _RATE)
        without, before = copy(self._models), self.misfit
        without.margins = without.margins.copy()
        for _ in range(_MOST_ROUNDS):
            rows, previous = self._with_the_rest(batch), self.misfit
            self._models.extend(columns, rows, growth, _MEMORY, self._workers)
            self.misfit = Misfit.of(self._models)
            if self.picks and self.misfit.bits < before.bits:
                without.extend(self.picks, rows, growth, _MEMORY, self._workers)
                before = min(before, Misfit.of(without), key=lambda misfit: misfit.bits)
            if previous.bits - self.misfit.bits < _STILL_LEARNING:
                break
            batch, columns = self._hard_rows(), [*self.picks, column]
        is_real = self.misfit.beats(before, int(self.free.sum()))
        self.picks.append(column)
        self.free[column] = False
        return Gain(column, max(0.0, before.bits - self.misfit.bits), is_real)
