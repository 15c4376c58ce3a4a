"""A greedy selection seen as a race between the attacked columns and their rivals, step by step.

From it comes a smooth loss for the attacker, and the loss's slope along every entropy that the criterion reads.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.info.sums import entropy_of
from ironsieve.poison.attacks.tables import GrowingTables
from ironsieve.selection.criterion import Criterion, Pair
from ironsieve.selection.greedy import TIE, next_step

_NUDGE = 1e-6
_NUDGES = _NUDGE * np.eye(len(Pair._fields))[:, :, None, None]


class Goal(NamedTuple):
    """What an attack wants of a selection of k columns."""

    attacked: np.ndarray
    """A mask of the columns to keep out or, with `promote`, to bring in."""
    promote: bool
    forced: tuple[int, ...]
    k: int


class Slopes(NamedTuple):
    """The slopes of the attacker's loss along the entropies of some tables, each of a given column s and every f."""

    givens: np.ndarray
    """The first is -1, for no column."""
    offsets: np.ndarray
    """Where each one's lines start in the counts."""
    by_table: np.ndarray
    """By (given, f): along H(f, s) and along H(f, s, class)."""
    steepness: np.ndarray
    """The larger of the two, or -1 where f is s."""
    label: float
    """Along H(class)."""
    is_won: bool
    """Whether the attacker has reached the goal."""

    def at_least(self, share: float) -> np.ndarray:
        """Flag the tables that are at least this share as steep as the steepest."""
        return self.steepness >= share * self.steepness.max()


class ScoreGaps:
    """The picks go to the rivals alone. An attacked column that leads at no step is out."""

    def __init__(self, criterion: Criterion, tables: GrowingTables, goal: Goal) -> None:
        self.criterion, self.tables, self.goal = criterion, tables, goal
        self.h_y = entropy_of(tables.class_sizes)
        self._count()
        self.relevance = self.alone[0] + self.h_y - self.alone[1]
        combined = criterion.start(self.relevance)
        open_ = ~goal.attacked
        rivals = int(np.count_nonzero(open_))
        self.scores = np.empty((min(goal.k, rivals + 1), len(open_)))
        self.open = np.empty(self.scores.shape, bool)
        self.path: list[int] = []
        self._slots: list[int] = []
        for step in range(len(self.scores)):
            if step and criterion.term:
                self._slots.append(tables.slot(self.path[-1]))
                if self._slots[-1] >= len(self._joints):
                    self._count()
                combined = criterion.absorb(combined, self._terms[self._slots[-1] - 1])
            self.scores[step] = criterion.score(self.relevance, combined, step)
            self.open[step] = open_
            if step < rivals:
                forced = goal.forced[step] if step < len(goal.forced) else None
                self.path.append(next_step(self.scores[step], open_, forced).column)

    def _count(self) -> None:
        """Find the terms for every column that has a slot at once."""
        self._joints = self.tables.of_every_slot()
        self.alone = self._joints[0]
        if self.criterion.term and len(self._joints) > 1:
            pair = self._pair(self.tables.givens[1:, None], self._joints[1:, 0], self._joints[1:, 1])
            self._terms = self.criterion.term(pair) + np.zeros_like(pair.h_fs)

    def _keeps_out(self) -> bool:
        """Whether no attacked column leads at any step."""
        free = slice(len(self.goal.forced), None)
        bars = np.where(self.open[free], self.scores[free], -np.inf).max(axis=1, keepdims=True)
        return bool((self.scores[free, self.goal.attacked] < bars - TIE).all())

    def _pair(self, selected: int | np.ndarray, h_fs: np.ndarray, h_fsy: np.ndarray) -> Pair:
        h_f, h_fy = self.alone
        return Pair(h_f, h_f[selected], self.h_y, h_fs, h_fy, h_fy[selected], h_fsy)

    def slopes(self, reach: float, sharpness: float) -> Slopes:
        """`reach` is about how many bits the attacker can move an entropy by: nearer rivals count for more."""
        criterion, steps, width = self.criterion, *self.scores.shape
        given = np.array(self.path[: len(self._slots)], int)
        of_relevance = np.full((steps, width), float(criterion.with_relevance or not criterion.term))
        of_relevance[0] = 1
        of_terms = np.zeros((steps, len(given), width))
        partials = np.zeros((len(Pair._fields), len(given), width))
        if criterion.term and len(given):
            pair = self._pair(given[:, None], *self._joints[self._slots].swapaxes(0, 1))
            terms = self._terms[np.array(self._slots) - 1]
            # One call nudges each entropy in turn, along a new first axis.
            nudged = Pair(*(value + nudges for value, nudges in zip(pair, _NUDGES, strict=True)))
            partials += (criterion.term(nudged) - terms) / _NUDGE
            partials = partials.round(4).clip(-50, 50)
            of_terms += np.tri(steps, len(given), -1)[:, :, None]
            if criterion.combine == "mean":
                of_terms /= np.maximum(1, np.arange(steps))[:, None, None]
            elif criterion.combine == "min":
                of_terms *= np.exp(np.minimum(0, (self.scores[:, None] - terms) * sharpness / reach))
                of_relevance *= np.exp(np.minimum(0, (self.scores - self.relevance) * sharpness / reach))
                total = of_terms.sum(axis=1) + of_relevance
                of_terms, of_relevance = of_terms / total[:, None], of_relevance / total
        sensitivity = (of_terms * np.abs(partials).max(axis=0)).sum(axis=1) + of_relevance
        scale = np.maximum(sensitivity.mean(axis=1, keepdims=True), 1e-9)
        pull = self._pull(self.scores / scale / reach, sharpness) / scale

        by_term = np.einsum("sc,sgc->gc", pull, of_terms) * partials
        slope = dict(zip(Pair._fields, by_term, strict=True))
        by_relevance = (pull * of_relevance).sum(axis=0)
        singles = np.column_stack(
            [slope["h_f"].sum(axis=0) + by_relevance, slope["h_fy"].sum(axis=0) - by_relevance]
        )
        singles[given] += np.column_stack([slope["h_s"].sum(axis=1), slope["h_sy"].sum(axis=1)])
        by_table = np.concatenate([[singles], np.stack([slope["h_fs"], slope["h_fsy"]], axis=-1)])
        steepness = np.maximum(np.abs(by_table[..., 0]), np.abs(by_table[..., 1]))
        steepness[1 + np.arange(len(given)), given] = -1
        offsets, label = self.tables.offsets[[0, *self._slots]], slope["h_y"].sum() + by_relevance.sum()
        return Slopes(
            np.append(-1, given), offsets, by_table, steepness, label, self._keeps_out() != self.goal.promote
        )

    def _pull(self, scores: np.ndarray, sharpness: float) -> np.ndarray:
        """The loss's slope along each score, with scores in units of the attacker's reach."""
        goal = self.goal
        rivals = np.where(self.open, scores, -1e9)
        bar = rivals.max(axis=1, keepdims=True)
        leads = np.where(goal.attacked, scores - bar, -1e9)
        leads[: len(goal.forced)] = -1e9
        at_step = _softmax(leads * sharpness, axis=0) * goal.attacked
        if np.count_nonzero(goal.attacked) > 1:  # Spend most on the columns whose fate is open.
            at_step /= 1 + (leads.max(axis=0) / 2) ** 2
        pull = at_step - at_step.sum(axis=1, keepdims=True) * _softmax(rivals * sharpness, axis=1)
        # Columns far from the race cost nothing to set, so they get a faint pull too.
        pull[-1] -= 1e-3 * self.open[-1]
        return -pull if goal.promote else pull


def _softmax(values: np.ndarray, axis: int) -> np.ndarray:
    weights = np.exp(values - values.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
