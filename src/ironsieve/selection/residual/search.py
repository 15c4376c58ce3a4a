"""Add one column at a time to held-out models of the label."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.models import Batch, Models
from ironsieve.heldout.boosting.trees import Growth
from ironsieve.parallel.threads import Workers
from ironsieve.selection.residual.effort import effort_for
from ironsieve.selection.residual.evidence import Misfit
from ironsieve.selection.residual.interactions import telling_set, upper_halves
from ironsieve.selection.residual.screening import promise
from ironsieve.selection.residual.setting import Setting

_MOST_ROUNDS = 6
_PICKS_FOR_EACH_MORE = 5
_CLEAR_PAIR = 6
"""A pair whose chi-square passes by less may be chance, and must not take the place of a triple."""
_MOST_BESIDE = 32
"""New trees get so many of the earlier picks, so that a late pick takes no longer than an early one."""
_CELL_MEANS = Growth(trees=2, leaves=8, rate=0.7, caution=0.0)


class Gain(NamedTuple):
    """A pick, and what it brought.

    Attributes:
        columns: One column of the table, or several that go together.
        bits: The held-out information that it adds.
        score: The held-out score with it.
        is_real: Whether it adds more than the best of the columns would by chance.
        spent: What the picks up to this one cost.
    """

    columns: Sequence[int]
    bits: float
    score: float
    is_real: bool
    spent: float = 0.0


class _State(NamedTuple):
    """The models of some picks, what they get wrong, and the least loss so far."""

    models: Models
    misfit: Misfit
    score: float
    bits_left: float
    picks: list[int]


class ResidualSearch:
    """Orders the columns of a setting. The models are continued with each pick, and never refitted.

    With costs, a candidate's gain is divided by its cost to the power of `thrift`.
    """

    def __init__(self, setting: Setting, seed: int, workers: Workers, thrift: float = 0.0) -> None:
        table = setting.table
        self._setting, self._table, self._workers = setting, table, workers
        self._effort = effort_for(table)
        self._random = np.random.default_rng(seed)
        self._prices = (setting.costs + (setting.costs.mean() or 1) / 100) ** thrift
        self._spent = 0.0
        self._at_first = Misfit.of_no_columns(table)
        self._free = setting.free & setting.budget.allows(setting.costs)
        models = Models(table, setting.training)
        misfit = Misfit.of(models)
        self._state = _State(models, misfit, setting.score(misfit.margins), self._at_first.bits, [])
        self._joint: list[int] | None = None
        """Columns that may tell together; empty if none were found, and None if a search is due."""
        self._joint_gain = math.inf

    @property
    def is_out_of_money(self) -> bool:
        """Whether columns are left, but none that the budget allows."""
        return not self._free.any() and np.delete(self._setting.free, self._state.picks).any().item()

    def forced(self, columns: Sequence[int]) -> Iterator[Gain]:
        """Pick these columns."""
        for column in columns:
            if column not in self._state.picks:
                yield self._kept(*self._tried(self._state, column))

    def promising(self, room: int) -> Iterator[Gain]:
        """Pick at most so many columns, each of which beats chance beside the picks or is relevant alone.

        Many gains that are too small to prove add up, but only a column that tells something alone is trusted so.
        """
        has_stalled, among = False, np.ones_like(self._free)
        while (self._free & among).any() and room > 0:
            ranked = self._ranked(among, room)
            gains = self._jointly(room, ranked[0][1])
            for column, _ in [] if gains else ranked:
                if not self._free[column]:
                    continue
                gain, state = self._tried(self._state, column)
                if not gain.is_real and not has_stalled:
                    has_stalled = True
                    self._look_for_joint(room, True)  # The earlier picks may have outshone a pair.
                    if found := self._jointly(room, 0.0):
                        has_stalled, gains = False, found
                        break
                if not gain.is_real and not self._setting.relevant[column]:
                    among = self._setting.relevant
                    break
                gains.append(self._kept(gain, state))
            room -= len(gains)
            yield from gains

    def remaining(self) -> Iterator[Gain]:
        """Pick the other columns, the best first."""
        while self._free.any():
            for column, _ in self._ranked(self._free, len(self._free)):
                if self._free[column]:
                    yield self._kept(*self._tried(self._state, column))

    def _ranked(self, among: np.ndarray, room: int) -> list[tuple[int, float]]:
        """Try the most promising columns, and give the best with their gains. Late picks are made several at once."""
        models, misfit, *_, picks = self._state
        batch, growth = misfit.hard_rows(self._effort.batch_rows, self._random), self._effort.trial
        beside, count = self._beside(picks), max(1, len(picks) // _PICKS_FOR_EACH_MORE)
        contexts = [[], beside, picks[-1:], self._random.permutation(picks)[:2].tolist()][: len(picks) + 1]
        promises = promise(self._table, batch, misfit.margins, models.priors[0], contexts, self._workers)
        free = np.flatnonzero(self._free & among)
        ranks = np.argsort(-(promises / self._prices)[free], kind="stable")
        candidates = free[ranks[: max(self._effort.candidates, 2 * count)]].tolist()
        sets = [[*beside, *self._setting.bundle(column)] for column in candidates]
        trials = [(columns, growth) for columns in sets]
        # The order of equally priced columns does not need their gains, unless a joint set competes with them.
        if self._joint != [] or self._prices.min() < self._prices.max():
            trials.append((beside or sets[0], growth._replace(trees=growth.trees * bool(beside))))
        errors = self._workers.map(
            lambda trial: models.trial(trial[0], batch, trial[1]),
            trials,
            self._workers.worth(len(trials) * models.nanoseconds(len(batch.rows), growth)),
        )
        gains = (errors[-1] - np.array(errors[: len(sets)])) / batch.weights.sum(dtype=float)
        worth = np.where(gains > 0, gains / self._prices[candidates], gains * self._prices[candidates])
        return [
            (candidates[each], worth[each]) for each in np.argsort(-worth, kind="stable")[: min(room, count)]
        ]

    def _beside(self, picks: list[int]) -> list[int]:
        return (
            picks if len(picks) <= _MOST_BESIDE else self._random.permutation(picks)[:_MOST_BESIDE].tolist()
        )

    def _look_for_joint(self, room: int, is_stuck: bool) -> list[int]:
        """Look for a pair. Three columns take longer, so they are for when most of the label is still a puzzle."""
        table, misfit = self._table, self._state.misfit
        found = telling_set(table, misfit.slopes, self._free, 2)
        if room > 2 and (is_stuck or 0 < found[0] < _CLEAR_PAIR) and misfit.share_of(self._at_first) > 0.5:
            found = max(found, telling_set(table, misfit.slopes, self._free, 3))
        self._joint, self._joint_gain = found[1], math.inf
        return self._joint

    def _jointly(self, room: int, rival: float) -> list[Gain]:
        """Pick columns that tell only together, if they gain more for their price than the best single one."""
        joint = self._look_for_joint(room, False) if self._joint is None else self._joint
        needed = max(0.0, rival) * self._prices[joint].sum()
        # Its gain seldom grows, so it is tried again only once it could win.
        if not 0 < len(joint) <= room or self._joint_gain <= needed or not self._can_pay_for(joint):
            return []
        # Trees would seldom start on a column that tells nothing alone, so they are given its halves.
        halves = upper_halves(self._table.codes[:, joint]).astype(np.uint8, order="C")
        models, rows = self._state.models.copy(), Batch(np.arange(self._table.rows), self._table.weights)
        models.table = replace(
            self._table, codes=halves, levels=np.full(len(joint), 2), named=np.zeros(len(joint), bool)
        )
        before, after = (
            models.trial(range(len(joint)), rows, each)
            for each in (_CELL_MEANS._replace(trees=0), _CELL_MEANS)
        )
        self._joint_gain = (before - after) / rows.weights.sum(dtype=float)
        if self._joint_gain <= needed:
            return []
        models.extend(range(len(joint)), rows, _CELL_MEANS, self._workers)
        models.table = self._table
        idle = [Gain(self._setting.bundle(column), 0.0, self._state.score, True) for column in joint[:-1]]
        last, state = self._tried(self._state, joint[-1], models, joint[:-1])
        self._joint = None if last.is_real else []
        return [self._kept(gain, state) for gain in (*idle, last)] if last.is_real else []

    def _can_pay_for(self, columns: list[int]) -> bool:
        setting = self._setting
        are_apart = len({setting.bundle(column)[0] for column in columns}) == len(columns)
        return (
            are_apart
            and self._free[columns].all()
            and setting.budget.allows(self._spent + setting.costs[columns].sum())
        )

    def _tried(
        self, state: _State, column: int, started: Models | None = None, partners: Sequence[int] = ()
    ) -> tuple[Gain, _State]:
        """Continue the models with a column. What as many trees on the earlier picks gain is not credited to it."""
        setting, growth = self._setting, self._effort.adoption
        models, without = started or state.models.copy(), state.models.copy()
        misfit = before = state.misfit
        # Only a noisy label lets a model learn what it had better forget.
        growth = growth._replace(memory=1 - (1 - growth.memory) * state.misfit.share_of(self._at_first))
        new = [each for member in (*partners, column) for each in setting.bundle(member)]
        for _ in range(_MOST_ROUNDS):
            rows = misfit.hard_rows(self._effort.batch_rows, self._random).padded(self._table.rows)
            previous, beside = misfit, self._beside(state.picks)
            models.extend([*beside, *new], rows, growth, self._workers)
            misfit = Misfit.of(models)
            if beside and misfit.bits < before.bits:
                without.extend(beside, rows, growth, self._workers)
                before = min(before, Misfit.of(without), key=lambda each: each.bits)
            if not misfit.is_far_below(previous):
                break
            growth = growth._replace(memory=1.0)
        score = setting.score(misfit.margins)
        bits = max(0.0, min(before.bits, state.bits_left) - misfit.bits)
        gain = Gain(setting.bundle(column), bits, score, misfit.beats(before, int(self._free.sum()) or 1))
        return gain, _State(models, misfit, score, min(state.bits_left, misfit.bits), [*state.picks, *new])

    def _kept(self, gain: Gain, state: _State) -> Gain:
        self._state = state
        self._spent += float(self._setting.costs[gain.columns[0]])
        self._free[list(gain.columns)] = False
        self._free &= self._setting.budget.allows(self._spent + self._setting.costs)
        return gain._replace(spent=self._spent)
