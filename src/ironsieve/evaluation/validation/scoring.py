"""Train detectors on the folds, and measure what they predict."""

import math
import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ironsieve.errors import InputError, check_number, unknown
from ironsieve.evaluation.validation.cases import Cases
from ironsieve.evaluation.validation.splits import Fold
from ironsieve.preparation.floats import numeric_label
from ironsieve.results.audit import Estimate
from ironsieve.results.validation import ClassResult, Scores
from ironsieve.selection.classifiers import Numbers, fitted

_Z = 1.959964


class Prediction(NamedTuple):
    """What a model says about one fold's test rows."""

    labels: np.ndarray
    suspicion: np.ndarray
    """Higher for rows that look more like an attack."""
    training_seconds: float
    seconds: float


@dataclass(frozen=True)
class Bench:
    """Trains a model on any columns of any fold."""

    classifier: Any
    numbers: Numbers
    y: np.ndarray
    folds: list[Fold]
    weights: list[np.ndarray | None]
    """Of each fold's training rows."""
    benign: int | None
    seed: int

    def predict(self, task: tuple[int, tuple[int, ...]]) -> Prediction:
        fold, columns = task
        train, test = self.folds[fold]
        X = self.numbers.encoded(columns, train)
        known, unknown_rows = X[train], X[test]
        start = time.perf_counter()
        model = fitted(self.classifier, known, self.y[train], self.weights[fold], self.seed)
        trained = time.perf_counter()
        classes = model.predict(unknown_rows)
        seconds = time.perf_counter() - trained
        return Prediction(classes, self._suspicion(model, unknown_rows, classes), trained - start, seconds)

    def _suspicion(self, model: Any, X: np.ndarray, classes: np.ndarray) -> np.ndarray:
        if self.benign is not None and self.benign in model.classes_:
            for name in ("predict_proba", "decision_function"):
                if hasattr(model, name):
                    votes = getattr(model, name)(X)
                    votes = votes if votes.ndim == 2 else np.column_stack([-votes, votes])
                    return -votes[:, model.classes_.tolist().index(self.benign)].astype(np.float32)
        return (classes != self.benign).astype(np.float32)


def _times(predictions: Sequence[Prediction]) -> dict[str, float]:
    rows = sum(len(each.labels) for each in predictions)
    return {
        "training_seconds": float(np.mean([each.training_seconds for each in predictions])),
        "prediction_microseconds": 1e6 * sum(each.seconds for each in predictions) / rows,
    }


class RegressionExaminer:
    """Scores predictions of a numeric label, with the test rows of all folds pooled."""

    untested = ()

    def __init__(self, cases: Cases, folds: list[Fold]) -> None:
        rows = np.concatenate([fold.test for fold in folds])
        self.rows = len(rows)
        self._y = numeric_label(cases.data)[rows]
        self._weights = None if cases.data.weights is None else cases.data.weights[rows]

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
        self, cases: Cases, folds: list[Fold], false_alarms: float, shares: Mapping[Any, float] | None
    ) -> None:
        rows, label, families = (
            np.concatenate([fold.test for fold in folds]),
            cases.data.label,
            cases.families,
        )
        self.rows, self._false_alarms, self._benign = len(rows), false_alarms, cases.benign_code
        self._y, self._families = label.partition.codes[rows], families.partition.codes[rows]
        self._classes, self.family_names = label.partition.levels, [*families.values.tolist(), None]
        self._unseen = np.concatenate(
            [
                ~np.isin(families.partition.codes[test], families.partition.codes[train])
                for train, test in folds
            ]
        )
        self._weights = np.ones(len(rows)) if cases.data.weights is None else cases.data.weights[rows]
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
        """Commonest first. These count rows, whatever their weight."""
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
    centre = (hits + _Z**2 / 2) / (rows + _Z**2)
    margin = _Z * math.sqrt(hits * (rows - hits) / rows + _Z**2 / 4) / (rows + _Z**2)
    return Estimate(hits / rows, max(0.0, centre - margin), min(1.0, centre + margin))


def _reweighed(
    weights: np.ndarray, members: Mapping[Any, np.ndarray], shares: Mapping[Any, float]
) -> np.ndarray:
    """The classes that are not named share the rest, in proportion."""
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
