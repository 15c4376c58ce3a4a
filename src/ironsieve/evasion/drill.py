"""Attack a plain and a hardened detector in each fold, and count what they still detect."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, factorise
from ironsieve.errors import InputError
from ironsieve.evasion.forger import HARMLESS, Forger, Target
from ironsieve.evasion.result import Detection, Evasion
from ironsieve.heldout.detectors import Cells
from ironsieve.heldout.folds import Fold, thinned
from ironsieve.heldout.forgeable import Attacker, harmless_class
from ironsieve.heldout.judge import Judge
from ironsieve.heldout.scores import FALSE_ALARMS
from ironsieve.progress import working
from ironsieve.table.problem import Problem

REWRITES = 2
MOST_PICKS = 128
"""The search takes time with the square of their number."""
_MOST_TRAINING_ROWS = 2**15
_MOST_COMPARED_COLUMNS = 256
_GLANCE_ATTACKS = 400


class Tried(NamedTuple):
    """The attack rows that were tried, how many each stands for, and each detector's lines of alarms for them."""

    rows: np.ndarray
    weights: np.ndarray
    alarms: np.ndarray


class Drill:
    """The picks of a problem in memory, under an attacker. Its detectors tell only attacks from harmless rows."""

    def __init__(
        self,
        problem: Problem,
        picks: Sequence[int],
        attacker: Attacker,
        families: Factor | None = None,
    ) -> None:
        self._data = data = problem.data
        self._families, self._attacker = families or data.label, attacker
        is_attack = data.label.partition.codes != harmless_class(data)
        held_out = Judge(
            replace(data, raw_label=factorise(is_attack)),
            # Other columns only say which rows are copies.
            sorted({*picks, *problem.most_relevant(problem.eligible, _MOST_COMPARED_COLUMNS).tolist()}),
            problem.workers,
            self._families,
            scale=None,
            categorical=problem.preparation.categorical,
            seed=problem.preparation.seed,
            attacker=None,  # The forger makes the disguises.
        )
        self.forger = Forger(held_out, picks, attacker)
        self.folds = [
            fold for fold in held_out.folds if all(0 < is_attack[rows].sum() < len(rows) for rows in fold[:2])
        ]

    def run(
        self, false_alarms: float, most_attacks: int, own: Callable[[Cells], np.ndarray] | None = None
    ) -> Evasion:
        """Attack at most so many rows. `own` scores their harmlessness in the place of the plain detector."""
        if not self.folds:
            raise InputError(
                "No fold has both attacks and harmless rows to learn from and to test. Give more rows."
            )
        held_out, each = self.forger.held_out, -(-most_attacks // len(self.folds))
        with working("Attacking"):
            outcomes = held_out.workers.map(
                lambda fold: self._outcome(fold, false_alarms, each, own),
                self.folds,
                1 if own else held_out.workers.count,  # The user's model may not bear threads.
            )
        pooled = Tried(*(np.concatenate(parts, axis=-1) for parts in zip(*outcomes, strict=True)))
        return self._described(pooled, false_alarms, own is not None)

    def _outcome(
        self, fold: Fold, false_alarms: float, most: int, own: Callable[[Cells], np.ndarray] | None
    ) -> Tried:
        forger, held_out = self.forger, self.forger.held_out
        random, is_attack = np.random.default_rng(held_out.seed), held_out.truth[fold.test] != HARMLESS
        train, harmless = self._thinned(fold.train, _MOST_TRAINING_ROWS)[0], fold.test[~is_attack]
        attacks, weights = self._thinned(fold.test[is_attack], most)
        plain = Target(own, forger.bins(train)) if own else forger.trained(train)
        alarms = []
        for target in plain, forger.trained(*forger.hardening(train, random)):
            usual = target.harmlessness(forger.untouched(harmless))
            threshold, at_threshold = _threshold(usual, held_out.weights[harmless], false_alarms)
            scores = forger.attack(target, attacks, harmless, threshold, random)
            alarms.append((scores < threshold) + at_threshold * (scores == threshold))
        return Tried(attacks, weights, np.array(alarms))

    def _thinned(self, rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        held_out = self.forger.held_out
        kept, weights = thinned(held_out.strata.codes[rows], held_out.weights[rows], most, held_out.seed)
        return rows[kept], weights

    def _described(self, outcome: Tried, false_alarms: float, is_own: bool) -> Evasion:
        forger, name, counts = self.forger, self._data.features.name, len(self.forger.counts)

        def detection(lines: Any, which: np.ndarray) -> Detection:
            shares = np.average(outcome.alarms[:, lines][:, :, which], 2, outcome.weights[which])
            return Detection(len(which), *map(tuple, shares.round(12).tolist()))

        every, kinds = np.arange(len(outcome.rows)), self._families.partition.codes[outcome.rows]
        overall, labels = detection(slice(counts), every), [*self._families.values.tolist(), None]
        forgeable = [forger.picks[place] for place in forger.places]
        return Evasion(
            names=tuple(map(name, forger.picks)),
            rewrites=self._attacker.rewrites,
            growing=tuple(name(pick) for pick in forgeable if pick in self._attacker.growing),
            counts=forger.counts,
            false_alarms=false_alarms,
            detected=overall.detected,
            detected_if_hardened=overall.detected_if_hardened,
            by_family={
                labels[kind]: detection(slice(counts), np.flatnonzero(kinds == kind))
                for kind in np.unique(kinds)
            },
            by_pick={name(pick): detection([0, line], every) for line, pick in enumerate(forgeable, counts)},
            tried=overall.tried,
            attacks=int(forger.held_out.truth.sum()),
            is_exact=not is_own,
            notes=self._data.notes,
        )


def _threshold(scores: np.ndarray, weights: np.ndarray, rate: float) -> tuple[float, float]:
    """Find the score below which harmless rows raise alarms at this rate, and the share at it that must too."""
    values, ranks = np.unique(scores, return_inverse=True)
    shares = np.bincount(ranks, weights) / weights.sum()
    below = shares.cumsum() - shares
    place = below.searchsorted(rate, "right") - 1
    return float(values[place]), min(1, (rate - below[place]) / shares[place])


def glance(problem: Problem, picks: Sequence[int], attacker: Attacker | None) -> Evasion | None:
    """Attack a few hundred rows of one fold, for a report. None where `evade` would refuse."""
    if not 0 < len(picks) <= MOST_PICKS or harmless_class(problem.data) is None:
        return None
    drill = Drill(problem, picks, attacker or Attacker(REWRITES))
    drill.folds = drill.folds[-1:]
    return drill.run(FALSE_ALARMS, _GLANCE_ATTACKS) if drill.folds else None
