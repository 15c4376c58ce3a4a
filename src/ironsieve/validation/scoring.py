"""Measure what the detectors predict."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ironsieve.errors import InputError, check_number, unknown
from ironsieve.report.estimate import Estimate
from ironsieve.table.floats import numeric_label
from ironsieve.validation.cases import Cases
from ironsieve.validation.result import ClassResult, Scores
from ironsieve.validation.thinning import Rows
from ironsieve.validation.training import Prediction

_Z = 1.959964


def _times(predictions: Sequence[Prediction]) -> dict[str, float]:
    rows = sum(len(each.labels) for each in predictions)
    return {
        "training_seconds": float(np.mean([each.training_seconds for each in predictions])),
        "prediction_microseconds": 1e6 * sum(each.seconds for each in predictions) / rows,
    }


def _pooled(tested: list[Rows]) -> tuple[np.ndarray, np.ndarray]:
    weights = (np.ones(len(rows)) if weights is None else weights for rows, weights in tested)
    return np.concatenate([rows for rows, _ in tested]), np.concatenate(list(weights))


class RegressionExaminer:
    """Scores predictions of a numeric label, with the test rows of all folds pooled."""

    untested = ()

    def __init__(self, cases: Cases, tested: list[Rows]) -> None:
        rows, self._weights = _pooled(tested)
        self.rows = len(rows)
        self._y = numeric_label(cases.data)[rows]

    def scores(self, predictions: Sequence[Prediction]) -> Scores:
        from sklearn import metrics

        guess = np.concatenate([each.labels for each in predictions])

        def measured(metric: Any) -> float:
            return float(metric(self._y, guess, sample_weight=self._weights))

        return Scores(
            r2=measured(metrics.r2_score),
            root_mean_squared_error=measured(metrics.root_mean_squared_error),
            mean_absolute_error=measured(metrics.mean_absolute_error),
            **_times(predictions),
        )


class Examiner:
    """Scores predictions of classes, with the test rows of all folds pooled."""

    def __init__(
        self,
        cases: Cases,
        training: list[Rows],
        tested: list[Rows],
        false_alarms: float,
        shares: Mapping[Any, float] | None,
    ) -> None:
        rows, self._weights = _pooled(tested)
        label, families = cases.data.label, cases.families
        self.rows = len(rows)
        self._false_alarms = false_alarms
        self._benign = cases.benign_code
        self._y, self._families = label.partition.codes[rows], families.partition.codes[rows]
        self._classes, self.family_names = label.partition.levels, [*families.values.tolist(), None]
        self._unseen = np.concatenate(
            [
                ~np.isin(families.partition.codes[test], families.partition.codes[train])
                for (train, _), (test, _) in zip(training, tested, strict=True)
            ]
        )
        if shares is not None:
            members = {name: self._families == code for code, name in enumerate(self.family_names[:-1])}
            members |= {name: self._y == code for code, name in enumerate(label.values.tolist())}
            self._weights = _reweighed(self._weights, members, shares)

    @property
    def untested(self) -> tuple[Hashable, ...]:
        """The classes, or families, that have no row among the test rows."""
        tested = set(np.unique(self._families).tolist())
        return tuple(name for code, name in enumerate(self.family_names[:-1]) if code not in tested)

    def scores(self, predictions: Sequence[Prediction]) -> Scores:
        y, weights = self._y, self._weights
        guess = np.concatenate([each.labels for each in predictions])
        true, called, right = (
            np.bincount(classes, each, self._classes)
            for classes, each in ((y, weights), (guess, weights), (y, weights * (guess == y)))
        )
        present = true > 0
        detection = false_alarm = at_fixed_rate = precision = None
        if self._benign is not None:
            attack, alarm = y != self._benign, guess != self._benign
            detection, false_alarm = self._share(alarm, attack), self._share(alarm, ~attack)
            precision = self._share(attack, alarm)
            if false_alarm is not None and detection is not None:
                suspicion = np.concatenate([each.suspicion for each in predictions])
                at_fixed_rate = self._detection_at_fixed_rate(suspicion, attack)
        return Scores(
            float(right.sum() / true.sum()),
            float(np.mean(2 * right[present] / (true + called)[present])),
            detection,
            false_alarm,
            at_fixed_rate,
            precision,
            **_times(predictions),
        )

    def _share(self, hit: np.ndarray, among: np.ndarray) -> float | None:
        total = self._weights[among].sum()
        return float(self._weights[hit & among].sum() / total) if total else None

    def _detection_at_fixed_rate(self, suspicion: np.ndarray, attack: np.ndarray) -> float:
        """Read off the ROC curve. Rows that tie at the threshold raise alarms in proportion."""
        ranks = np.unique(-suspicion, return_inverse=True)[1]
        false, true = (
            np.append(0, np.bincount(ranks, self._weights * kind).cumsum()) for kind in (~attack, attack)
        )
        return float(np.interp(self._false_alarms * false[-1] * (1 + 1e-12), false, true) / true[-1])

    def by_class(
        self, predictions: Sequence[Prediction], kept: Mapping[Hashable, float]
    ) -> tuple[ClassResult, ...]:
        """Count each family's rows and hits, whatever their weight. The commonest comes first."""
        guess = np.concatenate([each.labels for each in predictions])
        rows, right, flagged, unseen = (
            np.bincount(self._families[mask], minlength=len(self.family_names)).tolist()
            for mask in (np.ones(len(guess), bool), guess == self._y, guess != self._benign, self._unseen)
        )
        results = (
            ClassResult(
                name,
                rows[code],
                right[code],
                wilson(right[code], rows[code]),
                None if self._benign is None else flagged[code],
                unseen[code] == rows[code],
                kept.get(name),
            )
            for code, name in enumerate(self.family_names)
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
