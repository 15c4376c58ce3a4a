"""Add one column at a time to held-out models of the label."""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.models import Batch, Models
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.parallel.threads import Workers
from ironsieve.selection.residual.effort import effort_for
from ironsieve.selection.residual.evidence import Misfit
from ironsieve.selection.residual.pairs import telling_pair
from ironsieve.selection.residual.screening import promise

_MOST_ROUNDS = 6
_MOST_ROUNDS_ON_ALL = 20


class Gain(NamedTuple):
    """A pick, the held-out bits that it adds, and whether that is more than chance."""

    column: int
    bits: float
    is_real: bool


class Search:
    """The models of the picks so far, one for each row of `training`. They are continued, and never refitted."""

    def __init__(self, table: CodedTable, training: np.ndarray, seed: int, workers: Workers) -> None:
        self._table = table
        self._workers = workers
        self._effort = effort_for(table)
        self._random = np.random.default_rng(seed)
        self._models = Models(table, training)
        self._pair: list[int] | None = None
        """Two columns that may tell together; empty if none were found, and None if a search is due."""
        self._pair_gain = math.inf
        self._has_stalled = False
        self.picks: list[int] = []
        self.free = np.ones(len(table.levels), bool)
        self.misfit = Misfit.of(self._models)
        self.bits_left = Misfit.of_no_columns(table).bits
        """The least held-out loss so far. A pick earns nothing by undoing what uneven folds or earlier trees cost."""

    def add(self, column: int) -> Gain:
        """Pick this column."""
        return self._adopt(column, self._hard_rows(), self.picks)

    def add_best(self, room: int) -> list[Gain]:
        """Pick the best column or, if there is `room` for two, perhaps a pair that tells only together."""
        batch = self._hard_rows()
        best, error = self._best_in_trials(self._promising(batch), batch)
        if room > 1 and (pair := self._better_pair(batch, error)):
            self._pair = None
            # Beside the earlier picks, the trees would seldom start on a column that tells nothing alone.
            return [self._adopt(pair[0], batch, self.picks), self._adopt(pair[1], batch, pair[:1])]
        gain = self._adopt(best, batch, self.picks)
        if not gain.is_real and len(self.picks) > 1 and not self._has_stalled:
            self._pair, self._has_stalled = None, True  # The earlier picks may have outshone a pair.
        return [gain]

    def with_all_columns(self) -> Misfit:
        """Fit fresh models to every column for as long as their held-out loss falls, and return that loss."""
        table, growth = self._table, self._effort.adoption._replace(rate=0.25, memory=1.0)
        models = Models(table, self._models.training)
        best = Misfit.of(models)
        for seed in range(_MOST_ROUNDS_ON_ALL):
            batch = best.hard_rows(2 * self._effort.batch_rows, np.random.default_rng(seed))
            models.extend(range(len(self.free)), batch.padded(table.rows), growth, self._workers)
            misfit = Misfit.of(models)
            if misfit.bits >= best.bits:
                break
            best = misfit
        return best

    def _hard_rows(self) -> Batch:
        return self.misfit.hard_rows(self._effort.batch_rows, self._random)

    def _promising(self, batch: Batch) -> list[int]:
        picks = self.picks
        contexts = [[], picks, picks[-1:], self._random.permutation(picks)[:2].tolist()][: len(picks) + 1]
        scores = promise(
            self._table, batch, self.misfit.margins, self._models.priors[0], contexts, self._workers
        )
        free = np.flatnonzero(self.free)
        return free[np.argsort(-scores[free], kind="stable")[: self._effort.candidates]].tolist()

    def _best_in_trials(self, candidates: list[int], batch: Batch) -> tuple[int, float]:
        """The candidate that leaves the least held-out error, and that error."""
        models, growth = self._models, self._effort.trial
        errors = self._workers.map(
            lambda column: models.trial([*self.picks, column], batch, growth),
            candidates,
            self._workers.worth(len(candidates) * models.nanoseconds(len(batch.rows), growth)),
        )
        return candidates[errors.index(min(errors))], min(errors)

    def _better_pair(self, batch: Batch, rival_error: float) -> list[int]:
        """A pair that lowers the error more, for each of its columns, than the best single column does."""
        if self._pair is None:
            self._pair, self._pair_gain = telling_pair(self._table, self.misfit.slopes, self.free), math.inf
        if not self._pair or not self.free[self._pair].all():
            return []
        growth = self._effort.trial
        before = self._models.trial(self._pair, batch, growth._replace(trees=0))
        needed = 2 * max(0, before - rival_error)
        if self._pair_gain > needed:  # Its gain seldom grows, so it is tried again only once it could win.
            self._pair_gain = before - self._models.trial(self._pair, batch, growth._replace(trees=4))
        return self._pair if self._pair_gain > needed else []

    def _adopt(self, column: int, batch: Batch, beside: list[int]) -> Gain:
        """Continue the models with a column. What as many trees on the earlier picks gain is not credited to it."""
        growth = self._effort.adoption
        without, before = self._models.copy(), self.misfit
        for _ in range(_MOST_ROUNDS):
            rows, previous = batch.padded(self._table.rows), self.misfit
            self._models.extend([*beside, column], rows, growth, self._workers)
            self.misfit = Misfit.of(self._models)
            if self.picks and self.misfit.bits < before.bits:
                without.extend(self.picks, rows, growth, self._workers)
                before = min(before, Misfit.of(without), key=lambda misfit: misfit.bits)
            if not self.misfit.is_far_below(previous):
                break
            batch, beside, growth = self._hard_rows(), self.picks, growth._replace(memory=1.0)
        is_real = self.misfit.beats(before, int(self.free.sum()))
        self.picks.append(column)
        self.free[column] = False
        bits = max(0.0, min(before.bits, self.bits_left) - self.misfit.bits)
        self.bits_left = min(self.bits_left, self.misfit.bits)
        return Gain(column, bits, is_real)
