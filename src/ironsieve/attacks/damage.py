"""Measure what a set of columns is worth: the mistakes of a detector that has only those."""

from collections.abc import Collection, Hashable

import numpy as np

from ironsieve.attacks.threat import stratified_share
from ironsieve.boosting.detector import Detector
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data
from ironsieve.preparation.families import usual_benign
from ironsieve.preparation.floats import numeric_label
from ironsieve.preparation.problem import Problem
from ironsieve.results.poison import Mistakes


class HeldOut:
    """Trains boosted trees on some honest rows, with any set of columns, and tests them on other honest rows."""

    def __init__(
        self,
        data: Data,
        train: np.ndarray,
        test: np.ndarray,
        benign: Hashable,
        categorical: Collection[int],
        workers: Workers,
    ) -> None:
        rows = data.take(np.concatenate([train, test]))
        self._training = np.arange(rows.rows) < len(train)
        self._detector = Detector(rows, range(rows.features.width), workers, categorical)
        self._regression = rows.regression
        self._truth = (numeric_label(rows) if rows.regression else rows.raw_label.partition.codes)[
            len(train) :
        ]
        self._weights = np.ones(len(test)) if rows.weights is None else rows.weights[len(train) :]
        self._is_attack = (
            None if benign is None else np.array([each != benign for each in rows.raw_label.values])
        )
        self._known: dict[frozenset[int], Mistakes] = {}

    def mistakes(self, columns: Collection[int]) -> Mistakes:
        key = frozenset(columns)
        if key not in self._known:
            predicted = self._detector.fit_predict(sorted(key), self._training)
            self._known[key] = self._judged(predicted[~self._training])
        return self._known[key]

    def loss(self, columns: Collection[int]) -> float:
        return self.mistakes(columns).loss

    def _judged(self, predicted: np.ndarray) -> Mistakes:
        truth, weights = self._truth, self._weights
        if self._regression:
            variance = weights @ np.square(truth - np.average(truth, weights=weights))
            return Mistakes(float(weights @ np.square(truth - predicted) / (variance or 1)))
        is_wrong = predicted != truth
        if self._is_attack is None:
            return Mistakes(_share(is_wrong, weights))
        attacks, alarms = self._is_attack[truth], self._is_attack[predicted]
        return Mistakes(
            _share(is_wrong, weights), _share(~alarms, weights * attacks), _share(alarms, weights * ~attacks)
        )


def held_out_share(problem: Problem, most_rows: int, stream: int) -> HeldOut:
    """Train on a random half of at most so many rows, and test on the other. Each `stream` draws other halves."""
    data, preparation = problem.data, problem.preparation
    random = np.random.default_rng([preparation.seed, 0, stream])
    sample = data.take(stratified_share(data.label.partition, min(1, most_rows / data.rows), random))
    train = stratified_share(sample.label.partition, 0.5, random)
    test = np.setdiff1d(np.arange(sample.rows), train)
    return HeldOut(
        sample,
        train,
        test if len(test) else train,
        None if data.regression else usual_benign(data),
        preparation.categorical,
        problem.workers,
    )


def _share(flags: np.ndarray, weights: np.ndarray) -> float:
    return float(weights[flags].sum() / (weights.sum() or 1))
