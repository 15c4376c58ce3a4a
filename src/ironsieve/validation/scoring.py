"""Train a detector on given columns in each fold, and measure what it predicts."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.errors import InputError, check_number, unknown
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.folds import thinned
from ironsieve.heldout.scores import Scorer, detection, explained, labels_of
from ironsieve.progress import tracked
from ironsieve.report.estimate import Estimate
from ironsieve.validation.result import ClassResult, Scores

Columns = tuple[frozenset[int], ...]
"""The columns that a detector gets in each fold."""

_Z = 1.959964
_TASKS_AT_ONCE = 12


class Examiner:
    """Scores sets of columns, with the test rows of all folds pooled.

    Attributes:
        rows: The positions of the test rows, of which each fold has at most `most_rows`.
    """

    def __init__(
        self,
        held_out: HeldOut,
        families: Factor,
        scorer: Scorer,
        false_alarms: float,
        shares: Mapping[Any, float] | None,
        most_rows: int,
    ) -> None:
        self._held_out, self._scorer, self._false_alarms = held_out, scorer, false_alarms
        data, codes = held_out.data, families.partition.codes
        self._folds, factors, seen = [], [], []
        for fold in held_out.folds:
            kept, factor = thinned(codes[fold.test], np.ones(len(fold.test)), most_rows, held_out.seed)
            self._folds.append(fold._replace(test=fold.test[kept]))
            factors.append(factor)
            seen.append(np.isin(codes[fold.test[kept]], codes[fold.train]))
        self.rows = rows = np.concatenate([fold.test for fold in self._folds])
        self._truth, self._families, self._seen = held_out.truth[rows], codes[rows], np.concatenate(seen)
        self._family_names = [] if data.regression else [*families.values.tolist(), None]
        self._weights = np.concatenate(factors) * (1 if data.weights is None else data.weights[rows])
        # The score that ranks the sets heeds `balance` and the cap on sources, as it does in `select`.
        self._ranking_weights = np.concatenate(factors) * held_out.weights[rows]
        if shares is not None:
            members = {name: self._families == code for code, name in enumerate(families.values.tolist())}
            members |= {name: self._truth == code for code, name in enumerate(data.label.values.tolist())}
            self._weights = self._ranking_weights = _reweighed(self._weights, members, shares)

    @property
    def untested(self) -> tuple[Hashable, ...]:
        """The classes, or families, that have no row among the test rows."""
        tested = set(np.unique(self._families).tolist())
        return tuple(name for code, name in enumerate(self._family_names[:-1]) if code not in tested)

    def examine(self, sets: Sequence[Columns]) -> dict[Columns, tuple[Scores, tuple[ClassResult, ...]]]:
        """Score each set, in all and by class. A few at a time keep the threads busy and the predictions small."""
        count, found = len(self._folds), {}
        waiting, step = list(dict.fromkeys(sets)), -(-_TASKS_AT_ONCE // count)
        for start in tracked(range(0, len(waiting), step), "Training", -(-len(waiting) // step)):
            some = waiting[start : start + step]
            done = self._held_out.run([task for each in some for task in zip(self._folds, each, strict=True)])
            for place, columns in enumerate(some):
                _, parts, training, predicting = zip(*done[place * count : (place + 1) * count], strict=True)
                values = np.concatenate(parts)
                scores = self._scores(values)._replace(
                    training_seconds=sum(training) / count,
                    prediction_microseconds=1e6 * sum(predicting) / len(values),
                )
                found[columns] = scores, self._by_class(values) if self._family_names else ()
        return found

    def _scores(self, values: np.ndarray) -> Scores:
        y, guess, weights, benign = self._truth, labels_of(values), self._weights, self._held_out.benign
        score = self._scorer.measure(y, values, self._ranking_weights)
        if not math.isfinite(score):
            raise InputError(f"The score {self._scorer.name} has no value on these test rows. Try another.")
        if self._held_out.data.regression:
            errors = np.abs(guess - y)
            unit = float(errors.max()) or 1  # So that no square overflows.
            return Scores(
                score=score,
                r2=explained(y, values, weights),
                root_mean_squared_error=unit * math.sqrt(np.average((errors / unit) ** 2, weights=weights)),
                mean_absolute_error=float(np.average(errors, weights=weights)),
            )
        true, called, right = (
            np.bincount(classes, each, values.shape[1])
            for classes, each in ((y, weights), (guess, weights), (y, weights * (guess == y)))
        )
        macro_f1 = np.mean(2 * right[true > 0] / (true + called)[true > 0])
        scores = Scores(float(right.sum() / true.sum()), float(macro_f1), score=score)
        if benign is None:
            return scores
        attack, alarm = y != benign, guess != benign

        def share(hit: np.ndarray, among: np.ndarray) -> float | None:
            return float(weights @ (hit & among) / total) if (total := weights @ among) else None

        has_both = attack.any() and not attack.all()
        return scores._replace(
            detection_rate=share(alarm, attack),
            false_alarm_rate=share(alarm, ~attack),
            detection_at_fixed_rate=detection(self._false_alarms, benign, y, values, weights)
            if has_both
            else None,
            precision=share(attack, alarm),
        )

    def _by_class(self, values: np.ndarray) -> tuple[ClassResult, ...]:
        """Count each family's rows and hits, whatever their weight. The commonest comes first."""
        y, guess, benign = self._truth, labels_of(values), self._held_out.benign
        priors = np.bincount(y, self._ranking_weights) / self._ranking_weights.sum()
        own, by_chance = (
            np.log(np.maximum(each, 1e-6)) for each in (values[np.arange(len(y)), y], priors[y])
        )
        rows, right, flagged, seen, left, at_first = (
            np.bincount(self._families, each, len(self._family_names)).tolist()
            for each in (None, guess == y, guess != benign, self._seen, own, by_chance)
        )
        results = (
            ClassResult(
                name,
                rows[code],
                int(right[code]),
                wilson(int(right[code]), rows[code]),
                None if benign is None else int(flagged[code]),
                not seen[code],
                max(0.0, 1 - left[code] / at_first[code]) if at_first[code] else None,
            )
            for code, name in enumerate(self._family_names)
            if rows[code]
        )
        return tuple(sorted(results, key=lambda result: -result.rows))


def wilson(hits: int, rows: int) -> Estimate:
    """Find a share, with Wilson's 95% interval."""
    centre = (hits + _Z**2 / 2) / (rows + _Z**2)
    margin = _Z * math.sqrt(hits * (rows - hits) / rows + _Z**2 / 4) / (rows + _Z**2)
    return Estimate(hits / rows, max(0.0, centre - margin), min(1.0, centre + margin))


def _reweighed(
    weights: np.ndarray, members: Mapping[Any, np.ndarray], shares: Mapping[Any, float]
) -> np.ndarray:
    """Weigh the rows so that the named classes have their shares. The others share the rest, in proportion."""
    if not isinstance(shares, Mapping):
        raise InputError(
            f"shares must map classes to their shares, as in {{'normal': 0.99}}; got {shares!r}."
        )
    by_text = {str(name): rows for name, rows in members.items() if rows.any()}
    result, rest = np.zeros(len(weights)), np.ones(len(weights), bool)
    for name, share in shares.items():
        check_number(f"The share of {name!r}", share, 0, 1)
        if str(name) not in by_text:
            raise unknown("tested class", name, by_text)
        rows = by_text[str(name)]
        if not rest[rows].all():
            raise InputError(f"The rows of {name!r} are given a share twice.")
        result[rows], rest[rows] = share * weights[rows] / weights[rows].sum(), False
    left = 1 - sum(shares.values())
    if left < -1e-6 or (left > 1e-6 and not rest.any()):
        raise InputError(f"The shares add up to {1 - left:g}, not to 1.")
    result[rest] = max(0, left) * weights[rest] / weights[rest].sum()
    return result
