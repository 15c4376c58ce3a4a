"""A greedy selection seen as a race between the attacked columns and their rivals, step by step.

From it comes a smooth loss for the attacker, and the loss's slope along every entropy that the criterion reads.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.info.sums import entropy_of
from ironsieve.poison.attacks.tables import GrowingTables
from ironsieve.selection.criterion import Criterion, Pair
from ironsieve.selection.greedy import TIE, next_step

_NUDGE = 1e-6
_NUDGES = _NUDGE * np.eye(len(Pair._fields))[:, :, None, None]


class Slopes(NamedTuple):
    """The slopes of the attacker's loss along the entropies of some tables, each of a given column s and every f."""

    givens: np.ndarray
    """The first is -1, for no column."""
    by_table: np.ndarray
    """By (given, f): along H(f, s) and along H(f, s, class)."""
    steepness: np.ndarray
    """The larger of the two as a share of the steepest, or negative where f is s."""
    label: float
    """Along H(class)."""
    is_won: bool
    """Whether the attacker has reached the goal."""


class Race(NamedTuple):
    """What an attack wants of a selection of k columns. An attacked column that leads at no step is out."""

    criterion: Criterion
    k: int
    forced: list[int]
    attacked: np.ndarray
    """A mask of the columns to keep out or, with `promote`, to bring in."""
    promote: bool

    def slopes(self, tables: GrowingTables, reach: float, sharpness: float) -> Slopes:
        """`reach` is about how many bits the attacker can move an entropy by: nearer rivals count for more."""
        attacked = self.attacked.copy()
        if attacked.sum() > 1 and self.criterion.term:
            # Columns share pair tables, so an attack on many does best to fight for only the last few at a time.
            picks = self._run(tables, np.ones_like(attacked))[0]
            attacked[picks[attacked[picks]][: -math.ceil(self.k / 4)]] = False
        picks, scores, is_open = self._run(tables, ~attacked)
        given = picks[: len(scores) - 1 if self.criterion.term else 0]
        partials, of_terms, of_relevance = self._derivatives(tables, given, scores, sharpness / reach)

        sensitivity = (of_terms * np.abs(partials).max(axis=0)).sum(axis=1) + of_relevance
        scale = np.maximum(sensitivity.mean(axis=1, keepdims=True), 1e-9)
        pull = self._pull(scores / scale / reach, attacked, is_open, sharpness) / scale
        along = Pair(*(np.einsum("sc,sgc->gc", pull, of_terms) * partials))
        by_relevance = (pull * of_relevance).sum(axis=0)
        singles = np.column_stack(
            [along.h_f.sum(axis=0) + by_relevance, along.h_fy.sum(axis=0) - by_relevance]
        )
        singles[given] += np.column_stack([along.h_s.sum(axis=1), along.h_sy.sum(axis=1)])
        by_table = np.concatenate([[singles], np.stack([along.h_fs, along.h_fsy], axis=-1)])
        steepness = np.maximum(np.abs(by_table[..., 0]), np.abs(by_table[..., 1]))
        steepness[1 + np.arange(len(given)), given] = -1e-300
        steepness /= max(steepness.max(), 1e-300)
        leads = scores[:, attacked] - np.where(is_open, scores, -np.inf).max(axis=1, keepdims=True)
        is_won = (leads[len(self.forced) :] < -TIE).all() != self.promote
        return Slopes(np.append(-1, given), by_table, steepness, along.h_y.sum() + by_relevance.sum(), is_won)

    def _run(self, tables: GrowingTables, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Select among the rivals. Give the picks and, for each step, all scores and which rivals were left."""
        criterion, h_y, (h_f, h_fy) = self.criterion, entropy_of(tables.class_sizes), tables.entropies(-1)
        relevance, picks = h_f + h_y - h_fy, list[int]()
        combined, steps = criterion.start(relevance), []
        for step in range(min(self.k, rivals.sum() + 1)):
            if step and criterion.term:
                s, (h_fs, h_fsy) = picks[-1], tables.entropies(picks[-1])
                term = criterion.term(Pair(h_f, h_f[s], h_y, h_fs, h_fy, h_fy[s], h_fsy))
                combined = criterion.absorb(combined, term)
            steps.append((criterion.score(relevance, combined, step), rivals.copy()))
            if rivals.any():
                forced = self.forced[step] if step < len(self.forced) else None
                picks.append(next_step(steps[-1][0], rivals, forced).column)
        scores, is_open = map(np.array, zip(*steps, strict=True))
        return np.array(picks, int), scores, is_open

    def _derivatives(
        self, tables: GrowingTables, given: np.ndarray, scores: np.ndarray, sharpness: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Differentiate the terms along their entropies, and each step's scores along the terms and the relevance."""
        criterion, (steps, width), (h_f, h_fy) = self.criterion, scores.shape, tables.entropies(-1)
        of_relevance = np.full((steps, width), float(criterion.with_relevance or not criterion.term))
        of_relevance[0] = 1
        of_terms = np.tri(steps, len(given), -1)[:, :, None].repeat(width, axis=2)
        partials = np.zeros((len(Pair._fields), len(given), width))
        if criterion.term and len(given):
            h_fs, h_fsy = np.stack(list(map(tables.entropies, given.tolist())), axis=1)
            h_y = entropy_of(tables.class_sizes)
            pair = Pair(h_f, h_f[given, None], h_y, h_fs, h_fy, h_fy[given, None], h_fsy)
            terms = criterion.term(pair) + np.zeros_like(h_fs)
            # One call nudges each entropy in turn, along a new first axis.
            nudged = criterion.term(Pair(*map(np.add, pair, _NUDGES)))
            partials += ((nudged - terms) / _NUDGE).round(4).clip(-50, 50)
            if criterion.combine == "min":
                of_terms *= np.exp(np.minimum(0, (scores[:, None] - terms) * sharpness))
                of_relevance *= np.exp(np.minimum(0, (scores - pair.relevance) * sharpness))
                total = of_terms.sum(axis=1) + of_relevance
                return partials, of_terms / total[:, None], of_relevance / total
        shares = np.maximum(1, np.arange(steps) * (criterion.combine == "mean"))
        return partials, of_terms / shares[:, None, None], of_relevance

    def _pull(
        self, scores: np.ndarray, attacked: np.ndarray, is_open: np.ndarray, sharpness: float
    ) -> np.ndarray:
        """Find the loss's slope along each score, with scores in units of the attacker's reach."""
        rivals = np.where(is_open, scores, -1e9)
        leads = np.where(attacked, scores - rivals.max(axis=1, keepdims=True), -1e9)
        leads[: len(self.forced)] = -1e9
        at_step = _softmax(leads * sharpness, axis=0) * attacked
        if attacked.sum() > 1:  # Spend most on the columns whose fate is open.
            at_step /= 1 + (leads.max(axis=0) / 2) ** 2
        pull = at_step - at_step.sum(axis=1, keepdims=True) * _softmax(rivals * sharpness, axis=1)
        # Columns far from the race cost nothing to set, so they get a faint pull too.
        pull[-1] -= 1e-3 * is_open[-1]
        return -pull if self.promote else pull


def _softmax(values: np.ndarray, axis: int) -> np.ndarray:
    weights = np.exp(values - values.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
